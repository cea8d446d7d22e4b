import { dirname, relative } from "node:path/posix";
import picomatch from "picomatch";
import { cut } from "../../project/checks/excerpt.ts";
import { type Check, findChecks, missingRuntime, toCheck } from "../../project/checks/find.ts";
import { type CheckRun, runCheck } from "../../project/checks/run.ts";
import type { Config } from "../../project/config.ts";
import { FILES, inStore } from "../../project/files.ts";
import { changedPaths } from "../../project/trees.ts";
import { look, lookAfterChecks } from "../../project/worktree.ts";
import { tolerates } from "../brief.ts";
import { inHand, type LoopContext, stepNumber, type Verdict } from "../context.ts";
import { type Failure, isReadable, judge, knownFailures, type Leeway, remember } from "../ratchet.ts";
import { lines } from "../status.ts";
import { failed, some } from "../verdict.ts";
import type { LoopEffect, Stage } from "./stage.ts";

type Run = CheckRun & { log: string };

/** The config's checks, else those that the project has now or had before. */
export async function gatherChecks(dir: string, { checks }: Config, before: Check[]): Promise<Check[]> {
  if (checks) return Object.entries(checks).map(([name, command]) => toCheck(name, command));
  const found = await findChecks(dir);
  return [...found, ...before.filter(({ name }) => !found.some((check) => check.name === name))];
}

async function run(
  { repository: { dir } }: Stage,
  context: LoopContext,
  check: Check,
  label: string,
  signal: AbortSignal,
): Promise<Run> {
  const path = [
    "loops",
    context.id,
    "logs",
    `${label}-${check.name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 40)}.log`,
  ];
  const timeoutMs = Math.max(context.config.checkTimeoutSeconds * 1000, 3 * (context.baselineMs[check.name] ?? 0));
  const result = await runCheck(check, { dir, timeoutMs, signal, logFile: inStore(dir, ...path) });
  return { ...result, log: [FILES.store, ...path].join("/") };
}

function describeUnusable({ check, outcome, output, log }: Run): string {
  const what = {
    missing: 'was not found. Install it, or set "checks"',
    timeout: 'did not end in time. Raise "checkTimeoutSeconds", or set "checks"',
  }[outcome as string];
  const cause = what ?? 'fails already, and its results cannot be read test by test. Mend it, or set "checks"';
  return lines(`\`${check.command}\` ${cause} in ${FILES.config}.`, cut(output, 600), `Full output: ${log}`);
}

export const runBaseline: LoopEffect = async (stage, context, signal) => {
  const before = await look(stage.repository, context.leftovers);
  const checks = await gatherChecks(stage.repository.dir, context.config, context.checks);
  const runs: Run[] = [];
  for (const check of checks) runs.push(await run(stage, context, check, "baseline", signal));
  const { leftovers } = await lookAfterChecks(stage.repository, context.leftovers, before);
  const known = Object.fromEntries(runs.map((each) => [each.check.name, remember(each)]));
  const timed = runs.filter(({ outcome }) => outcome !== "timeout").map(({ check, ms }) => [check.name, ms]);
  const learned = { checks, leftovers, baselineMs: Object.fromEntries(timed) };
  const unusable = runs.filter((each) => !isReadable(each)).map(describeUnusable);
  const offer = "If you accept this, the first step has to make it pass.";
  if (unusable.length > 0)
    return { found: "unusable", learned: { ...learned, offered: known, news: lines(unusable, offer) } };
  const failing = Object.values(known).flatMap(knownFailures);
  return {
    found: "usable",
    learned: { ...learned, known, news: failing.length > 0 ? `Failing already: ${some(failing)}` : "" },
  };
};

export const probeCheck: LoopEffect = async (stage, context, signal) => {
  const { step, work } = inHand(context);
  const label = `step-${stepNumber(context)}-before`;
  const probe = await run(stage, context, toCheck("step", step.check ?? ""), label, signal);
  const { leftovers } = await lookAfterChecks(stage.repository, context.leftovers, { tree: work.base, added: [] });
  return { learned: { leftovers, work: { ...work, ownCheckWasRed: probe.outcome !== "passed" } } };
};

