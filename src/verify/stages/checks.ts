import { hidesFailure } from "../../base/command.ts";
import { grouped } from "../../base/grouped.ts";
import { union, without } from "../../base/lists.ts";
import { some } from "../../base/text.ts";
import { type Failure, failuresThatCount, knownFailures } from "../../checks/failures.ts";
import { type Check, gatherChecks, missingRuntime } from "../../checks/find.ts";
import { ACCEPTED, caveat, type Finding, isAccepted, newFinding } from "../evidence.ts";
import { askWhether } from "../inspector/finding.ts";
import { isNamedAsTest } from "../inspector/paths.ts";
import {
  asRefusal,
  describeUnusable,
  failureId,
  isComputed,
  type LoggedRun,
  mayChange,
  resultsOf,
  runContextFor,
  runLogged,
  stepChecks,
  wasRenamed,
} from "../run-checks.ts";
import type { Change, Stage, Tools } from "../stage.ts";

// The project's checks and the steps' own, in the work tree.

/** A project's check is compared with its earlier results. A step's own check must pass, and must test something. */
function failuresOf(run: LoggedRun, checks: Check[], change: Change, { workspace }: Tools): Failure[] {
  const { checkPlan, evidence, accepted } = change;
  const { check, tests } = run;
  const isProjects = checks.includes(check);
  const mayLoseTests = [
    ...checkPlan.changedByOthers,
    ...evidence.flatMap(({ changedTests = [] }) => changedTests),
    ...accepted.flatMap(({ file }) => file ?? []),
  ];
  const failures = failuresThatCount(run, isProjects ? checkPlan.known[check.name] : undefined, {
    tolerate: checkPlan.tolerate && !checkPlan.own.includes(check.command),
    mayChange: mayChange(workspace.repository.prefix, checkPlan.named, mayLoseTests),
    isComputed: isComputed(workspace.dir),
    wasRenamed: wasRenamed(change),
  });
  if (isProjects || failures.length > 0 || !tests?.every(({ status }) => status === "skipped")) return failures;
  const message = `\`${check.command}\` ran no test.`;
  return [{ check: check.name, kind: "incomplete", name: check.name, message, passedBefore: false }];
}

const notOnBase = ({ checkPlan }: Change, failures: Failure[]): Failure[] =>
  failures.filter((failure) => !checkPlan.failingOnBase.includes(failureId(failure)));

function caveatsOf({ check, tests }: LoggedRun): string[] {
  const hider = tests ? undefined : hidesFailure(check.command);
  if (hider) return [`\`${check.command}\` would have passed in any case, because of \`${hider}\`.`];
  if (tests?.length === 0) return [`\`${check.command}\` ran no test.`];
  return check.kind === "test" && !tests ? [`Only the exit code of \`${check.command}\` could be read.`] : [];
}

/** The user may accept that a test has vanished, but never that a test fails. */
export const vanishedKey = ({ kind, file, name }: Failure): string | undefined =>
  kind === "gone" ? `gone:${file}:${name}` : undefined;

/**
 * Tests that are generated, as by a shared suite, vanish when the step removes the call or edits the generator. The
 * inspector cannot tie such an edit to them, so this gives them the doubt that a deleted test gets.
 */
function doubtsOnGenerated(
  { tests = [] }: LoggedRun,
  failures: Failure[],
  change: Change,
  { workspace }: Tools,
): [doubts: Finding[], rest: Failure[]] {
  const isGenerated = isComputed(workspace.dir);
  const reported = new Set(tests.map(({ file }) => change.prefix + file));
  const isHelper = (path: string): boolean => !isNamedAsTest(path) && !reported.has(path);
  const hasChangedHelper = change.evidence.some(({ changedTests = [] }) => changedTests.some(isHelper));
  const removed = failures.filter(
    ({ kind, passedBefore, file = "", name }) =>
      kind === "gone" &&
      passedBefore &&
      (hasChangedHelper || change.paths.includes(change.prefix + file)) &&
      isGenerated({ file, name, status: "passed" }),
  );
  const doubts = [...grouped(removed, ({ file }) => change.prefix + file)].map(([file, gone]) => {
    const names = gone.map(({ name }) => name);
    return newFinding("doubt", "test-deleted", {
      file,
      key: `gone:${file}`,
      message: `The step changes the code that generates tests, and these no longer run: ${some(names, 3)}`,
      fix: askWhether("Is their removal what the step asks for"),
    });
  });
  return [doubts, without(failures, removed)];
}

