import { union } from "../base/lists.ts";
import { lines, some } from "../base/text.ts";
import { git } from "../git/git.ts";
import { createCommit, merge, withMergeBases } from "../git/merge.ts";
import { isAncestor } from "../git/repository.ts";
import { treeOf } from "../git/snapshot.ts";
import { changedPaths } from "../git/trees.ts";
import { caveatsIn } from "../loop/actions/closing.ts";
import { type Evidence, type Finding, findingsIn } from "../verify/evidence.ts";
import { execFor } from "../verify/exec.ts";
import { requireEvidence, runGate, runStage } from "../verify/gate.ts";
import { runContextFor } from "../verify/run-checks.ts";
import type { Change } from "../verify/stage.ts";
import { failingOnBase } from "../verify/stages/checks-in-copy.ts";
import { describeFindings, verdictFromFindings } from "../verify/verdict.ts";
import { type Source, stored, type TicketContext, type TicketResult } from "./context.ts";
import { changeOfCommits, loopTrailer, type TicketGate } from "./gate.ts";
import { requireBase } from "./require.ts";

// Judging the merge of a ticket's branch with its base. The agent repairs only what the merge itself broke.

/** A later commit of the base has the earlier ones in its history, so only the last few are kept. */
const MAX_TAKEN_IN = 20;

/** How `commit` differs from `since`, a commit of the base. */
async function changeFrom(gate: TicketGate, since: string, commit: string, changedByOthers: string[]): Promise<Change> {
  const { repository } = gate.tools.workspace;
  const base = await treeOf(repository, since);
  const tree = await treeOf(repository, commit);
  const paths = await changedPaths(repository, base, tree);
  return changeOfCommits(
    gate,
    { at: "merge", base, tree, commit, since, paths, title: gate.context.task.title },
    changedByOthers,
  );
}

const problemsIn = (evidence: Evidence[]): Finding[] => findingsIn(evidence, "refusal", "doubt");

const isSame = (one: Finding, other: Finding): boolean =>
  one.source === other.source && one.file === other.file && one.name === other.name && one.kind === other.kind;

/** Of the problems that a stage has found in the merge, those that it finds in `other` too. */
async function alsoIn(gate: TicketGate, evidence: Evidence, other: Change): Promise<Finding[]> {
  const stage = gate.stages.find(({ name }) => name === evidence.stage);
  const problems = problemsIn([evidence]);
  if (!stage || problems.length === 0 || other.tree === evidence.tree) return problems;
  const { evidence: there } = await runStage(stage, other, gate.tools, gate.signal);
  return there.why ? problems : problems.filter((one) => problemsIn([there]).some((each) => isSame(one, each)));
}

const describe = (findings: Finding[], { stage, log }: Evidence): string =>
  describeFindings(verdictFromFindings(stage, findings, log));

type Blame = TicketResult<"red" | "held"> | { outcome: "excused"; caveats: string[] };

/** Finds out whether the merge, the branch or the base is the cause of what a stage has found. */
async function blame(
  gate: TicketGate,
  base: string,
  evidence: Evidence,
  sides: Record<"tip" | "base", Change>,
): Promise<Blame> {
  const onTip = await alsoIn(gate, evidence, sides.tip);
  // A failing check has no key, since the user cannot accept it. Findings with a key were settled with the branch.
  const failing = onTip.filter(({ key }) => !key);
  if (failing.length > 0) {
    const lead = "The branch fails its checks in a clean copy, also without the merge. Nothing was sent to the agent.";
    const fix = "If a test is flaky, try again. If it needs an ignored file, list that in .worktreeinclude.";
    return { outcome: "held", why: lines(lead, describe(failing, evidence), fix) };
  }
  const rest = { ...evidence, findings: problemsIn([evidence]).filter((each) => !onTip.includes(each)) };
  // The checks have made this comparison themselves.
  const onBase = evidence.failingOnBase ? [] : await alsoIn(gate, rest, sides.base);
  const broken = rest.findings.filter((each) => !onBase.includes(each));
  if (broken.length > 0)
    return { outcome: "red", why: lines(`The merge with ${base} fails its checks:`, describe(broken, evidence)) };
  const names = union([...onTip, ...onBase].map(({ source, name }) => name || source));
  return { outcome: "excused", caveats: [`Failing without the merge too, so not counted: ${some(names)}`] };
}

