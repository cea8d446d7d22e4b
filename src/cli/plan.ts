import { counted, lines } from "../base/text.ts";
import { findRepository } from "../git/repository.ts";
import { badChecks, badTitle, flawOf } from "../loop/plan/flaws.ts";
import { describePlanned } from "../loop/plan/proposal.ts";
import { isOwnPlan, LEFT_OUT, readPlan } from "../loop/plan/read/file.ts";
import { isFinished, type ParsedPlan, pending } from "../loop/plan/steps.ts";
import { readLoop } from "../loop/store/read.ts";
import type { Options } from "./options.ts";
import { forTerminal } from "./output.ts";

/** A plan file as a loop in `dir` would read it. */
export async function readingOf(file: string, dir: string): Promise<ParsedPlan> {
  const steps = isOwnPlan(file) ? ((await readLoop(dir))?.context.plan.steps ?? []) : [];
  const finished = steps.filter(isFinished).map(({ title }) => title);
  return readPlan(file, finished);
}

export async function warningsOfPlan(plan: ParsedPlan, dir: string): Promise<string[]> {
  const repository = await findRepository(dir);
  const titles = plan.steps.map(({ title }) => title);
  const refused = repository && (await badTitle(titles, repository));
  return [titles[0] && flawOf(plan, true), ...badChecks(plan.steps, dir), refused].flatMap((each) => each || []);
}

export function countsOf({ steps, finished, dropped = 0 }: ParsedPlan): string {
  const left = [finished > 0 && `${finished} finished`, dropped > 0 && `${dropped} ${LEFT_OUT}`].filter(Boolean);
  return `${counted(steps.length, "step")}${left.length > 0 ? ` (left out: ${left.join(", ")})` : ""}`;
}

function describeContext(context: string): string {
  const headings = [...context.matchAll(/^#{1,3} +(.+)/gm)].map(([, title]) => title);
  return `The rest of the file is the agent's context: ${counted(context.split("\n").length, "line")}${headings.length > 0 ? `, under ${headings.slice(0, 30).join("; ")}` : ""}`;
}

/** Shows how a plan file is read. */
export async function plan(file: string, { dir, json }: Options): Promise<void> {
  const reading = await readingOf(file, dir);
  const { goal, baseline, steps, finished, context } = reading;
  if (json) return console.log(JSON.stringify({ goal, baseline, steps, finished }));
  const shown = lines(
    goal && `Goal: ${goal.replace(/^# (.*)\n\n/, "$1. ")}`,
    `${countsOf(reading)}.`,
    " ",
    steps.map((step, index) => describePlanned(pending(step), index)),
    " ",
    context && describeContext(context),
    `If any tests fail already, they ${baseline === "fix" ? "must pass by the last step" : "may go on failing"}.`,
    (await warningsOfPlan(reading, dir)).map((warning) => `! ${warning}`),
  );
  console.log(forTerminal(shown));
}
