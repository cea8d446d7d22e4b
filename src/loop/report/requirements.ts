import { counted, lines, oneLine } from "../../base/text.ts";
import { isSandboxOn } from "../../sandbox/switch.ts";
import type { LoopContext } from "../context.ts";
import {
  type Assumption,
  assumptionsOf,
  describeCount,
  requirementsOf,
  type Standing,
} from "../requirements/requirements.ts";

// The requirements and the assumptions, as text. They lead the approval and the report.

/** `loopcraft status --json` has all of them. */
const MAX_SHOWN = 100;

const shown = <T>(all: T[], describe: (each: T) => string): string[] => [
  ...all.slice(0, MAX_SHOWN).map(describe),
  ...(all.length > MAX_SHOWN ? [`… and ${all.length - MAX_SHOWN} more.`] : []),
];

/** What the reader needs beside a requirement that is not met. */
export function notesOn({ status, text, quote, why, results, isAdded }: Standing): string[] {
  if (status === "met" || status === "pending") return [];
  const failed = results.filter(({ failure }) => failure !== undefined);
  return [
    quote && quote !== text ? `The goal says: "${oneLine(quote, 400)}"` : "",
    isAdded ? "The goal lists this criterion, and the tester wrote no test for it." : oneLine(why ?? "", 400),
    failed.length > 0 ? `Failing: ${oneLine(failed.map(({ title }) => title).join("; "), 400)}` : "",
  ].filter(Boolean);
}

export const describeAssumption = ({ by, text }: Assumption): string => `${oneLine(text, 1000)} (${by})`;

function describeAssumptions(assumptions: Assumption[]): string {
  return lines(
    assumptions.length > 0 && "Assumptions, in the models' own words:",
    shown(assumptions, (each) => `- ${describeAssumption(each)}`),
  );
}

const WIDTH = "unverified".length;

export function describeRequirements(requirements: Standing[], assumptions: Assumption[]): string {
  const describe = (each: Standing): string =>
    lines(
      `  ${each.status.padEnd(WIDTH)}  ${oneLine(each.text, 1000)}`,
      notesOn(each).map((note) => `${" ".repeat(WIDTH + 4)}${note}`),
    );
  return lines(
    requirements.length > 0 && `Requirements: ${describeCount(requirements)}`,
    shown(requirements, describe),
    describeAssumptions(assumptions),
  );
}

/** Says so if the work is not tested against the goal, or if the tester was cut short. */
export function describeTester(context: LoopContext): string | undefined {
  const { task, tester } = context;
  if (!task.config.acceptance || (!tester.isWritten && !tester.why)) return undefined;
  if (tester.spec.tests) return tester.why && `${tester.why} The tests that it had submitted before stand.`;
  return `No test checks the work against the goal. ${tester.why ?? "The tester found nothing that it could test."}`;
}

function describeProposed({ text, quote, tests, keeps, isAdded }: Standing): string {
  const facts = [
    keeps && "must not change",
    isAdded && "the goal's own criterion",
    !quote && !keeps && "not in the goal's words",
    tests.length > 0 ? counted(tests.length, "test") : "no test",
  ];
  return `- ${oneLine(text, 1000)} (${facts.filter(Boolean).join(", ")})`;
}

/** The requirements and the assumptions, as the user sees them before approving the plan. */
export const describeProposedRequirements = (context: LoopContext): string =>
  lines(
    requirementsOf(context).length > 0 && "Requirements, to be tested after the last step:",
    shown(requirementsOf(context), describeProposed),
    describeTester(context),
    describeAssumptions(assumptionsOf(context)),
  );

/** The tester's command, if it is to run. */
export function describeTesterCommand({ task: { config }, tester }: LoopContext): string | undefined {
  if (!config.acceptance || !tester.spec.tests) return undefined;
  const unconfined = isSandboxOn(config.sandbox) ? "" : ", with no sandbox";
  return `LoopCraft will run the tester's tests in a copy of the project${unconfined}: ${tester.spec.tests.command}`;
}
