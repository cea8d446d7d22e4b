import { lines, some } from "../../base/text.ts";
import type { ActorContract } from "../../chart/contract.ts";
import type { WorkTreeFiles } from "../../git/snapshot.ts";
import { type Ending, isTransientError } from "../../session/host.ts";
import { caveat, type Evidence, findingsIn } from "../../verify/evidence.ts";
import { runStage } from "../../verify/gate.ts";
import type { Ask, Stage } from "../../verify/stage.ts";
import { verdictOf } from "../../verify/verdict.ts";
import { adoptOthersChanges, whatMoved } from "../../workspace/history.ts";
import { changeOf, judgedFiles, stageOf } from "../change.ts";
import type { LoopContext, Work } from "../context.ts";
import { ABOUT_THE_FILES, actor, MODEL_CALL, type ResultOf, type Terms } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { askReviewer, tidyEnding } from "./turns.ts";

// The chart's `run_stage(name)`: it runs one stage of the gate, and keeps what the stage found.

const OUTCOMES = {
  pass: { writes: ["step", "spending", "workspace", "final"] },
  fail: { writes: ["step", "spending", "workspace", "final"] },
  /** The checks fail, but all that fails has passed before, so it may be a flake. */
  maybe_flaky: { writes: ["step", "spending"] },
  /** The files changed while the stage ran. */
  files_changed: { writes: [] },
  /** A command could not start. */
  missing: { writes: [] },
  rate_limited: { writes: [] },
  /** The reviewer gave no verdict. */
  silent: { writes: [] },
} satisfies Parameters<typeof actor>[0]["outcomes"];
type StageResult = ResultOf<typeof OUTCOMES>;

const withEvidence = ({ step }: LoopContext, evidence: Evidence): Evidence[] => [
  ...step.evidence.filter(({ stage }) => stage !== evidence.stage),
  evidence,
];

/** The tests and lint rules that have failed. From now on the inspector refuses a change that would silence them. */
function nowGuarded({ step }: LoopContext, { tree, findings }: Evidence): Pick<Work, "failed" | "complaints"> {
  const tests = findings.filter(({ kind }) => kind === "test").map(({ name, file }) => ({ name, file }));
  const lint = findings.flatMap(({ kind, file, line, name: rule }) =>
    kind === "lint" && file ? { file, line, rule } : [],
  );
  return {
    failed: tests.length > 0 ? [...step.failed, { tree, tests }] : step.failed,
    complaints: [...step.complaints, ...lint].slice(-1000),
  };
}

function withFlake({ step: { reruns, verdict } }: LoopContext, evidence: Evidence): Evidence {
  if (reruns === 0 || verdict?.stage !== evidence.stage) return evidence;
  const names = some(verdict.faults.map(({ name, source }) => name || source));
  return {
    ...evidence,
    findings: [...evidence.findings, caveat("checks", `Flaky: passed only on a second run (${names}).`)],
  };
}

function describeNewChecks({ baseline, step }: LoopContext, { checks = [] }: Evidence): string {
  const known = [...baseline.checks, ...step.checks].map(({ name }) => name);
  const found = checks.filter(({ name }) => !known.includes(name));
  return lines(found.map(({ command }) => `A new check was found, and is run from now on: ${command}`));
}

/** What any stage that has measured adds to the context. An answer from the model ends a run of rate limits. */
function patchAfter(
  context: LoopContext,
  { does }: Stage,
  { stage, findings }: Evidence,
): { step: Partial<Work>; spending: { waits?: number } } {
  if (does !== "ask") return { step: {}, spending: {} };
  const objections = { ...context.step.objections, [stage]: findings.map(({ message }) => message) };
  return { step: { objections }, spending: { waits: 0 } };
}

