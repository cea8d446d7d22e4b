import { isDeepStrictEqual } from "node:util";
import { lines, some } from "../../base/text.ts";
import { type Check, gatherChecks, toCheck } from "../../checks/find.ts";
import { failingTests } from "../../checks/ratchet.ts";
import { sizeOf } from "../../git/diff.ts";
import { isTransientError } from "../../session/host.ts";
import { type Checked, checksStage } from "../../verify/checks.ts";
import { caveat, type Evidence, findingsIn } from "../../verify/evidence.ts";
import { type Experimenting, experimentStage } from "../../verify/experiment.ts";
import { inspectStage } from "../../verify/inspect.ts";
import { reviewStage } from "../../verify/review.ts";
import { verdictOf } from "../../verify/verdict.ts";
import { withNotes } from "../../workspace/handover.ts";
import { requireSameLine, uncommitAgentWork } from "../../workspace/history.ts";
import { treesOf } from "../../workspace/state.ts";
import { unreachableIn } from "../../workspace/workspace.ts";
import { currentStep, type LoopContext, stepNumber, tolerates, type Work } from "../context.ts";
import { ABOUT_THE_FILES, actor } from "../contracts.ts";
import { guardProtected, newNotes } from "./owning.ts";
import { judge, judgedFiles } from "./stages.ts";
import { endLeftovers, MODEL_CALL } from "./turns.ts";

/** Takes the hash of the tree that every later stage judges. */
export const collect = actor({
  needs: ["approved"],
  invalidates: ABOUT_THE_FILES,
  outcomes: { collected: { writes: ["workspace", "step"], ensures: ["collected"], resets: ["reruns"] } },
  needsNoSave: true,
  async run(environment, context, signal) {
    const { workspace, sessions } = environment;
    await sessions.quiet(context.task.session, signal);
    const ended = await endLeftovers(environment, context);
    const undone = guardProtected(environment, context);
    await workspace.revealFlagged();
    const now = await uncommitAgentWork(workspace, context.workspace);
    await requireSameLine(workspace, context.workspace, now);
    const state = withNotes(workspace, { ...context.workspace, head: now.head }, now);
    const judged = {
      tree: now.tree,
      added: now.added,
      unreachable: unreachableIn(now, workspace.repository.root),
      hidden: await workspace.hiddenIn(now),
    };
    // After a question that changed nothing, the experiments would show the same.
    const isSame =
      context.step.attemptOpen && context.step.asked.length > 0 && isDeepStrictEqual(judged, context.step.judged);
    const evidence = context.step.evidence.filter(({ stage }) => isSame && stage === "experiments");
    const step = { progress: "unjudged", judged, evidence, reruns: 0 } satisfies Partial<Work>;
    return {
      outcome: "collected",
      news: lines(ended, undone, newNotes(context.workspace, state)),
      patch: { workspace: state, step },
    };
  },
});

export const inspect = actor({
  needs: ["collected"],
  outcomes: {
    pass: { writes: ["step"], ensures: ["inspected"] },
    fail: { writes: ["step"], invalidates: ["inspected"] },
  },
  needsNoSave: true,
  async run(environment, context, signal) {
    const { step, baseline } = context;
    const { check, verifies = false, changes_tests: changesTests = [] } = currentStep(context) ?? {};
    const stage = inspectStage({
      origin: treesOf(context.workspace).origin,
      failed: step.failed,
      failing: Object.values(baseline.results ?? {}).flatMap(failingTests),
      complaints: step.complaints,
      hidden: judgedFiles(context).hidden,
      changesTests,
      commands: [...baseline.checks, ...step.checks].map(({ command }) => command).concat(check ?? []),
      unreachable: judgedFiles(context).unreachable,
      refusingHook: step.hook?.refusing,
      mayBeEmpty: step.mayBeEmpty || verifies,
      other: step.merge?.other,
    });
    const [{ evidence, all }, size] = await Promise.all([
      judge(environment, context, stage, signal),
      sizeOf(environment.workspace.repository.root, treesOf(context.workspace).base, judgedFiles(context).tree),
    ]);
    return evidence.outcome === "fail"
      ? { outcome: "fail", patch: { step: { verdict: verdictOf(evidence) } } }
      : { outcome: "pass", patch: { step: { evidence: all, size } } };
  },
});

/** What the checks are held against. */
export const checked = (context: LoopContext, checks: Check[], label: string): Omit<Checked, "own" | "named"> => ({
  checks,
  label,
  ms: context.baseline.ms,
  since: context.workspace.head,
  known: context.baseline.results ?? {},
  tolerate: tolerates(context),
  userFiles: context.workspace.userFiles,
});

/** From now on, the tests that have failed are guarded as they stand. */
function withFailed({ step: { failed } }: LoopContext, { tree, findings }: Evidence): Work["failed"] {
  const tests = findings.filter(({ kind }) => kind === "test").map(({ name, file }) => ({ name, file }));
  return tests.length > 0 ? [...failed, { tree, tests }] : failed;
}

const withComplaints = ({ step }: LoopContext, { findings }: Evidence): Work["complaints"] =>
  [
    ...step.complaints,
    ...findings.flatMap(({ kind, file, line, name: rule }) => (kind === "lint" && file ? { file, line, rule } : [])),
  ].slice(-1000);