/** Where tests may vanish: in the files that the plan names, the user changed or accepted, or the inspector let go. */
function leewayOf({ repository: { prefix } }: Stage, context: LoopContext, named: string[]): Leeway {
  const { userFiles, work } = context;
  const revised = (work?.judged?.revised ?? []).map((entry) => entry.split(": ")[0] ?? "");
  const accepted = (work?.accepted ?? []).flatMap(({ file }) => file ?? []);
  const fromRoot = [...userFiles, ...revised, ...accepted].map((path) => relative(`/${prefix}`, `/${path}`));
  const paths = [...named.map((path) => path.replace(/^\.\/|\/$/g, "")), ...fromRoot].filter(Boolean);
  const matches = picomatch(
    named.flatMap((path) => [path, `${path.replace(/\/$/, "")}/**`]),
    { dot: true },
  );
  const isInGoPackage = (path: string, folder: string): boolean => path.endsWith(".go") && dirname(path) === folder;
  return {
    tolerate: tolerates(context),
    mayChange: (file) =>
      file === undefined
        ? paths.length > 0
        : matches(file) || paths.some((path) => path === file || isInGoPackage(path, file)),
  };
}

/** A project's check is held against what it gave before. A step's own must pass, and test something. */
function failuresOf(result: Run, context: LoopContext, leeway: Leeway, whose: "project" | "step" | "both"): Failure[] {
  const { check, tests } = result;
  const known = whose === "step" ? undefined : context.known?.[check.name];
  const failures = judge(result, known, { ...leeway, tolerate: leeway.tolerate && whose === "project" });
  const isIdle = whose === "step" && failures.length === 0 && tests?.every(({ status }) => status === "skipped");
  const message = `\`${check.command}\` ran no test.`;
  const idle: Failure = { check: check.name, kind: "incomplete", name: check.name, message, passedBefore: false };
  return isIdle ? [idle] : failures;
}

function verdictOf(failures: Failure[], log: string): Verdict {
  const faults = failures.map(({ check, kind, passedBefore: _, name, ...rest }) => ({
    ...rest,
    source: check,
    name: name === check ? "" : name,
    ...(kind === "gone" && { key: `gone:${rest.file}:${name}` }),
  }));
  return failed("checks", faults, { log, passedBefore: failures.every(({ passedBefore }) => passedBefore) });
}

function caveatsOf({ check, tests }: Run): string[] {
  if (tests?.length === 0) return [`\`${check.command}\` ran no test.`];
  return check.kind === "test" && !tests ? [`Only the exit code of \`${check.command}\` could be read.`] : [];
}

interface Trial {
  runs: Run[];
  failures: Failure[];
}

/** Runs the steps' own commands and then the project's checks, each once, up to the first that fails. */
async function trial(
  stage: Stage,
  context: LoopContext,
  task: { own: string[]; checks: Check[]; label: string; leeway: Leeway },
  signal: AbortSignal,
): Promise<Trial> {
  const { own, checks, label, leeway } = task;
  const apart = own.filter((command) => !checks.some((check) => check.command === command));
  const runs: Run[] = [];
  for (const check of [...apart.map((command) => toCheck("step", command)), ...checks]) {
    const result = await run(stage, context, check, label, signal);
    const whose = !checks.includes(check) ? "step" : own.includes(check.command) ? "both" : "project";
    const isAccepted = ({ kind, file, name }: Failure): boolean =>
      context.work?.accepted.some(({ key }) => key === `${kind}:${file}:${name}`) ?? false;
    const failures = failuresOf(result, context, leeway, whose).filter((failure) => !isAccepted(failure));
    runs.push(result);
    if (failures.length > 0) return { runs, failures };
  }
  return { runs, failures: [] };
}

/** How the files or HEAD differ from what is being judged, if they do. New files are taken for the checks' own. */
export async function whatMoved(
  { repository }: Stage,
  context: LoopContext,
): Promise<{ moved?: string; leftovers: string[] }> {
  const { tree = "", added = [] } = context.work?.judged ?? {};
  const now = await lookAfterChecks(repository, context.leftovers, { tree, added });
  const head = now.head === context.head && now.branch === context.branch ? [] : ["HEAD"];
  return { moved: some([...head, ...(await changedPaths(repository, tree, now.tree))]), leftovers: now.leftovers };
}

