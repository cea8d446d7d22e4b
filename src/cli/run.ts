import { basename } from "node:path";
import { readStandardInput, readTyped } from "../base/files.ts";
import { Problem } from "../base/problem.ts";
import { readConfig } from "../config/config.ts";
import { withTitle } from "../loop/goal.ts";
import { readPlanFile } from "../loop/plan/read/file.ts";
import type { ParsedPlan } from "../loop/plan/steps.ts";
import { createTicket, type NewTicket, requireCheckout } from "../tickets/create.ts";
import { give } from "./give.ts";
import { checksOf, type Options } from "./options.ts";
import { countsOf } from "./plan.ts";
import { say } from "./terminal.ts";
import { requireUser } from "./user.ts";

type RunOptions = Options & Pick<NewTicket, "name" | "branch" | "base"> & { worktree?: boolean };

/** Keeps only the title of an issue's frontmatter. The other keys, such as labels, are not part of the goal. */
function withoutFrontmatter(text: string): string {
  const [head = "", yaml = ""] = /^\s*---[ \t]*\n(?=[\w-]+:)([\s\S]*?)\n---[ \t]*(?:\n|$)/.exec(text) ?? [];
  const title = /^title: *["']?(.+?)["']? *$/im.exec(yaml)?.[1];
  return withTitle(text.slice(head.length).trim(), title);
}

function fromText(name: string, text: string | undefined): string {
  if (text === undefined) throw new Problem(`There is no goal file at ${name}.`);
  const goal = withoutFrontmatter(text);
  if (!goal) throw new Problem(`${name} is empty. Write the goal there.`);
  return goal;
}

async function runInWorktree(order: Pick<NewTicket, "goal" | "plan" | "checks">, options: RunOptions): Promise<void> {
  const { name, branch, base } = options;
  await requireUser(options.dir);
  const checkout = await requireCheckout(options.dir);
  readConfig(checkout.dir);
  const ticket = await createTicket(checkout, { ...order, name, branch, base });
  if (!options.json)
    say(`The loop ${ticket.name} works on the branch ${ticket.branch}, from ${ticket.base}, in ${ticket.dir}`);
  return give({ type: "resume" }, { ...options, dir: checkout.dir, loop: ticket.name });
}

/** Starts a loop, in this folder or in the background. */
export async function run(words: string[], options: RunOptions): Promise<void> {
  const plan = options.plan === undefined ? undefined : readPlanFile(options.plan);
  const order = { goal: await goalOf(words, options, plan), plan, checks: checksOf(options) };
  if (plan && (plan.finished || plan.dropped) && !options.json) say(`${options.plan} has ${countsOf(plan)}.`);
  return options.worktree
    ? runInWorktree(order, options)
    : give({ type: "start", ...order, isUnattended: true }, options);
}

/** The goal of `run`: its words, a file, standard input, or else the plan's. */
export async function goalOf(words: string[], { goalFile, plan }: Options, reading?: ParsedPlan): Promise<string> {
  const typed = words.join(" ");
  if (typed && goalFile) throw new Problem("Give the goal in words or with --goal-file, not both.");
  if (typed === "-" || goalFile === "-") return fromText("Standard input", await readStandardInput());
  if (goalFile) return fromText(goalFile, readTyped(goalFile));
  if (typed.trim()) return typed;
  if (plan) return reading?.goal ?? `Carry out the plan of ${basename(plan)}`;
  throw new Problem(
    'Give a goal: loopcraft run "<goal>", or --goal-file FILE, or - for standard input, or --plan FILE.',
  );
}
