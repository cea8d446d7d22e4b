import { isDeepStrictEqual } from "node:util";
import { without } from "../base/lists.ts";
import type { Message } from "../base/message.ts";
import { lines, oneLine } from "../base/text.ts";
import { git } from "../git/git.ts";
import { merge, replay, scratchCommit, sidesOf } from "../git/merge.ts";
import { commitAt, isAncestor } from "../git/repository.ts";
import { treeOf } from "../git/snapshot.ts";
import { changedPaths } from "../git/trees.ts";
import { caveatsIn, flagOf } from "../loop/actions/closing.ts";
import { type LoopContext, patched } from "../loop/context.ts";
import { endOf, laterVerdictsOf } from "../loop/ending.ts";
import type { LaterVerdict } from "../loop/later.ts";
import { hasEnded, phaseOf } from "../loop/report/status.ts";
import { caveat, type Evidence, type Finding, findingsIn, placeOf } from "../verify/evidence.ts";
import { isBlocking, runGate } from "../verify/gate.ts";
import { findLeaks } from "../verify/leaks.ts";
import { findSecrets, maskAll } from "../verify/secrets.ts";
import type { Change } from "../verify/stage.ts";
import { describeFindings, verdictOf } from "../verify/verdict.ts";
import { stored, type TicketContext, type TicketResult } from "./context.ts";
import { changeOfCommits, storeVerdicts, type TicketGate } from "./gate.ts";
import { type Lineage, lineageOf, type OwnCommit } from "./lineage.ts";

// Commits that reached the branch after the loop's end: by hand, by an amend or a rebase, or from the remote.

const describeCommit = ({ id, title }: OwnCommit): string => `${id.slice(0, 7)} ${oneLine(title, 80)}`;

/** The secrets that a commit adds. A merge adds only what is in neither of its parents. */
async function secretsIn({ tools: { workspace }, signal }: TicketGate, { id, parents }: OwnCommit): Promise<Finding[]> {
  const { repository } = workspace;
  const [first, second] = parents;
  const before = first && second ? (await merge(repository, first, second)).tree : await treeOf(repository, first);
  const inFiles = await findLeaks(workspace, before, await treeOf(repository, id), signal);
  const message = await git(repository.root, ["show", "--no-patch", "--format=%B", id]);
  const inMessage = (await findSecrets("message.txt", message)).map(() =>
    caveat("secret", "Its message holds a secret."),
  );
  return [...inFiles, ...inMessage].filter(({ source }) => source === "secret");
}

/**
 * A secret is published with its commit even if a later commit takes it out, so each commit is read. A secret that one
 * of the loop's own `steps` added was accepted by the user then, and a rebase does not make it new.
 */
async function whyLeaking(gate: TicketGate, commits: OwnCommit[], steps: OwnCommit[]): Promise<string | undefined> {
  const secrets: [OwnCommit, Finding][] = [];
  for (const commit of commits) for (const secret of await secretsIn(gate, commit)) secrets.push([commit, secret]);
  const accepted = new Set<string | undefined>();
  for (const step of secrets.length > 0 ? steps : [])
    for (const { key } of await secretsIn(gate, step)) if (key) accepted.add(key);
  const found = secrets
    .filter(([, { key }]) => !accepted.has(key))
    .map(([commit, secret]) => `- ${describeCommit(commit)}: ${placeOf(secret)}${secret.message}`);
  if (found.length === 0) return undefined;
  const { workspace } = gate.tools;
  const fix = `Take it out of the branch's history, with \`git commit --amend\` or \`git rebase -i\` in ${workspace.dir}.`;
  return lines("A commit on the branch holds a secret:", await maskAll(found.slice(0, 20), workspace), fix);
}

/** What has changed since `before` was judged, apart from others' work that a merge or a rebase has brought. */
async function changeSince(
  gate: TicketGate,
  before: Lineage & { tip: string },
  now: Lineage & { tip: string },
  title: string,
): Promise<Change> {
  const { repository } = gate.tools.workspace;
  const tree = await treeOf(repository, now.tip);
  const byOthers = await changedPaths(repository, before.foundation, now.foundation);
  const moved =
    byOthers.length > 0 && (await replay(repository, { from: before.foundation, to: before.tip }, now.foundation));
  const sides = moved ? await sidesOf(repository, moved.parents, moved) : undefined;
  const base = sides?.ours ?? (await treeOf(repository, before.tip));
  const commits = {
    at: "later" as const,
    base,
    tree,
    commit: now.tip,
    since: sides ? await scratchCommit(repository, base, [now.foundation]) : before.tip,
    paths: await changedPaths(repository, base, tree),
    whole: { since: now.foundation, paths: await changedPaths(repository, now.foundation, tree) },
    otherSide: moved && moved.conflicts.length > 0 ? sides?.theirs : undefined,
    title,
  };
  return changeOfCommits(gate, commits, byOthers);
}