async function atStep(
  { workspace }: Environment,
  context: LoopContext,
  stage: Stage,
  evidence: Evidence,
  after?: WorkTreeFiles,
): Promise<StageResult> {
  const { step, spending } = patchAfter(context, stage, evidence);
  const checks = evidence.checks ?? context.step.checks;
  const news = describeNewChecks(context, evidence);
  if (evidence.outcome === "fail") {
    const mayBeFlaky = findingsIn([evidence], "refusal").every(({ passedBefore }) => passedBefore);
    const failed = { ...step, checks, verdict: verdictOf(evidence), ...nowGuarded(context, evidence) };
    return { outcome: mayBeFlaky ? "maybe_flaky" : "fail", news, patch: { spending, step: failed } };
  }
  const moved = after && (await whatMoved(workspace, { ...context.workspace, tree: evidence.tree }, after));
  if (moved) return { outcome: "files_changed", news: moved };
  const passed = { ...step, checks, evidence: withEvidence(context, withFlake(context, evidence)) };
  return { outcome: "pass", news, patch: { spending, step: passed } };
}

/** At the end a refusal is kept like a pass, so that the later stages run too and one pause shows all. */
async function atEnd(
  { workspace }: Environment,
  context: LoopContext,
  stage: Stage,
  evidence: Evidence,
  after?: WorkTreeFiles,
): Promise<StageResult> {
  const { step, spending } = patchAfter(context, stage, evidence);
  const before = judgedFiles(context);
  const { tree, added } = after ?? before;
  return {
    outcome: evidence.outcome === "fail" ? "fail" : "pass",
    patch: {
      spending,
      ...(evidence.requirements && { final: { requirements: evidence.requirements } }),
      step: { ...step, judged: { ...before, tree, added }, evidence: withEvidence(context, evidence) },
      workspace: await adoptOthersChanges(workspace, context.workspace, [before, { tree }]),
    },
  };
}

export const runOneStage = actor({
  outcomes: OUTCOMES,
  needsNoSave: (context, name) => stageOf(context, name).does === "read",
  async run(environment, context, signal, name) {
    const stage = stageOf(context, name);
    const change = changeOf(context);
    let ending: Ending | undefined;
    const ask: Ask = async (question) => {
      ending = await askReviewer(environment, context, question, signal);
      return ending;
    };
    const { evidence, after } = await runStage(stage, change, { workspace: environment.workspace, ask }, signal);
    if (evidence.outcome !== "not measured")
      return (change.at === "step" ? atStep : atEnd)(environment, context, stage, evidence, after);
    if (!ending) return { outcome: "missing", news: evidence.why };
    const outcome = isTransientError(ending) ? "rate_limited" : "silent";
    return { outcome, ending: await tidyEnding(environment, ending), news: evidence.why };
  },
});

/** What `run_stage` declares for one stage. `previous` is the stage that must have run before it. */
export function contractOfStage({ name, at, does, raisesNoDoubt }: Stage, previous: Stage | undefined): ActorContract {
  const asks = does === "ask";
  const answered: Terms = asks ? { resets: ["retry_time"] } : {};
  const judged: Terms = { ...answered, ensures: [`judged(${name})`] };
  const atStep = { pass: judged, fail: answered, maybe_flaky: {}, files_changed: { invalidates: ABOUT_THE_FILES } };
  const atEnd = { pass: judged, ...(!raisesNoDoubt && { fail: { ...judged, invalidates: ["no_refusal"] } }) };
  return {
    needs: ["collected", ...(previous ? [`judged(${previous.name})`] : []), ...(asks ? MODEL_CALL : [])],
    invalidates: [
      `judged(${name})`,
      ...(raisesNoDoubt ? [] : ["agent_asked", "doubts_resolved"]),
      ...(asks ? MODEL_CALL : []),
    ],
    outcomes: {
      ...(at.includes("step") ? atStep : atEnd),
      ...(asks && { rate_limited: {}, silent: {} }),
      ...(does === "run" && { missing: {} }),
    },
    tags: ["running"],
  };
}
