import { union } from "../base/lists.ts";
import { lines, some } from "../base/text.ts";
import { git } from "../git/git.ts";
import { createCommit, merge } from "../git/merge.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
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
import { stored, type TicketContext, type TicketResult } from "./context.ts";
import { changeOfCommits, type TicketGate } from "./gate.ts";
import { requireBase } from "./require.ts";

// Judging the merge of a ticket's branch with its base. The agent repairs only what the merge itself broke.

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
async function alsoIn(gate: TicketGate, evidence: Evidence, other: Change, signal: AbortSignal): Promise<Finding[]> {
  const stage = gate.stages.find(({ name }) => name === evidence.stage);
  const problems = problemsIn([evidence]);
  if (!stage || problems.length === 0 || other.tree === evidence.tree) return problems;
  const { evidence: there } = await runStage(stage, other, gate.tools, signal);
  return there.why ? problems : problems.filter((one) => problemsIn([there]).some((each) => isSame(one, each)));
}

const describe = (findings: Finding[], { stage, log }: Evidence): string =>
  describeFindings(verdictFromFindings(stage, findings, log));

type Blame = TicketResult<"red" | "held"> | { outcome: "excused"; caveats: string[] };

/** Finds out whether the merge, the branch or the base is the cause of what a stage has found. */
async function blame(
  gate: TicketGate,
  { base }: TicketContext,
  evidence: Evidence,
  sides: Record<"tip" | "base", Change>,
  signal: AbortSignal,
): Promise<Blame> {
  const onTip = await alsoIn(gate, evidence, sides.tip, signal);
  // A failing check has no key, since the user cannot accept it. Findings with a key were settled with the branch.
  const failing = onTip.filter(({ key }) => !key);
  if (failing.length > 0) {
    const lead = "The branch fails its checks in a clean copy, also without the merge. Nothing was sent to the agent.";
    const fix = "If a test is flaky, land again. If it needs an ignored file, list that in .worktreeinclude.";
    return { outcome: "held", why: lines(lead, describe(failing, evidence), fix) };
  }
  const rest = { ...evidence, findings: problemsIn([evidence]).filter((each) => !onTip.includes(each)) };
  // The checks have made this comparison themselves.
  const onBase = evidence.failingOnBase ? [] : await alsoIn(gate, rest, sides.base, signal);
  const broken = rest.findings.filter((each) => !onBase.includes(each));
  if (broken.length > 0)
    return { outcome: "red", why: lines(`The merge with ${base} fails its checks:`, describe(broken, evidence)) };
  const names = union([...onTip, ...onBase].map(({ source, name }) => name || source));
  return { outcome: "excused", caveats: [`Failing without the merge too, so not counted: ${some(names)}`] };
}

export async function judgeMerge(
  checkout: Repository,
  ticket: TicketContext,
  gate: TicketGate,
  signal: AbortSignal,
): Promise<TicketResult<"green" | "red" | "held" | "stale">> {
  const { base, branch, passed } = ticket;
  const { tip, onto: surveyedBase } = stored(ticket, "surveyed");
  const onto = await requireBase(checkout, ticket);
  if (!(await isAncestor(checkout, surveyedBase, onto)))
    return { outcome: "stale", why: `${base} keeps being rewritten. Land again.` };
  const { tree, conflicts } = await merge(checkout, onto, tip);
  const fork = await git(checkout.root, ["merge-base", onto, tip]);
  const byOthers = await changedPaths(checkout, tip, tree);
  if (conflicts.length > 0) {
    const change = await changeFrom(gate, onto, onto, byOthers);
    const exec = execFor(gate.tools.workspace, change.title, change);
    const failing = await failingOnBase(change, runContextFor(change, { ...gate.tools, exec }, signal));
    const why = `The merge with ${base} has conflicts in ${some(conflicts)}.`;
    return { outcome: "red", why, patch: { merge: { onto, tip, failingOnBase: failing } } };
  }

  const commit =
    fork === onto ? tip : await createCommit(checkout, tree, [onto, tip], `Merge branch '${branch}' into ${base}`);
  const green = (caveats: string[]): TicketResult<"green"> => ({
    outcome: "green",
    patch: {
      merge: { onto, tip, commit },
      passed: { tree, settings: gate.settings, caveats },
      remarks: union(ticket.remarks, caveats),
    },
  });
  if (passed?.tree === tree && passed.settings === gate.settings) return green(passed.caveats);

  const change = await changeFrom(gate, onto, commit, byOthers);
  const sides = { tip: await changeFrom(gate, fork, tip, []), base: { ...change, tree: change.base, commit: onto } };
  const evidence = await runGate(gate.stages, change, gate.tools, signal);
  const caveats = caveatsIn(evidence);
  const patch = { merge: { onto, tip, failingOnBase: evidence.flatMap((each) => each.failingOnBase ?? []) } };
  const settled: Evidence[] = [];
  for (const each of evidence) {
    if (each.why) return { outcome: "held", why: each.why };
    const blamed = problemsIn([each]).length > 0 ? await blame(gate, ticket, each, sides, signal) : undefined;
    if (blamed && blamed.outcome !== "excused") return { ...blamed, patch };
    caveats.push(...(blamed?.caveats ?? []));
    settled.push({ ...each, outcome: "pass" });
  }
  requireEvidence(gate.stages, { ...change, evidence: settled });
  return green(caveats);
}
