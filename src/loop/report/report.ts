import { FILES } from "../../base/files.ts";
import { grouped } from "../../base/grouped.ts";
import { counted, lines, oneLine, some } from "../../base/text.ts";
import { gitOrNothing } from "../../git/git.ts";
import { commitAt } from "../../git/repository.ts";
import { branchRef } from "../../git/worktrees.ts";
import { placeOf } from "../../verify/evidence.ts";
import { countTests, NO_BASELINE_TESTS, protectionsOf } from "../../verify/protections.ts";
import { maskedJson } from "../../verify/secrets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { LoopContext } from "../context.ts";
import { flagsOf, judgedTipOf } from "../ending.ts";
import { agentSays, isFinished, type Step } from "../plan/steps.ts";
import { reasonWithoutLogs, stepNumber } from "../progress.ts";
import { type Assumption, assumptionsOf, requirementsOf, type Standing } from "../requirements/requirements.ts";
import { describeSpending } from "../spending.ts";
import { describeRequirements, describeTester } from "./requirements.ts";
import { describeFlags, describeStep, hasEnded, phaseOf, type Snapshot } from "./status.ts";

/** A loop's report, as data. The terminal, the chat, a pull request and the page each format it. */
export interface Report {
  headline: string;
  requirements: Standing[];
  assumptions: Assumption[];
  /** The open flags and the caveats. The user should read these before the steps. */
  flags: ReturnType<typeof flagsOf>;
  caveats: string[];
  goal: string;
  steps: { step: Step; facts: string[] }[];
  /** The final checks, and then what the experiments beside them showed. */
  final: { outcome: keyof typeof FINAL; lines: string[] };
  /** Lines on how the loop ended, and on the commit and branch that it started from. */
  results: string[];
  cost: string;
}

const FINAL = {
  pass: "The final checks pass.",
  "pass with caveats": "The final checks pass, with caveats.",
  accepted: "The final checks fail, and you accepted that.",
  outdated: "The final checks ran before the branch's last commits, which have not passed the gate.",
  fail: "The final checks fail.",
  "not run": "The final checks have not run.",
};

const short = (commit: string): string => commit.slice(0, 7);

const caveatsOfStep = ({ status, caveats }: Step): string[] =>
  ({
    done: caveats,
    skipped: [["Skipped.", ...caveats].join(" ")],
    active: ["Not finished."],
    pending: ["Not begun."],
  })[status];

/** All that was lost, skipped, accepted, refused or not verified. */
function caveatsOf({ value, context }: Snapshot): string[] {
  const { plan, baseline, final, later, refusals, workspace } = context;
  // An unfinished step is a caveat only once the loop has ended.
  const ofSteps = plan.steps.flatMap((step, index) =>
    (isFinished(step) || hasEnded(phaseOf(value)) ? caveatsOfStep(step) : []).map((text) => ({
      text,
      number: `${index + 1}`,
    })),
  );
  return [
    ...(baseline.tests === 0 ? [NO_BASELINE_TESTS] : []),
    ...workspace.notes,
    ...[...grouped(ofSteps, ({ text }) => text)].map(
      ([text, all]) => `Step ${some(all.map(({ number }) => number))}: ${text}`,
    ),
    ...final.caveats,
    ...new Set(later.verdicts.flatMap(({ caveats }) => caveats.map((text) => `After the end: ${text}`))),
    ...new Set(refusals.all.map((each) => `${each} was refused.`)),
    ...(workspace.withheld.length > 0 ? [`Left out of every commit: ${some(workspace.withheld)}`] : []),
  ];
}

const factsOf = ({ size, changedTests = [], evidence = [] }: Step): string[] => [
  ...(size ? [`${counted(size.files, "file")}, +${size.added} −${size.removed}`] : []),
  ...(changedTests.length > 0 ? [`Changes existing tests in ${some(changedTests)}`] : []),
  ...evidence,
];

function headlineOf({ value, context }: Snapshot): string {
  const phase = phaseOf(value);
  if (hasEnded(phase)) return `LoopCraft ${phase === "done" ? "is done" : "has stopped"}.`;
  const where = context.plan.approved ? ` at step ${stepNumber(context)}` : "";
  if (phase !== "paused") return `LoopCraft is ${phase.replace("_", " ")}${where}.`;
  return `LoopCraft has paused${where}: ${oneLine(reasonWithoutLogs(context), 600)}`;
}

function finalOutcome({ value, context }: Snapshot): Report["final"]["outcome"] {
  const { plan, final, pause } = context;
  if (phaseOf(value) === "done" && flagsOf(context).some(({ isLater }) => isLater)) return "outdated";
  if (phaseOf(value) === "done" && final.outcome)
    return final.outcome === "pass" && final.caveats.length > 0 ? "pass with caveats" : final.outcome;
  const isPastTheSteps = plan.approved && plan.steps.every(isFinished);
  return isPastTheSteps && pause.reason?.code === "check" && pause.cause !== "unstable" ? "fail" : "not run";
}

