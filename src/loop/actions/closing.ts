import { grouped } from "../../base/grouped.ts";
import { union } from "../../base/lists.ts";
import { some } from "../../base/text.ts";
import { ACCEPTED, type Evidence, type Finding, findingsIn, placeOf } from "../../verify/evidence.ts";
import { withFlagsAccepted } from "../../verify/flags.ts";
import { matcher } from "../../verify/inspector/paths.ts";
import { UNMET } from "../../verify/requirements/spec.ts";
import { USERS_FILE } from "../../verify/stages/inspector.ts";
import { treesOf } from "../../workspace/state.ts";
import { type LoopContext, NO_WORK, type Patch } from "../context.ts";
import { flagsOf, NOT_FINISHED } from "../ending.ts";
import type { Flag } from "../plan/steps.ts";
import { agentSays } from "../plan/steps.ts";
import { currentStep, stepNumber, withStep } from "../progress.ts";

// What is kept of the evidence when a step, or the whole plan, has passed.

/** Past this many, a step's caveats of one rule in one file are counted. */
const MAX_ALIKE = 3;

/** A lost file of the user's is left out here, since the workspace's notes report it. */
export function caveatsIn(evidence: Evidence[]): string[] {
  const all = findingsIn(evidence, "reminder", "caveat").filter(({ source }) => source !== USERS_FILE);
  return [...grouped(all, ({ source, file, message }) => (file ? `${source} ${file}` : message)).values()].flatMap(
    (alike) => [
      ...alike.slice(0, MAX_ALIKE).map((each) => placeOf(each) + each.message),
      ...(alike.length > MAX_ALIKE ? [`${alike[0]?.file}: ${alike.length - MAX_ALIKE} more of that kind.`] : []),
    ],
  );
}

export const flagOf = ({ source: rule, file, line, message, old, new: now, strength, key }: Finding): Flag => ({
  rule,
  file,
  line,
  message,
  old,
  new: now,
  ...((strength === "flag" || rule === UNMET) && { key }),
});

const flagsIn = (evidence: Evidence[]): Flag[] => findingsIn(evidence, "doubt", "flag").map(flagOf);

const linesIn = (evidence: Evidence[]): string[] => evidence.flatMap(({ lines = [] }) => lines);

/** Old tests run once more at the end, unless a step since has named their file, had a doubt on it, or renamed their subject. */
function oldTestsAfter(context: LoopContext): LoopContext["final"]["oldTests"] {
  const { step, final, workspace } = context;
  const followed = findingsIn(step.evidence, "caveat").filter(({ source }) => source === "test-followed");
  const settled = [...findingsIn(step.evidence, "doubt"), ...followed, ...step.accepted].map(({ file }) => file);
  const isNamed = matcher(step.judged?.prefix ?? "", currentStep(context)?.changes_tests ?? []);
  const earlier = final.oldTests.filter(
    ({ test: { file } }) => !settled.includes(file) && !isNamed(file) && !workspace.userFiles.includes(file),
  );
  const passing = step.evidence.flatMap(({ stillPassing = [] }) => stillPassing);
  return [
    ...earlier,
    ...passing.map((each) => ({ ...each, step: stepNumber(context), tree: treesOf(workspace).base })),
  ];
}

/** A command that reads LoopCraft's variables may do something else at the end, so it is run again there. */
function passedCommands(context: LoopContext): string[] {
  const { checks = [], results = {} } = context.step.evidence.find((each) => each.results) ?? {};
  const green = checks.filter(({ name }) => results[name]?.green).map(({ command }) => command);
  const own = context.baseline.failingOnBase.length === 0 ? (currentStep(context)?.check ?? []) : [];
  return green.concat(own).filter((command) => !command.includes("LOOPCRAFT_"));
}

export function closeStep(context: LoopContext): Patch {
  const { step, baseline, workspace } = context;
  return {
    plan: withStep(context, ({ attempts, caveats }) => ({
      status: "done",
      attempts: attempts + Number(step.attemptOpen),
      commit: workspace.head,
      summary: step.summary,
      caveats: [...caveats, ...caveatsIn(step.evidence)],
      flags: flagsIn(step.evidence),
      evidence: linesIn(step.evidence),
      size: step.size,
      changedTests: union(...step.evidence.map(({ changedTests = [] }) => changedTests)),
    })),
    refusals: { inRow: 0 },
    baseline: {
      results: Object.assign({}, baseline.results, ...step.evidence.map(({ results }) => results)),
      checks: step.checks.length > 0 ? step.checks : baseline.checks,
      lastPass: step.judged && { tree: step.judged.tree, commands: passedCommands(context) },
    },
    final: { ...NOT_FINISHED, oldTests: oldTestsAfter(context) },
    workspace: { userFiles: [] },
    tester: { objection: currentStep(context)?.repairs ? agentSays(step.summary) : undefined },
    step: NO_WORK,
  };
}

/** The requirements have just been tried again, so the flags of an earlier try no longer hold. */
const withoutUnmet = <Flagged extends { flags?: Flag[] }>(flagged: Flagged): Flagged =>
  flagged.flags ? { ...flagged, flags: flagged.flags.filter(({ rule }) => rule !== UNMET) } : flagged;

/** An unmet requirement is shown with both sides: the test's, and the agent's. */
const withObjection = ({ tester }: LoopContext, flag: Flag): Flag =>
  flag.rule === UNMET && tester.objection ? { ...flag, message: `${flag.message}\n${tester.objection}` } : flag;

/** A doubt at the end flags the last step that was committed. */
export function conclude(context: LoopContext): Patch {
  const { plan, later } = context;
  const { evidence, judged } = context.step;
  const flags = flagsIn(evidence).map((flag) => withObjection(context, flag));
  const steps = plan.steps.map(withoutUnmet);
  const last = steps.findLast(({ status }) => status === "done") ?? steps.at(-1);
  // A fleet's loop concludes again if its push or its pull request has failed.
  const isNew = ({ rule, file, message }: Flag): boolean =>
    !last?.flags?.some((each) => each.rule === rule && each.file === file && each.message === message);
  const isAccepted = findingsIn(evidence, "caveat").some(({ source }) => source === ACCEPTED);
  const dirty = judged?.changed?.length
    ? [`The final checks ran with uncommitted changes: ${some(judged.changed)}. Commit them if you want them merged.`]
    : [];
  return {
    plan: {
      steps: steps.map((step) =>
        step === last ? { ...step, flags: [...(step.flags ?? []), ...flags.filter(isNew)] } : step,
      ),
    },
    final: {
      outcome: isAccepted ? "accepted" : "pass",
      caveats: [...caveatsIn(evidence), ...dirty],
      evidence: linesIn(evidence),
      mutants: evidence.find(({ mutants }) => mutants)?.mutants,
    },
    later: { verdicts: later.verdicts.map(withoutUnmet) },
    step: { evidence: [], judged: undefined },
  };
}

// A waived requirement has its own line in the report, so its flag becomes no caveat.
export const acceptFlags = (context: LoopContext): Patch => ({
  plan: {
    steps: context.plan.steps.map(withoutUnmet).map(withFlagsAccepted),
    signedOff: union(
      context.plan.signedOff,
      flagsOf(context).flatMap(({ key }) => key ?? []),
    ),
  },
  later: { verdicts: context.later.verdicts.map(withoutUnmet).map(withFlagsAccepted) },
});
