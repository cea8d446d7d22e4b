import { join } from "node:path";
import { FILES } from "../../base/files.ts";
import { without } from "../../base/lists.ts";
import { counted, lines, oneLine, some } from "../../base/text.ts";
import type { Check } from "../../checks/find.ts";
import type { Config } from "../../config/config.ts";
import type { WorkTreeFiles } from "../../git/snapshot.ts";
import type { TestFiles } from "../../verify/evidence.ts";
import { countTests, protectionsOf } from "../../verify/protections.ts";
import { describeStageFile } from "../../verify/stages/user.ts";
import type { Background } from "../../workspace/background.ts";
import type { Facts } from "../../workspace/record.ts";
import { type LoopContext, patched } from "../context.ts";
import { describeProposedRequirements, describeTesterCommand } from "../report/requirements.ts";
import { describeStep } from "../report/status.ts";
import { describeSpending } from "../spending.ts";
import { isFinished, type Plan, type Step } from "./steps.ts";

export interface Proposed {
  config: Config;
  checks: Check[];
  setup?: string;
  /** What is confined on this machine. */
  sandbox: string;
  steps: Step[];
  baseline: Plan["baseline"];
  context?: string;
}

/** The work tree, with the uncommitted paths of the agent and of the user. */
type Files = WorkTreeFiles &
  Record<"agents" | "users", string[]> & {
    prefix: string;
    background?: Background;
    dir: string;
    uncopied: Facts["uncopied"];
    testFiles: TestFiles;
  };

/** Shows a command in full. Each further line gets a prefix, so that it cannot imitate a line of the plan. */
const whole = (command: string): string => command.replace(/\r?\n/g, "\n      | ").replace(/[^\P{Cc}\n]/gu, " ");

export const describePlanned = (step: Step, index: number): string =>
  isFinished(step)
    ? describeStep(step, index)
    : lines(
        `${index + 1}. ${oneLine(step.title)}`,
        step.details && `   ${oneLine(step.details, 1000)}`,
        step.check && `   check: ${whole(step.check)}`,
        step.verifies && "   only verifies, so it does not have to change a file",
        step.changes_tests && `   may change the tests in: ${oneLine(step.changes_tests.join(", "), 20_000)}`,
      );

function describeUncopied({ paths, count }: Facts["uncopied"]): string {
  const more = count > paths.length ? ` and ${count - paths.length} more` : "";
  return `Not in git and with no safety copy, so lost if the agent overwrites them: ${oneLine(paths.join(", "), 2000)}${more}`;
}

function describeFiles(
  { step, workspace }: LoopContext,
  { prefix, branch, withheld, background, uncopied, ...changed }: Files,
): string {
  // Approving the plan makes these protected files the user's.
  const approved = changed.agents.filter((path) => path.slice(prefix.length) in workspace.protectedFiles);
  const agents = without(changed.agents, approved);
  const users = [...changed.users, ...without(approved, changed.users)];
  const left = [...withheld, ...workspace.checkOutput];
  return lines(
    `Commits go to ${branch ? `branch ${branch}` : "a detached HEAD, which is on no branch"}.`,
    users.length > 0 && `Committed first, as a backup: ${some(users, 20)}`,
    step.progress === "closed" &&
      agents.length > 0 &&
      `Changed by an agent, so judged with the next step unless you commit them first: ${some(agents, 20)}`,
    left.length > 0 && `Never committed: ${some(left)}`,
    !background && uncopied.count > 0 && describeUncopied(uncopied),
    background?.lacks ?? "Edits that you make while the loop runs count as the agent's, so pause it first.",
  );
}

/** No check runs before the first approval, so the number of tests is known only at a later one. */
function describeTests({ baseline }: LoopContext, { config }: Proposed, { testFiles }: Files): string[] {
  return [
    baseline.results
      ? `The checks run ${counted(countTests(baseline.results), "test")}.`
      : "The checks run once before the first step, and you are told how many tests ran.",
    ...protectionsOf(testFiles, config).map(({ message }) => message),
  ];
}

/** All that the user is asked to approve. */
export function describeProposal(context: LoopContext, proposed: Proposed, files: Files, changes: string[]): string {
  const { steps, checks, baseline, config, setup } = proposed;
  const commands = checks.map(({ command }) => whole(command)).join("; ");
  const approved = patched(context, { task: { config } });
  const requirements = describeProposedRequirements(approved);
  return lines(
    `LoopCraft has a plan of ${counted(steps.length, "step")}. It is in ${files.background ? join(files.dir, FILES.plan) : FILES.plan}, which you may edit.`,
    !checks.some(({ kind }) => kind === "test" || kind === "other") &&
      "! No check runs a test, so nothing can show that what works now still works.",
    changes.map((change) => `! ${change}`),
    " ",
    requirements && [requirements, " "],
    steps.map(describePlanned),
    " ",
    commands ? `Checks after every step: ${commands}` : "The project has no checks yet. Any that appear will be run.",
    describeTests(context, proposed, files),
    whole(describeTesterCommand(approved) ?? ""),
    config.review && `A model reviews each step against ${FILES.architecture}.`,
    context.task.stages.map((file) => whole(describeStageFile(file))),
    config.notify && `To notify you: ${whole(config.notify)}`,
    setup &&
      (files.background || config.experiments) &&
      `To set up ${files.background ? "the worktree and its copies" : "the copy that experiments run in"}: ${whole(setup)}`,
    `If the agent changes a test that the plan does not name, it is asked why. If a doubt remains, ${config.onDoubt === "flag" ? "the change is flagged for you" : "the loop pauses"}.`,
    `If any tests fail already, they ${baseline === "fix" ? "must pass by the last step" : "may go on failing"}.`,
    proposed.sandbox,
    typeof config.sandbox === "object" && `The sandbox also allows: ${oneLine(JSON.stringify(config.sandbox), 20_000)}`,
    describeFiles(context, files),
    describeSpending(approved),
  );
}