/** A step's own check and then the project's, up to the first that fails. */
export const checksStage: Stage = {
  name: "checks",
  at: ["step"],
  does: "run",
  isDue: () => true,
  async run(change, tools, signal) {
    const { checkPlan, config, accepted } = change;
    const { dir } = tools.workspace;
    const checks = await gatherChecks(dir, config, checkPlan.checks);
    const runs: LoggedRun[] = [];
    const doubts: Finding[] = [];
    for (const check of [...stepChecks(checkPlan.own, checks), ...checks]) {
      const run = await runLogged(runContextFor(change, tools, signal), check);
      if (run.outcome === "missing" && (checkPlan.known[check.name]?.green || (await missingRuntime(check, dir))))
        return { findings: [], why: describeUnusable(run) };
      const all = notOnBase(change, failuresOf(run, checks, change, tools));
      const [doubted, failures] = doubtsOnGenerated(run, all, change, tools);
      doubts.push(...doubted);
      const findings = failures
        .map((failure) => asRefusal(failure, vanishedKey(failure)))
        .filter((finding) => !isAccepted(accepted, this.name, finding));
      if (findings.length > 0) return { findings, checks, log: run.log };
      runs.push(run);
    }
    const caveats = runs.length === 0 ? ["Not verified: nothing checked it."] : runs.flatMap(caveatsOf);
    return {
      findings: [...doubts, ...caveats.map((message) => caveat("checks", message))],
      checks,
      results: resultsOf(runs.filter(({ check }) => checks.includes(check))),
    };
  },
};

/** A failure that names no test could be any failure, so it is accepted only for the files that it was shown on. */
export const finalKey = (
  { check, file, name }: Pick<Failure, "check" | "file" | "name">,
  command: string,
  tree: string,
): string => (name === check ? `${command}:${tree}` : `${check}:${file}:${name}`);

function describeAccepted(accepted: Finding[]): Finding[] {
  const names = union(accepted.map(({ name, message }) => name || (message.split("\n")[0] ?? "")));
  return names.length > 0 ? [caveat(ACCEPTED, `Accepted by you: the final checks fail (${some(names, 3)}).`)] : [];
}

/** All of the project's checks, and each committed step's own once more, since a later step may have undone it. */
export const finalChecksStage: Stage = {
  name: "final",
  at: ["end"],
  does: "run",
  isDue: () => true,
  async run(change, tools, signal) {
    const { checkPlan, config, workTree = change } = change;
    const checks = await gatherChecks(tools.workspace.dir, config, checkPlan.checks);
    const all = [...stepChecks(checkPlan.own, checks), ...checks];
    const runs: { run: LoggedRun; failures: Failure[]; open: Finding[]; accepted: Finding[] }[] = [];
    for (const check of all.filter(({ command }) => !checkPlan.justPassed.includes(command))) {
      const run = await runLogged(runContextFor(change, tools, signal), check);
      const failures = failuresOf(run, checks, change, tools);
      const findings = notOnBase(change, failures).map((each) =>
        asRefusal(each, finalKey(each, check.command, workTree.tree)),
      );
      const accepted = findings.filter((finding) => isAccepted(change.accepted, this.name, finding));
      runs.push({ run, failures, accepted, open: without(findings, accepted) });
    }
    const results = resultsOf(runs.map(({ run }) => run));
    const accepted = runs.flatMap((each) => each.accepted);
    const failing = accepted.length === 0 ? Object.values(results).flatMap(knownFailures) : [];
    const since = checkPlan.failingOnBase.length > 0 ? "on the base" : "at the start";
    const failed = runs.filter(({ open }) => open.length > 0);
    return {
      findings: [
        ...failed.flatMap(({ open }) => open),
        ...describeAccepted(accepted),
        ...(all.length === 0 ? [caveat("final", "Not verified: there was no final check to run.")] : []),
        ...(failing.length > 0 ? [caveat("final", `Still failing, as ${since}: ${some(failing)}`)] : []),
      ],
      checks,
      results,
      brokenCommands: runs.flatMap(({ run, failures }) =>
        failures.some(({ kind }) => kind !== "test" && kind !== "gone") ? run.check.command : [],
      ),
      log: failed.map(({ run }) => run.log).join(", ") || undefined,
    };
  },
};
