import { union } from "../base/lists.ts";
import { lines, oneLine } from "../base/text.ts";
import { gitOrNothing } from "../git/git.ts";
import { merge } from "../git/merge.ts";
import { commitAt, isAncestor, type Repository } from "../git/repository.ts";
import { treeOf } from "../git/snapshot.ts";
import { changedPaths } from "../git/trees.ts";
import { branchRef } from "../git/worktrees.ts";
import type { LoopContext } from "../loop/context.ts";
import { hasEnded, isAllSkipped, phaseOf } from "../loop/report/status.ts";
import { REVISE } from "../loop/revision.ts";
import type { TicketContext, TicketResult } from "./context.ts";
import { excluding, lineageOf, stepsIn, walk } from "./lineage.ts";
import { remoteTips } from "./remote.ts";
import { requireBase } from "./require.ts";
import { loopOf } from "./store.ts";

// Finding a ticket's work in the base, however it got there: by a merge, a squash or a rebase.

const hasWorkOf = async (checkout: Repository, commit: string, tip: string): Promise<boolean> => {
  const { tree, conflicts } = await merge(checkout, commit, tip);
  return conflicts.length === 0 && tree === (await treeOf(checkout, commit));
};

/** The first commit of `base` that merging `tip` would not change. The base may have changed those lines again since. */
export async function firstWithWork(checkout: Repository, tip: string, base: string): Promise<string | undefined> {
  const fork = await gitOrNothing(checkout.root, ["merge-base", tip, base]);
  const paths = fork ? await changedPaths(checkout, fork, tip) : [];
  if (paths.length === 0) return undefined;
  const touching = await walk(checkout, ["rev-list", "--first-parent", "--reverse"], [base, `^${tip}`, "--", ...paths]);
  for (const commit of touching) if (await hasWorkOf(checkout, commit, tip)) return commit;
  return undefined;
}

interface Branch {
  ticket: TicketContext;
  context: LoopContext;
  tip: string;
}

async function isEmpty(checkout: Repository, { ticket, context, tip }: Branch): Promise<boolean> {
  const { foundation } = await lineageOf(checkout, ticket, context, tip);
  return (await treeOf(checkout, foundation)) === (await treeOf(checkout, tip));
}

async function findIn(checkout: Repository, branch: Branch, base: string): Promise<string | undefined> {
  const { ticket, context, tip } = branch;
  if (await isAncestor(checkout, tip, base))
    return (await stepsIn(checkout, ticket, context, tip)).length > 0 ? tip : undefined;
  const commit = await firstWithWork(checkout, tip, base);
  return commit && !(await isEmpty(checkout, branch)) ? commit : undefined;
}

/** `land` looks only at the base's tip. If the user has reverted the work there, they now ask for it again. */
async function findAtTip(checkout: Repository, branch: Branch, base: string): Promise<string | undefined> {
  const { tip, ticket } = branch;
  const { tip: merged, commit } = ticket.merge ?? {};
  // A landing may have been cut off just after it moved the base.
  if (commit && merged === tip && (await isAncestor(checkout, commit, base))) return commit;
  if (await isAncestor(checkout, tip, base)) return base;
  return (await hasWorkOf(checkout, base, tip)) && !(await isEmpty(checkout, branch)) ? base : undefined;
}

/** The branch's own commits that its merged pull request did not have. */
async function leftOut(checkout: Repository, { ticket: { pushed, status }, tip }: Branch): Promise<string[]> {
  const head = status?.head ?? "";
  const wasPushedSince = pushed && (await isAncestor(checkout, head, pushed.commit));
  const merged = wasPushedSince || !pushed ? [head] : [head, pushed.commit];
  return walk(checkout, ["log", "--first-parent", "--no-merges", "--format=%h %s"], [tip, ...excluding(merged)]);
}

type Found = TicketResult<"landed" | "open" | "empty" | "merged_in_part">;

async function landed(checkout: Repository, branch: Branch, commit: string, remote?: string): Promise<Found> {
  const { ticket, context, tip } = branch;
  const { start, pullRequest } = ticket;
  const { own, foundation } = await lineageOf(checkout, ticket, context, tip);
  // Once the base has the ticket's own commits, the branch no longer shows where they begin.
  const before = own.length > 0 ? foundation : (ticket.surveyed?.foundation ?? start?.commit ?? tip);
  const surveyed = { tip, onto: commit, foundation: before, mergeBases: [] };
  const merged = remote && pullRequest && { pullRequest: { ...pullRequest, state: "merged" as const } };
  return { outcome: "landed", patch: { landed: commit, landedOn: remote, surveyed, ...merged } };
}