/** The verdicts that still hold for `tip`. One with open flags is judged again, since a new commit may have fixed them. */
function standingVerdicts(context: LoopContext, tip: string): LaterVerdict[] {
  const current = laterVerdictsOf(context);
  const older = without(context.later.verdicts, current);
  const known = current.findIndex((verdict) => verdict.tip === tip);
  if (known >= 0 || tip === endOf(context)) return [...older, ...current.slice(0, known + 1)];
  const flagged = current.findIndex(({ flags }) => flags.length > 0);
  return [...older, ...(flagged >= 0 ? current.slice(0, flagged) : current)];
}

function describeBlock(evidence: Evidence, commits: string[], { name, dir }: TicketContext): Message {
  const what =
    evidence.why ??
    lines(
      "The checks fail:",
      describeFindings(verdictOf(evidence)),
      `Fix that with a commit in ${dir}, or reset the branch.`,
    );
  const text = lines(
    "These commits reached the branch after the loop's end:",
    commits.slice(-20).map((each) => `- ${each}`),
    what,
  );
  const next = [{ command: "revise", args: "<text>", loop: name, purpose: "have the agent fix it" }];
  return { text, next: evidence.why ? [] : next };
}

export async function judgeLaterCommits(opened: TicketGate): Promise<TicketResult<"judged" | "failing" | "held">> {
  const { checkout, ticket, signal } = opened;
  const { tip, foundation } = stored(ticket, "surveyed");
  const { workspace } = opened.tools;
  const verdicts = standingVerdicts(opened.context, tip);
  const gate = { ...opened, context: patched(opened.context, { later: { verdicts } }) };
  const lineageAt = async (commit: string): Promise<Lineage & { tip: string }> => ({
    ...(await lineageOf(checkout, ticket, gate.context, commit)),
    tip: commit,
  });
  // If git has collected the commit that the loop ended on, all of the branch is judged.
  const end = endOf(gate.context) ?? foundation;
  const judged = (await commitAt(checkout, laterVerdictsOf(gate.context).at(-1)?.tip ?? end)) ?? foundation;
  const now = await lineageAt(tip);
  const before = judged === tip ? now : await lineageAt(judged);
  const fresh = now.own.filter(({ id }) => !before.own.some((each) => each.id === id));

  // The user's commits during a pause are theirs, and are read for secrets alone.
  const unread = now.own.filter((commit) => !commit.isLoops || fresh.includes(commit));
  const steps = before.own.filter(({ isLoops }) => isLoops);
  const leak = await whyLeaking(gate, unread, steps);
  if (leak) return { outcome: "held", why: leak };
  if (!hasEnded(phaseOf(gate.loop.value))) return { outcome: "judged" };
  if (judged === tip) {
    if (!isDeepStrictEqual(verdicts, opened.context.later.verdicts)) await storeVerdicts(gate, verdicts);
    return { outcome: "judged" };
  }

  const titles = await maskAll(
    fresh.map(({ title }) => title),
    workspace,
  );
  const commits = fresh.map((commit, index) => ({ ...commit, title: titles[index] ?? "" }));
  const change = await changeSince(gate, before, now, titles.join("; ") || "Commits were removed");
  let evidence = await runGate(gate.stages, change, gate.tools, signal);
  const blocking = evidence.find(isBlocking);
  const why = blocking && describeBlock(blocking, commits.map(describeCommit), ticket);
  if (blocking && (blocking.why || !(ticket.wants === "revise" || ticket.revision))) return { outcome: "held", why };
  // A revision may be meant to fix what these commits break. So the other stages run too, and their flags are kept.
  for (let count = 0; blocking && count < evidence.length; ) {
    count = evidence.length;
    evidence = await runGate(gate.stages, { ...change, evidence }, gate.tools, signal);
  }
  if (evidence.some((each) => each.why)) return { outcome: "held", why };
  const rewritten = (await isAncestor(checkout, judged, tip))
    ? []
    : [`The branch was rewritten, and no longer has ${judged.slice(0, 7)}.`];
  const verdict: LaterVerdict = {
    end,
    // The tip of commits that break a check does not count as judged.
    tip: blocking ? judged : tip,
    commits: commits.map(({ id, title }) => ({ id, title })),
    flags: findingsIn(evidence, "refusal", "doubt", "flag")
      .filter(({ strength, key }) => key || strength !== "refusal")
      .map(flagOf),
    caveats: [...rewritten, ...caveatsIn(evidence)],
    results: Object.assign({}, ...evidence.map(({ results }) => results)),
    requirements: evidence.find(({ requirements }) => requirements)?.requirements,
  };
  await storeVerdicts(gate, [...verdicts, verdict]);
  if (blocking) return { outcome: "failing", why };
  const caveats = caveatsIn(evidence.filter(({ failingOnBase }) => failingOnBase));
  return { outcome: "judged", patch: { passed: { tree: change.tree, settings: gate.settings, caveats } } };
}
