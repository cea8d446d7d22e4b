import { cut } from "../../base/excerpt.ts";
import { counted, oneLine, some } from "../../base/text.ts";
import { failingTests } from "../../checks/failures.ts";
import type { Check } from "../../checks/find.ts";
import { hasFailed } from "../../checks/result.ts";
import type { CheckRun } from "../../checks/run.ts";
import { type Finding, newFinding, type OldTest, type Undecided } from "../evidence.ts";
import { type CleanCopy, type Lab, runCleanCopy, runNewTests, runOldTests } from "../experiments/index.ts";
import { stepChecks, timeLimit } from "../run-checks.ts";
import type { Change, Stage, StageReport, Tools } from "../stage.ts";

// The experiments of a step. They decide what the inspector cannot decide by reading.

/** A suite that hangs in the copy would cost its whole time limit in every experiment. A first build may be slow. */
const limitInCopy = (ms: number | undefined): number =>
  ms === undefined ? Number.POSITIVE_INFINITY : 120_000 + 5 * ms;

/** A step's own check may run no tests, so it is used only in a project that has no tests of its own. */
function checksToTry({ checkPlan, evidence }: Change): Check[] {
  const checks = evidence.findLast((each) => each.checks)?.checks ?? checkPlan.checks;
  const all = checks.some(({ kind }) => kind === "test") ? checks : [...checks, ...stepChecks(checkPlan.own, checks)];
  const broken = evidence.flatMap(({ brokenCommands = [] }) => brokenCommands);
  return all.filter(({ command }) => !broken.includes(command));
}

export function labOf(change: Change, { workspace, exec }: Tools, signal: AbortSignal): Lab {
  const { config } = change;
  const { ms } = change.checkPlan;
  return {
    copy: workspace.copyFor(config),
    repository: workspace.repository,
    exec,
    checks: checksToTry(change),
    concurrent: config.concurrentChecks,
    timeoutMs: (check) => Math.min(timeLimit({ config, ms }, check), limitInCopy(ms[check.name])),
    signal,
  };
}

/** Runs the checks in a clean copy. A test that fails in the work tree too does not count. */
export function cleanCopy(lab: Lab, { base, tree, evidence }: Change, mayKeepInstall = false): Promise<CleanCopy> {
  const results = Object.assign({}, ...evidence.map((each) => each.results));
  return runCleanCopy(lab, {
    tree,
    start: base,
    mayKeepInstall,
    tolerated: (check, test) =>
      failingTests(results[check.name]).some(({ name, file }) => name === test.name && file === test.file),
  });
}

export function describeFailure({ check, tests = [], output }: CheckRun): string {
  const failed = tests.filter(hasFailed).slice(0, 3);
  const said = failed.map(({ file, name, message }) => [file, name, cut(message ?? "", 500)].filter(Boolean).join(" "));
  return `\`${check.command}\` fails:\n${said.join("\n") || cut(output, 1000)}`;
}

export const withOldResult = (finding: Finding, result: string): Finding => ({
  ...finding,
  message: `${finding.message} ${result}`,
});

async function tryHidden(lab: Lab, change: Change, hidden: string[]): Promise<StageReport> {
  if (hidden.length === 0) return { findings: [] };
  const result = await cleanCopy(lab, change);
  const what = `Without ${some(hidden, 3)}, which the commit lacks`;
  if (result.outcome === "not measured") return { findings: [], lines: [`${what}: not measured, as ${result.why}`] };
  if (result.outcome === "passed") return { findings: [], lines: [`${what}, the checks pass`] };
  const finding = newFinding("refusal", "uncommitted-file", {
    file: hidden[0],
    key: "uncommitted-file",
    message: `The step wrote ${some(hidden)}, which git ignores or LoopCraft withholds. In a clean copy of what would be committed, ${result.runs.map(describeFailure).join("\n")}`,
    fix: "Move what the code needs to a path that is committed, or stop ignoring it. Keep secrets out: give the tests a default.",
  });
  return { findings: [finding] };
}

async function tryRewritten(lab: Lab, { base, tree }: Change, rewritten: OldTest[]): Promise<StageReport> {
  const results = await runOldTests(lab, { base, tree, tests: rewritten.map(({ test }) => test) });
  const findings = rewritten.map(({ finding }, index): Finding => {
    const result = results[index];
    if (result?.outcome === "passed")
      return { ...withOldResult(finding, "Its old version passes on the new code."), strength: "caveat" };
    if (result?.outcome === "failed")
      return withOldResult(finding, `Its old version fails on the new code: ${oneLine(result.message, 300)}`);
    return withOldResult(finding, `Its old version was not measured, as ${result?.why}.`);
  });
  const count = (outcome: string): number => results.filter((each) => each.outcome === outcome).length;
  const [why] = results.flatMap((each) => (each.outcome === "not measured" ? each.why : []));
  const parts = [
    count("passed") > 0 && `${count("passed")} passing`,
    count("failed") > 0 && `${count("failed")} failing`,
    why && `${count("not measured")} not measured, as ${why}`,
  ].filter(Boolean);
  const line = `${counted(results.length, "changed test")}; old versions on the new code: ${parts.join(", ")}`;
  return {
    findings,
    lines: results.length > 0 ? [line] : [],
    stillPassing: rewritten.filter((_, index) => results[index]?.outcome === "passed"),
  };
}

async function tryAdded(lab: Lab, { base, tree }: Change, { added: tests, source }: Undecided): Promise<StageReport> {
  const [first] = tests;
  if (!first) return { findings: [] };
  const result = await runNewTests(lab, { base, tree, tests, source });
  const these = counted(tests.length, "new test");
  if (result.outcome === "not measured") return { findings: [], lines: [`${these}: not measured, as ${result.why}`] };
  const failing = `${result.failed || "none"} ${result.failed > 1 ? "fail" : "fails"} without the change`;
  const lines = [`${these}, ${failing}${result.failed > 0 ? ", as expected" : ""}`];
  const titles = tests.map(({ title }) => `"${title}"`);
  const hollow = newFinding("reminder", "hollow-tests", {
    file: first.file,
    key: "hollow-tests",
    message: `The new tests pass without your change to ${some(source, 3)}, so they do not test it: ${some(titles, 3)}.`,
    fix: "If the step changes behaviour, check that it is right, and assert it with a test that would fail without it. If it does not, say so.",
  });
  return { findings: result.failed > 0 ? [] : [hollow], lines };
}

const undecidedIn = ({ evidence }: Change): Undecided | undefined => evidence.find((each) => each.undecided)?.undecided;

export const experimentsStage: Stage = {
  name: "experiments",
  at: ["step", "later"],
  does: "experiment",
  isDue: (change) => undecidedIn(change) !== undefined,
  async run(change, tools, signal) {
    const undecided = undecidedIn(change);
    if (!undecided) return { findings: [] };
    const lab = labOf(change, tools, signal);
    const all = [
      await tryHidden(lab, change, undecided.hidden),
      await tryRewritten(lab, change, undecided.rewritten),
      await tryAdded(lab, change, undecided),
    ];
    return {
      findings: all.flatMap(({ findings }) => findings),
      lines: all.flatMap(({ lines = [] }) => lines),
      stillPassing: all.flatMap(({ stillPassing = [] }) => stillPassing),
    };
  },
};