function mergedInPart({ name: loop, base, pullRequest }: TicketContext, commits: string[]): Found {
  const text =
    commits.length > 0
      ? lines(
          "Its pull request was merged without these commits:",
          commits.slice(0, 20).map((line) => `- ${oneLine(line, 100)}`),
        )
      : `Its pull request was merged into ${pullRequest?.target ?? "another branch"}, and its work is not in ${base} yet.`;
  const next = [
    { command: "pr", loop, purpose: "open a new pull request" },
    { command: "drop", loop, purpose: "close the ticket, and keep its commits in a ref" },
  ];
  return { outcome: "merged_in_part", why: { text, next: commits.length > 0 ? next : [] } };
}

function nothingToLand({ name: loop }: TicketContext): Found {
  const next = [
    { ...REVISE, loop },
    { command: "drop", loop, purpose: "close the ticket" },
  ];
  return { outcome: "empty", why: { text: "Every step was skipped, so there is nothing to land.", next } };
}

export async function findLanding(checkout: Repository, ticket: TicketContext): Promise<Found> {
  const { wants, status } = ticket;
  if (ticket.landed) return { outcome: "landed" };
  const loop = loopOf(checkout, ticket);
  const tip = await commitAt(checkout, branchRef(ticket.branch));
  if (!loop || !tip || !hasEnded(phaseOf(loop.value)) || status?.state === "open") return { outcome: "open" };
  const branch = { ticket, context: loop.context, tip };
  const isDone = phaseOf(loop.value) === "done";
  if (wants === "land") {
    if (isAllSkipped(loop) && (await isEmpty(checkout, branch))) return nothingToLand(ticket);
    const commit = isDone && (await findAtTip(checkout, branch, await requireBase(checkout, ticket)));
    return commit ? landed(checkout, branch, commit) : { outcome: "open" };
  }

  const remote = await remoteTips(checkout, ticket);
  const lacking = status?.state === "merged" ? await leftOut(checkout, branch) : undefined;
  if (
    lacking?.length === 0 &&
    status?.mergedAs &&
    remote.base &&
    (await isAncestor(checkout, status.mergedAs, remote.base))
  )
    return landed(checkout, branch, status.mergedAs, remote.upstream);
  // A reviewer's last commits have been merged too, but are not on the branch yet.
  const withTheirs = remote.branch && (await isAncestor(checkout, tip, remote.branch)) ? remote.branch : tip;
  for (const each of isDone ? union([withTheirs, tip]) : []) {
    const commit = remote.base && (await findIn(checkout, { ...branch, tip: each }, remote.base));
    if (commit) return landed(checkout, branch, commit, remote.upstream);
  }
  if (lacking) return mergedInPart(ticket, lacking);
  const isLocal = isDone && wants === "sync" && !ticket.pushed;
  const byHand = isLocal && (await findIn(checkout, branch, await requireBase(checkout, ticket)));
  return byHand ? landed(checkout, branch, byHand) : { outcome: "open" };
}

/** For each commit that the report names, the commit of the base that has its work. A rebase keeps a commit's date. */
export async function commitsAsLanded(checkout: Repository, ticket: TicketContext): Promise<Record<string, string>> {
  const { landed: last, start } = ticket;
  const context = loopOf(checkout, ticket)?.context;
  if (!last || !start || !context) return {};
  const named = [
    ...context.plan.steps.flatMap(({ commit }) => commit ?? []),
    ...context.later.verdicts.flatMap(({ commits }) => commits.map(({ id }) => id)),
  ];
  const read = async (options: string[], revisions: string[]): Promise<string[][]> =>
    (await walk(checkout, ["log", "--format=%H%x00%at %s", ...options], revisions)).map((line) => line.split("\0"));
  const inBase = await read([], [last, `^${start.base}`]);
  const before = named.length > 0 ? await read(["--no-walk"], named) : [];
  const moved = before.filter(([id]) => !inBase.some(([other]) => other === id));
  return Object.fromEntries(moved.map(([id, key]) => [id, inBase.find(([, other]) => other === key)?.[0] ?? last]));
}