function finalOf(snapshot: Snapshot): Report["final"] {
  const outcome = finalOutcome(snapshot);
  const { evidence, mutants } = snapshot.context.final;
  const survived = mutants?.survived.map((mutant) => `Not caught: ${placeOf(mutant)}${oneLine(mutant.change)}`) ?? [];
  return { outcome, lines: [FINAL[outcome], ...evidence, ...survived] };
}

/** A loop that was migrated from state format 1 has no list of uncommitted files. */
function describeLeft({ step, workspace: { uncommitted } }: LoopContext): string | false {
  if (uncommitted.length > 0) return `Left as they are, uncommitted: ${some(uncommitted, 30)}`;
  return step.progress !== "closed" && "The files of the current step are left as they are, uncommitted.";
}

function describeProtections({ baseline: { tests, testFiles, results }, task }: LoopContext): string[] {
  if (!testFiles) return [];
  return [
    `The checks run ${counted(countTests(results), "test")}, and ran ${tests} at the baseline.`,
    ...protectionsOf(testFiles, task.config).map(({ message }) => message),
  ];
}

function resultsOf({ value, context }: Snapshot): string[] {
  const { plan, workspace } = context;
  const { start, branch, backups, checkOutput, restored } = workspace;
  const later = context.later.verdicts.flatMap(({ commits }) => commits);
  const done = plan.steps.filter(({ status }) => status === "done").length;
  return [
    `${done} of ${counted(plan.steps.length, "step")} committed.`,
    ...describeProtections(context),
    describeTester(context),
    ...new Set(later.map(({ id, title }) => `After the loop's end: ${short(id)} ${oneLine(title)}`)),
    phaseOf(value) === "stopped" && describeLeft(context),
    checkOutput.length > 0 && `Appeared while the checks ran, and not committed: ${some(checkOutput)}`,
    restored.length > 0 &&
      `Rewritten while the checks ran, and put back: ${some(restored)}. Copies are in ${FILES.store}/loops/${context.id}/undone/.`,
    ...workspace.sandbox,
    start && `Began at ${short(start)}${branch ? `, on ${branch}` : ""}.`,
    backups.length > 0 && `Your uncommitted work is backed up in ${some(backups.map(short))}.`,
  ].filter((line): line is string => Boolean(line));
}

export const reportOf = (snapshot: Snapshot): Report => ({
  headline: headlineOf(snapshot),
  requirements: requirementsOf(snapshot.context),
  assumptions: assumptionsOf(snapshot.context),
  flags: flagsOf(snapshot.context),
  caveats: caveatsOf(snapshot),
  goal: snapshot.context.task.title,
  steps: snapshot.context.plan.steps.map((step) => ({ step, facts: factsOf(step) })),
  final: finalOf(snapshot),
  results: resultsOf(snapshot),
  cost: describeSpending(snapshot.context),
});

/** The report says only what was shown. If a background loop's branch has moved since, the report leads with that. */
async function reportOfBranch(snapshot: Snapshot, { repository, background }: Workspace): Promise<Report> {
  const { value, context } = snapshot;
  const report = reportOf(snapshot);
  const { branch } = context.workspace;
  const tip = background && branch && hasEnded(phaseOf(value)) && (await commitAt(repository, branchRef(branch)));
  if (!tip || tip === judgedTipOf(context)) return report;
  const range = `${judgedTipOf(context)}..${tip}`;
  const log = await gitOrNothing(repository.root, ["log", "--first-parent", "--format=%h %s", range]);
  const commits = log ? some(log.split("\n").map((line) => oneLine(line, 80))) : short(tip);
  const caveat = `The branch has moved since the loop's end, and this has not passed the gate: ${commits}`;
  const requirements = report.requirements.map((each): Standing => ({ ...each, status: "pending", results: [] }));
  return {
    ...report,
    requirements,
    caveats: [caveat, ...report.caveats],
    final: { outcome: "outdated", lines: [FINAL.outdated] },
  };
}

/** The report with secrets masked, for when it may leave the machine. */
export const maskedReport = async (snapshot: Snapshot, workspace: Workspace): Promise<Report> =>
  JSON.parse(await maskedJson(await reportOfBranch(snapshot, workspace), workspace));

/** The flags and the caveats, as text. Each may have more lines, which quote code. */
export const toReadFirst = ({ flags, steps, caveats }: Report): string[] => [
  ...describeFlags(
    flags,
    steps.map(({ step }) => step),
  ),
  ...caveats,
];

/** How many steps were committed, with the final checks beside that, and then the rest. */
export function resultLines({ results, final }: Report): string[] {
  const [committed, ...otherResults] = results;
  const [checks, ...experiments] = final.lines;
  return [`${committed} ${checks}`, ...experiments, ...otherResults];
}

export function asText(report: Report): string {
  const { headline, goal, steps, cost } = report;
  const first = toReadFirst(report);
  const lead = describeRequirements(report.requirements, report.assumptions);
  return lines(
    `${headline}${first.length > 0 && !lead ? " Read this first:" : ""}`,
    lead,
    first.map((caveat) => `! ${caveat}`),
    `Goal: ${goal}`,
    steps.flatMap(({ step, facts }, index) => [
      describeStep(step, index),
      ...[agentSays(step.summary), ...facts].map((line) => (line ? `    ${line}` : "")),
    ]),
    resultLines(report),
    cost,
  );
}