type Judged = TicketResult<"green" | "red" | "held">;

/** `commitOf` makes the merge's commit from its tree. */
async function judge(
  gate: TicketGate,
  { name, commit: onto, commitOf }: Source & { commitOf(tree: string): Promise<string> },
): Promise<Judged> {
  const { checkout, ticket, signal } = gate;
  const { passed } = ticket;
  const { tip, mergeBases } = stored(ticket, "surveyed");
  const other = await withMergeBases(checkout, onto, name === ticket.base ? mergeBases : []);
  const { tree, conflicts } = await merge(checkout, other, tip);
  const byOthers = await changedPaths(checkout, tip, tree);
  const sides = { onto, name, tip };
  if (conflicts.length > 0) {
    const change = await changeFrom(gate, onto, onto, byOthers);
    const exec = execFor(gate.tools.workspace, change.title, change);
    const failing = await failingOnBase(change, runContextFor(change, { ...gate.tools, exec }, signal));
    const why = `The merge with ${name} has conflicts in ${some(conflicts)}.`;
    return { outcome: "red", why, patch: { merge: { ...sides, failingOnBase: failing } } };
  }

  const commit = await commitOf(tree);
  const green = (found: NonNullable<TicketContext["passed"]>, failing?: string[]): Judged => ({
    outcome: "green",
    patch: {
      merge: { ...sides, commit, failingOnBase: failing },
      passed: found,
      remarks: union(ticket.remarks, found.caveats),
    },
  });
  if (passed?.tree === tree && passed.settings === gate.settings) return green(passed, ticket.merge?.failingOnBase);

  const change = await changeFrom(gate, onto, commit, byOthers);
  const fork = await git(checkout.root, ["merge-base", other, tip]);
  const alone = { tip: await changeFrom(gate, fork, tip, []), base: { ...change, tree: change.base, commit: onto } };
  const evidence = await runGate(gate.stages, change, gate.tools, signal);
  const caveats = caveatsIn(evidence);
  const failing = evidence.flatMap((each) => each.failingOnBase ?? []);
  const settled: Evidence[] = [];
  for (const each of evidence) {
    if (each.why) return { outcome: "held", why: each.why };
    const blamed = problemsIn([each]).length > 0 ? await blame(gate, name, each, alone) : undefined;
    if (blamed && blamed.outcome !== "excused")
      return { ...blamed, patch: { merge: { ...sides, failingOnBase: failing } } };
    caveats.push(...(blamed?.caveats ?? []));
    settled.push({ ...each, outcome: "pass" });
  }
  requireEvidence(gate.stages, { ...change, evidence: settled });
  const results = Object.assign({}, ...evidence.map((each) => each.results));
  return green({ tree, settings: gate.settings, caveats, results }, failing);
}

/** Judges the merge that a landing would move the base to. */
export async function judgeMerge(gate: TicketGate): Promise<Judged | TicketResult<"stale">> {
  const { checkout, ticket } = gate;
  const { base, branch } = ticket;
  const { tip, onto: surveyedBase } = stored(ticket, "surveyed");
  const onto = await requireBase(checkout, ticket);
  if (!(await isAncestor(checkout, surveyedBase, onto)))
    return { outcome: "stale", why: `${base} keeps being rewritten. Land again.` };
  const commitOf = async (tree: string): Promise<string> =>
    (await isAncestor(checkout, onto, tip))
      ? tip
      : createCommit(checkout, tree, [onto, tip], `Merge branch '${branch}' into ${base}`);
  return judge(gate, { name: base, commit: onto, commitOf });
}

/** Judges the merge that would bring the branch up to date. */
export async function judgeUpdate(gate: TicketGate): Promise<Judged> {
  const { checkout, ticket } = gate;
  const { tip, behind } = stored(ticket, "surveyed");
  if (!behind) throw new Error("the branch is up to date");
  const message = `Merge branch '${behind.name}' into ${ticket.branch}\n\n${loopTrailer(gate)}`;
  const commitOf = (tree: string): Promise<string> => createCommit(checkout, tree, [tip, behind.commit], message);
  const judged = await judge(gate, { ...behind, commitOf });
  const takenIn = union(ticket.takenIn, [behind.commit]).slice(-MAX_TAKEN_IN);
  return judged.outcome === "green" ? { ...judged, patch: { ...judged.patch, takenIn } } : judged;
}
