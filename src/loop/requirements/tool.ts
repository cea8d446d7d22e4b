import { cut } from "../../base/excerpt.ts";
import { messageOf, orProblem, Problem } from "../../base/problem.ts";
import { some } from "../../base/text.ts";
import { gatherChecks } from "../../checks/find.ts";
import { isSandboxOn } from "../../sandbox/switch.ts";
import { execFor } from "../../verify/exec.ts";
import { type Lab, measure } from "../../verify/experiments/lab.ts";
import { mainErrorLine } from "../../verify/experiments/results.ts";
import { runSpec, type SpecRun } from "../../verify/requirements/run.ts";
import type { Requirement, Spec } from "../../verify/requirements/spec.ts";
import { readFiles, storeFiles } from "../../verify/requirements/store.ts";
import { mask, maskedJson } from "../../verify/secrets.ts";
import { treesOf } from "../../workspace/state.ts";
import type { Loop } from "../loop.ts";
import { ROLES } from "../roles.ts";
import { parseSubmission, requirementsFrom, type Submission, tidyAssumptions } from "./submission.ts";

// The tester's tool, `loop_spec`. It stores what it is given, runs the tests, and says what happened.

/** The tester waits for the run, and a test of its own that hangs is a mistake that it can correct. */
const LIMIT_MS = 90_000;

async function labOf({ environment: { workspace }, snapshot }: Loop, signal: AbortSignal): Promise<Lab> {
  const { task, workspace: state } = snapshot.context;
  const { config } = task;
  return {
    copy: workspace.copyFor(config),
    repository: workspace.repository,
    exec: execFor(workspace, task.title, { since: state.head, paths: [] }),
    checks: await gatherChecks(workspace.dir, config),
    concurrent: config.concurrentChecks,
    timeoutMs: () => config.checkTimeoutSeconds * 1000,
    signal,
  };
}

/** The values of `prompts/spec-result.md` about a run. An error that several tests share is given in full once. */
function valuesOf({ run, results, resultOf }: SpecRun, requirements: Requirement[]): object {
  const seen = new Set<string>();
  const tests = requirements.flatMap(({ tests: titles, keeps }) =>
    titles.map((title) => {
      const { state, message } = resultOf(title);
      const error = message && mainErrorLine(message);
      const isNew = !seen.has(error);
      seen.add(error);
      return { title, keeps, state, message: isNew ? cut(message, 800) : error };
    }),
  );
  const isAnyMissing = tests.some(({ state }) => state === "not run");
  const names = results.map(({ name }) => name);
  const holding = requirements.filter(
    ({ keeps, tests: titles }) =>
      !keeps && titles.length > 0 && titles.every((title) => resultOf(title).state === "passed"),
  );
  return {
    tests,
    holding: holding.map(({ text }) => text),
    isAnyUnloaded: tests.some(({ state }) => state === "not loaded"),
    ran: isAnyMissing ? some(names, 60) : "",
    output: isAnyMissing ? cut(run.output, 2500) : "",
  };
}

/** Runs the tests on the files as the loop found them. */
function tryTests(loop: Loop, { files, command }: Submission, requirements: Requirement[]): Promise<object> {
  const { task, workspace: state } = loop.snapshot.context;
  const tests = { command, files, timeoutMs: Math.min(LIMIT_MS, task.config.checkTimeoutSeconds * 1000) };
  return loop.besideActor(async (signal) => {
    const lab = await labOf(loop, signal);
    return measure(lab, async () => valuesOf(await runSpec(lab, tests, { tree: treesOf(state).origin }), requirements));
  });
}

async function specOf(loop: Loop, { requirements, files, command, assumptions }: Submission): Promise<Spec> {
  const shown = await maskedJson([requirements, tidyAssumptions(assumptions)], loop.environment.workspace);
  const [given, assumed] = JSON.parse(shown);
  return {
    requirements: requirementsFrom(loop.snapshot.context, given),
    assumptions: assumed,
    tests: files.length > 0 ? { command, files: storeFiles(files) } : undefined,
  };
}

/** Returns the text for the tester, or throws the reason for a refusal. */
export async function submitSpec(loop: Loop, session: string, given: unknown): Promise<string> {
  const { prompts, workspace, ownSessions } = loop.environment;
  const { task, plan, tester } = loop.snapshot.context;
  if (ownSessions.get(session) !== ROLES.tester || !loop.can({ type: "spec" }))
    throw new Error(prompts("refusal", { why: "not_tester" }) || "Refused: not_tester.");
  const submission = await orProblem(async () => parseSubmission(given, workspace.dir, readFiles(tester.spec) ?? []));
  if (submission instanceof Problem) {
    loop.send({ type: "spec", refusal: messageOf(submission) });
    throw new Error(prompts("spec-result", { refusal: messageOf(submission) }));
  }
  const spec = await specOf(loop, submission);
  loop.send({ type: "spec", spec });
  const { requirements, tests } = spec;
  const mayRun = plan.approved || isSandboxOn(task.config.sandbox);
  const text = prompts("spec-result", {
    leftOut: requirements.filter(({ isAdded }) => isAdded).map(({ text }) => text),
    unquoted: requirements.filter(({ quote, keeps }) => !quote && !keeps).map(({ text }) => text),
    waits: tests && !mayRun,
    ...(tests && mayRun && (await tryTests(loop, submission, requirements))),
  });
  return mask(text, workspace);
}
