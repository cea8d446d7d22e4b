import { z } from "zod";
import { Problem } from "../base/problem.ts";
import { lines, oneLine } from "../base/text.ts";
import {
  type Earlier,
  type Published,
  type PullRequestContent,
  type PullRequestStatus,
  withoutAnswer,
} from "./forge.ts";
import { askEach, type Gh, literal, nodesOf } from "./gh.ts";

/** GitHub gives a query ten seconds, so a query asks about no more pull requests than this. */
const BATCH = 25;

/** The results of a check that the change can be blamed for. A cancelled check, or one that awaits a person, is not. */
export const FAILED = ["FAILURE", "TIMED_OUT", "ERROR"];

export const pullRequestAt = (url: string): string => `pullRequest(number: ${Number(/\d+$/.exec(url)?.[0] ?? 0)})`;

const STATUS = `state updatedAt headRefName headRefOid mergeCommit { oid }
  reviews(states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) { totalCount }
  objections: reviews(states: [CHANGES_REQUESTED]) { totalCount }
  reviewThreads(last: 100) { totalCount nodes { isResolved } }
  commits(last: 1) { nodes { commit { statusCheckRollup { contexts {
    checkRunCountsByState { state count } statusContextCountsByState { state count }
  } } } } }`;

const Total = z.object({ totalCount: z.number() });
const Counts = z.array(z.object({ state: z.string(), count: z.number() })).nullable();
const Rollup = z.object({ contexts: z.object({ checkRunCountsByState: Counts, statusContextCountsByState: Counts }) });

const Status = z.object({
  state: z.enum(["OPEN", "MERGED", "CLOSED"]),
  updatedAt: z.string(),
  headRefName: z.string(),
  headRefOid: z.string(),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
  reviews: Total.nullable(),
  objections: Total.nullable(),
  reviewThreads: Total.extend({ nodes: nodesOf(z.object({ isResolved: z.boolean() })) }),
  commits: z.object({ nodes: nodesOf(z.object({ commit: z.object({ statusCheckRollup: Rollup.nullable() }) })) }),
});

const STATES = { OPEN: "open", MERGED: "merged", CLOSED: "closed" } as const;

function statusOf(found: z.output<typeof Status>): PullRequestStatus {
  const { headRefOid: head, updatedAt, reviews, objections, reviewThreads: threads, commits } = found;
  const failedChecks = Object.values(commits.nodes[0]?.commit.statusCheckRollup?.contexts ?? {})
    .flatMap((counts) => counts ?? [])
    .reduce((sum, { state, count }) => sum + (FAILED.includes(state) ? count : 0), 0);
  const unresolved = threads.totalCount - threads.nodes.filter(({ isResolved }) => isResolved).length;
  const hasFeedback = unresolved + failedChecks + (objections?.totalCount ?? 0) > 0;
  // Each reply in a thread is a review too.
  const activity = hasFeedback ? [head, updatedAt, reviews?.totalCount, unresolved, failedChecks].join(" ") : undefined;
  return {
    state: STATES[found.state],
    branch: found.headRefName,
    head,
    mergedAs: found.mergeCommit?.oid,
    failedChecks,
    activity,
  };
}

export async function readStatuses(gh: Gh, urls: string[]): Promise<Map<string, PullRequestStatus>> {
  const found = await askEach(gh, urls, (url) => `${pullRequestAt(url)} { ${STATUS} }`, Status, BATCH);
  return new Map(
    [...found].map(([url, status]) => [url, status ? statusOf(status) : { state: "deleted", failedChecks: 0 }]),
  );
}

const Open = z.object({
  url: z.string(),
  body: z.string(),
  isDraft: z.boolean(),
  baseRefName: z.string(),
  isCrossRepository: z.boolean(),
  headRepositoryOwner: z.object({ login: z.string() }).nullable(),
});

/** An open pull request. If GitHub could not be asked, only its address is known. */
type Existing = Partial<z.output<typeof Open>> & { url: string };

/** gh itself finds a branch's pull request only if that has the same base, and would open a second one. */
async function findOpen(
  gh: Gh,
  { branch, fork }: PullRequestContent,
  earlier?: Earlier,
): Promise<Existing | undefined> {
  const fields = `pullRequests(headRefName: ${literal(branch)}, states: [OPEN], first: 100) {
    nodes { url body isDraft baseRefName isCrossRepository headRepositoryOwner { login } }
  }`;
  const schema = z.object({ pullRequests: z.object({ nodes: nodesOf(Open) }) });
  const answer = await gh.query(fields, schema).catch(withoutAnswer);
  if (!answer) return earlier && { url: earlier.url };
  return answer.pullRequests.nodes.find(({ isCrossRepository, headRepositoryOwner }) =>
    fork ? headRepositoryOwner?.login.toLowerCase() === fork.toLowerCase() : !isCrossRepository,
  );
}

async function edit(gh: Gh, existing: Existing, content: PullRequestContent, earlier?: Earlier): Promise<Published> {
  const { url } = existing;
  const { target, isDraft } = content;
  // A base that a person has chosen stays, until the ticket's own target changes.
  const base = target === earlier?.target || target === existing.baseRefName ? [] : [`--base=${target}`];
  const results = [await gh.pr(["edit", url, ...base, "--body-file=-"], content.bodyFrom(existing.body))];
  if (existing.isDraft !== isDraft) results.push(await gh.pr(["ready", url, ...(isDraft ? ["--undo"] : [])]));
  const failure = results.find(({ failed }) => failed);
  return { url, isNew: false, failure: failure && (oneLine(failure.stderr) || "gh gave no reason.") };
}

export async function publish(gh: Gh, content: PullRequestContent, earlier?: Earlier): Promise<Published> {
  const existing = await findOpen(gh, content, earlier);
  if (existing) return edit(gh, existing, content, earlier);
  const { branch, fork, target, title, isDraft } = content;
  const options = [
    `--head=${fork ? `${fork}:` : ""}${branch}`,
    `--base=${target}`,
    `--title=${title}`,
    "--body-file=-",
  ];
  const created = await gh.pr(["create", ...options, ...(isDraft ? ["--draft"] : [])], content.bodyFrom(undefined));
  if (!created.failed) return { url: created.stdout.trim(), isNew: true };
  const url = /already exists:?\s+(\S+)/.exec(created.stderr)?.[1];
  if (url) return edit(gh, { url, baseRefName: target }, content);
  throw new Problem(
    lines(`${branch} is pushed, but gh could not open a pull request. Fix that, and run this again.`, created.stderr),
  );
}

export async function update(gh: Gh, content: PullRequestContent, earlier: Earlier): Promise<Published> {
  const existing = await findOpen(gh, content, earlier);
  return existing
    ? edit(gh, existing, content, earlier)
    : { ...earlier, isNew: false, failure: "It is no longer open." };
}