export const runChecks: LoopEffect = async (stage, context, signal) => {
  const { dir } = stage.repository;
  const { step, work } = inHand(context);
  // A test script that the agent added and then removed again is still run.
  const before = [...context.checks, ...work.checks.filter(({ kind }) => kind === "test")];
  const checks = await gatherChecks(dir, context.config, [
    ...new Map(before.map((each) => [each.name, each])).values(),
  ]);
  const label = `step-${stepNumber(context)}-attempt-${step.attempts + 1}`;
  const leeway = leewayOf(stage, context, step.changes_tests ?? []);
  const { runs, failures } = await trial(
    stage,
    context,
    { own: step.check ? [step.check] : [], checks, label, leeway },
    signal,
  );
  const { moved, leftovers } = await whatMoved(stage, context);
  const fresh = checks.filter(({ name }) => ![...before, ...work.checks].some((check) => check.name === name));
  const news = lines(fresh.map(({ command }) => `A new check was found, and is run from now on: ${command}`));
  const last = runs.at(-1);
  if (
    last?.outcome === "missing" &&
    (context.known?.[last.check.name]?.green || (await missingRuntime(last.check, dir)))
  )
    return { found: "missing", learned: { leftovers, news: describeUnusable(last) } };
  if (last && failures.length > 0) {
    const tests = failures.filter(({ kind }) => kind === "test").map(({ name, file }) => ({ name, file }));
    const guarded = [...work.failed, ...(work.judged && tests.length > 0 ? [{ tree: work.judged.tree, tests }] : [])];
    const verdict = verdictOf(failures, last.log);
    return { found: "fail", learned: { leftovers, news, work: { ...work, checks, verdict, failed: guarded } } };
  }
  if (moved) return { found: "moved", learned: { leftovers, news: moved } };
  const caveats = [
    ...(work.judged?.caveats ?? []),
    ...(runs.length === 0 ? ["Not verified: nothing checked it."] : runs.flatMap(caveatsOf)),
    ...(context.reruns > 0 && work.verdict
      ? [`Flaky: passed only on a second run (${some(work.verdict.faults.map(({ name, source }) => name || source))}).`]
      : []),
  ];
  const passed = Object.fromEntries(
    runs.filter(({ check }) => checks.includes(check)).map((each) => [each.check.name, remember(each)]),
  );
  const judged = work.judged && { ...work.judged, passed, caveats };
  return { found: "pass", learned: { leftovers, news, work: { ...work, checks, judged } } };
};

/** The project's checks, and each committed step's own once more, since a later step may have undone it. */
export const runFinalChecks: LoopEffect = async (stage, context, signal) => {
  const before = await look(stage.repository, context.leftovers);
  const own = [...new Set(context.steps.flatMap(({ status, check }) => (status === "done" && check) || []))];
  const checks = await gatherChecks(stage.repository.dir, context.config, context.checks);
  const { runs, failures } = await trial(
    stage,
    context,
    { own, checks, label: "final", leeway: leewayOf(stage, context, []) },
    signal,
  );
  const { leftovers, withheld } = await lookAfterChecks(stage.repository, context.leftovers, before);
  const failing = runs.flatMap((each) => knownFailures(remember(each)));
  const caveats = [
    ...(runs.length === 0 ? ["Not verified: there was no final check to run."] : []),
    ...(failures.length === 0 && failing.length > 0 ? [`Still failing, as at the start: ${some(failing)}`] : []),
    ...(before.changed.length > 0 ? [`The final checks ran with uncommitted changes: ${some(before.changed)}`] : []),
  ];
  const verdict = failures.length > 0 ? verdictOf(failures, runs.at(-1)?.log ?? "") : undefined;
  return { found: verdict ? "fail" : "pass", learned: { leftovers, withheld, final: { caveats, verdict } } };
};