function withFlake({ step: { reruns, verdict } }: LoopContext, evidence: Evidence): Evidence {
  if (reruns === 0 || !verdict) return evidence;
  const flake = caveat(
    "checks",
    `Flaky: passed only on a second run (${some(verdict.faults.map(({ name, source }) => name || source))}).`,
  );
  return { ...evidence, findings: [...evidence.findings, flake] };
}

export const runChecks = actor({
  needs: ["inspected"],
  invalidates: ["checked"],
  outcomes: {
    pass: { writes: ["step"], ensures: ["checked"] },
    fail: { writes: ["step"] },
    /** They fail, but all of that passed before, so it may be a flake. */
    passed_before: { writes: ["step"] },
    missing: { writes: [] },
    moved: { writes: [], invalidates: ABOUT_THE_FILES },
  },
  async run(environment, context, signal) {
    const { step, baseline, task } = context;
    const { check, changes_tests: named = [], attempts = 0 } = currentStep(context) ?? {};
    // A test script that the agent added and then removed again is still run.
    const before = new Map(
      [...baseline.checks, ...step.checks.filter(({ kind }) => kind === "test")].map((each) => [each.name, each]),
    );
    const checks = await gatherChecks(environment.workspace.dir, task.config, [...before.values()]);
    const fresh = checks.filter(({ name }) => !before.has(name) && !step.checks.some((each) => each.name === name));
    const news = lines(fresh.map(({ command }) => `A new check was found, and is run from now on: ${command}`));
    const again = context.plan.rollbacks > 0 ? `-after-rollback-${context.plan.rollbacks}` : "";
    const stage = checksStage({
      ...checked(context, checks, `step-${stepNumber(context)}-attempt-${attempts + 1}${again}`),
      own: check ? [check] : [],
      named,
    });
    const { evidence, all, moved } = await judge(environment, context, stage, signal);
    if (evidence.outcome === "not measured") return { outcome: "missing", news: evidence.why };
    if (evidence.outcome === "fail") {
      const patch = {
        step: {
          checks,
          verdict: verdictOf(evidence),
          failed: withFailed(context, evidence),
          complaints: withComplaints(context, evidence),
        },
      };
      return {
        outcome: findingsIn([evidence], "refusal").every(({ passedBefore }) => passedBefore) ? "passed_before" : "fail",
        news,
        patch,
      };
    }
    if (moved) return { outcome: "moved", news: moved };
    return {
      outcome: "pass",
      news,
      patch: { step: { checks, evidence: all.with(-1, withFlake(context, evidence)) } },
    };
  },
});

/** Steps' own checks may be about anything, so they count only in a project that has no tests of its own. */
export function experimenting({ baseline }: LoopContext, all: Check[]): Experimenting {
  const projects = all.filter(({ name }) => name !== "step");
  return { ms: baseline.ms, checks: projects.some(({ kind }) => kind === "test") ? projects : all };
}

export const experiment = actor({
  needs: ["checked"],
  outcomes: {
    pass: { writes: ["step"], ensures: ["experimented"] },
    fail: { writes: ["step"] },
    moved: { writes: [], invalidates: ABOUT_THE_FILES },
  },
  async run(environment, context, signal) {
    const { step } = context;
    const own = currentStep(context)?.check;
    const [undecided] = step.evidence.flatMap((each) => each.undecided ?? []);
    if (!undecided) throw new Error("the inspector left nothing to experiment on");
    const stage = experimentStage(
      experimenting(context, [...step.checks, ...(own ? [toCheck("step", own)] : [])]),
      undecided,
    );
    const { evidence, all, moved } = await judge(environment, context, stage, signal);
    if (evidence.outcome === "fail") return { outcome: "fail", patch: { step: { verdict: verdictOf(evidence) } } };
    return moved ? { outcome: "moved", news: moved } : { outcome: "pass", patch: { step: { evidence: all } } };
  },
});

export const review = actor({
  needs: [...MODEL_CALL.needs, "checked"],
  invalidates: [...MODEL_CALL.invalidates, "reviewed"],
  outcomes: {
    pass: { writes: ["step", "spending"], ensures: ["reviewed"], resets: ["patience"] },
    fail: { writes: ["step", "spending"], resets: ["patience"] },
    moved: { writes: [], invalidates: ABOUT_THE_FILES },
    rate_limited: { writes: [] },
    silent: { writes: [] },
  },
  async run(environment, context, signal) {
    const { verdict } = context.step;
    const earlier = verdict?.stage === "review" ? verdict.faults.map(({ message }) => message) : [];
    const { evidence, all, moved, ending } = await judge(environment, context, reviewStage(earlier), signal);
    const spending = { waits: 0 };
    if (evidence.outcome === "not measured")
      return { outcome: isTransientError(ending) ? "rate_limited" : "silent", ending, news: evidence.why };
    if (evidence.outcome === "fail")
      return { outcome: "fail", patch: { spending, step: { verdict: verdictOf(evidence) } } };
    return moved
      ? { outcome: "moved", news: moved }
      : { outcome: "pass", patch: { spending, step: { evidence: all } } };
  },
});
