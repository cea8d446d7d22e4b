import { z } from "zod";
import { FILES } from "../../base/files.ts";
import { Problem } from "../../base/problem.ts";
import { oneLine, wholeLine } from "../../base/text.ts";
import { Finding } from "../../verify/evidence.ts";

export const PlannedStep = z.object({
  title: z.string(),
  details: z.string().optional(),
  check: z.string().optional(),
  changes_tests: z.array(z.string()).optional(),
  /** The step only verifies, so it does not have to change a file. */
  verifies: z.boolean().optional(),
});
export type PlannedStep = z.output<typeof PlannedStep>;

export const Plan = z.object({
  steps: z.array(PlannedStep),
  baseline: z.enum(["fix", "tolerate"]).default("fix"),
  /** The text of the plan's file besides the steps. */
  context: z.string().optional(),
});
export type Plan = z.output<typeof Plan>;

/** A parsed plan file. `finished` counts the tasks left out as done, and `dropped` those left out for another reason. */
export type ParsedPlan = Plan & { goal?: string; finished: number; dropped?: number };

/** A doubt that was committed, and waits for the user to accept it. */
export const Flag = Finding.pick({ file: true, line: true, message: true, old: true, new: true }).extend({
  rule: z.string(),
  /** A sign-off or an unmet requirement has a key, by which it is known to have been accepted. */
  key: z.string().optional(),
});
export type Flag = z.output<typeof Flag>;

/** The characters that are kept of what the agent says at the end of a turn. */
export const MAX_SUMMARY = 4000;

export const Size = z.object({ files: z.number(), added: z.number(), removed: z.number() });

export const Step = PlannedStep.extend({
  status: z.enum(["pending", "active", "done", "skipped"]),
  attempts: z.number(),
  commit: z.string().optional(),
  summary: z.string().optional(),
  costUsd: z.number().default(0),
  /** A line for each failed attempt. */
  verdicts: z.array(z.string()).default([]),
  /** Whatever was accepted or not verified. The report shows these first. */
  caveats: z.array(z.string()).default([]),
  flags: z.array(Flag).optional(),
  /** What the step's experiments showed, or why none ran. */
  evidence: z.array(z.string()).optional(),
  /** LoopCraft added the step, so it is not in the plan file. */
  added: z.boolean().optional(),
  /** The commit that the step merges. */
  merges: z.string().optional(),
  /** Commits of the branch that `merges` has only as a squash or a rebase. */
  mergeBases: z.array(z.string()).optional(),
  /** The step was asked for after the loop's end, by the user or on its pull request. */
  revises: z.boolean().optional(),
  /** If the agent changes nothing in it, or gives up, the step is taken out of the plan. */
  optional: z.boolean().optional(),
  /** The step is for requirements whose tests fail. */
  repairs: z.boolean().optional(),
  /** What the agent has guessed. */
  assumptions: z.array(z.string()).optional(),
  size: Size.optional(),
  /** The files in which the step changed existing tests. */
  changedTests: z.array(z.string()).optional(),
});
export type Step = z.output<typeof Step>;

export const isFinished = ({ status }: Pick<Step, "status">): boolean => status === "done" || status === "skipped";

export const pending = (step: PlannedStep & Partial<Step>): Step =>
  Step.parse({ ...step, status: "pending", attempts: 0 });

/** A hook may demand a type or a ticket's number before the subject. The plan's own titles show which. */
const PREFIX = /^([a-z]+(\([^)]*\))?(?=!?: )|\[?[A-Z][A-Z\d]+-\d+\]?(?=:? ))/;

/** The title of a step that LoopCraft adds. `subject` begins in lower case. */
export function titleLike(steps: Step[], subject: string): string {
  const [prefix] = PREFIX.exec(steps.findLast(({ added }) => !added)?.title ?? "") ?? [];
  return oneLine(prefix ? `${prefix}: ${subject}` : subject.charAt(0).toUpperCase() + subject.slice(1), 71);
}

const tidyText = (text = ""): string =>
  text
    .split(/\r\n?|[\n\u2028\u2029]/)
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();

/** Drops what is blank, so that a plan from the tool and the same plan from its file are equal. */
export const tidy = ({ steps, baseline, context }: Plan): Plan => ({
  baseline,
  steps: steps.map(({ title, details, check, changes_tests, verifies }) => {
    const tests = changes_tests
      ?.flatMap((files) => tidyText(files).split("\n"))
      .map((file) => file.trim())
      .filter(Boolean);
    return {
      title: title.trim().replaceAll("\u00a0", " "),
      ...(details?.trim() && { details: tidyText(details) }),
      ...(check?.trim() && { check: check.trim() }),
      ...(tests?.length && { changes_tests: tests }),
      ...(verifies && { verifies }),
    };
  }),
  ...(context?.trim() && { context: tidyText(context).replace(/\n{3,}/g, "\n\n") }),
});

/** The loop's steps after a new plan. Finished steps stay unchanged, and the plan supplies the rest. */
export function mergeSteps(steps: Step[], plan: Plan): Step[] {
  const finished = steps.filter(isFinished);
  const unseen = finished.map(({ title }) => title);
  const rest = plan.steps.filter(({ title }) => !(unseen.includes(title) && unseen.splice(unseen.indexOf(title), 1)));
  const active = steps.find(({ status }) => status === "active");
  const added = steps.filter((step) => step.added && !isFinished(step));
  if (active?.added) return [...finished, ...added, ...rest.map(pending)];
  if (active && rest.length === 0)
    throw new Problem(`${FILES.plan} has lost the current step. Put it back, and skip the step if you do not want it.`);
  const fresh = rest.map((step, index): Step => {
    const { title: _, details, check, changes_tests, verifies, ...progress } = (index === 0 && active) || pending(step);
    return { ...progress, ...step };
  });
  return [...finished, ...fresh, ...added];
}

/** The agent's words are always marked as such, since nothing has checked them. */
export const agentSays = (summary = ""): string => summary && `The agent says: ${wholeLine(summary)}`;
