import { hidesFailure, isSentence } from "../../base/command.ts";
import { Problem } from "../../base/problem.ts";
import { lines, oneLine } from "../../base/text.ts";
import { gatherChecks, onPath } from "../../checks/find.ts";
import type { Config } from "../../config/config.ts";
import { refusalOfMessage } from "../../git/hooks.ts";
import type { Repository } from "../../git/repository.ts";
import type { Plan, PlannedStep } from "./steps.ts";

// The mistakes in a plan that can be found before any work is done.

const MAX_STEPS = 1000;
const MAX_STEP_CHARACTERS = 200_000;
/** The time limit for trying titles. A commit linter takes about a second each, and the first few show the style. */
const TITLES_MS = 15_000;
const MAX_REPORTED = 5;

const tooMany = (count: number): string => `The plan has ${count} steps, and the limit is ${MAX_STEPS}. Split it.`;

export function refuseTooManySteps(file: string, count: number): void {
  if (count > MAX_STEPS) throw new Problem(`${file}: ${tooMany(count)}`);
}

/** Returns the reason if a plan cannot be run. */
export function flawOf({ steps }: Plan, projectHasChecks: boolean): string | undefined {
  if (steps.length === 0) return "The plan has no steps.";
  if (steps.length > MAX_STEPS) return tooMany(steps.length);
  const odd = steps.findIndex((step) => !step.title || JSON.stringify(step).length > MAX_STEP_CHARACTERS);
  if (odd >= 0) return `Step ${odd + 1} needs a title, and at most ${MAX_STEP_CHARACTERS} characters in all.`;
  if (projectHasChecks || steps.at(-1)?.check) return undefined;
  return 'Nothing checks the last step: the project has no checks yet, so give that step a "check" command.';
}

/** Returns the reason if a check's command would verify nothing. */
function flawOfCheck(command: string, dir: string): string | undefined {
  if (isSentence(command, (program) => onPath(program, dir)))
    return "is a sentence, and a check is run by the shell. Give a command, or move it to the details";
  const hider = hidesFailure(command);
  return hider && `passes even when its command fails, because of \`${hider}\`. Remove that part`;
}

export const badChecks = (steps: PlannedStep[], dir: string): string[] =>
  steps
    .flatMap(({ check }, index) => {
      const flaw = check && flawOfCheck(check, dir);
      return flaw ? `The check of step ${index + 1}, \`${oneLine(check)}\`, ${flaw}.` : [];
    })
    .slice(0, MAX_REPORTED);

/** Returns the reason if the agent's plan must be sent back. */
export async function flawOfDraft(plan: Plan, dir: string, config: Config): Promise<string | undefined> {
  const flaw = flawOf(plan, (await gatherChecks(dir, config)).length > 0);
  return flaw ?? (badChecks(plan.steps, dir).join(" ") || undefined);
}

/** Tries the titles on the user's commit-msg hook, and stops at the first title that the hook refuses. */
export async function badTitle(
  titles: string[],
  repository: Repository,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const refusal = await refusalOfMessage(repository, titles, TITLES_MS, signal);
  return (
    refusal &&
    lines(
      `A step's title is its commit's subject, and the commit-msg hook refuses "${oneLine(refusal.message)}". Change each title that the hook would refuse. The hook says:`,
      refusal.said,
    )
  );
}
