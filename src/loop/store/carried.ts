import { z } from "zod";
import { Override, Spent } from "../../session/budget.ts";
import { OldTest } from "../../verify/evidence.ts";
import { SpecFile } from "../../verify/requirements/spec.ts";
import { Offer, Tester, Work } from "../context.ts";
import { Plan, Step } from "../plan/steps.ts";

// A fleet's loop can continue on another machine. Its commits travel by git, and the rest of its state travels in this
// form. The form is stored: give a new field a default, and change no old one.

const strings = z.array(z.string()).default([]);

export const Progress = z.object({
  id: z.string().regex(/^[\w-]+$/),
  plan: Plan.extend({ steps: z.array(Step), approved: z.boolean(), signedOff: strings, assumptions: strings }),
  tester: Tester.prefault({}),
  /** The tester's files, while they travel. */
  heldBack: z.array(SpecFile).optional(),
  /** The text of ARCHITECTURE.md, if that file is not committed. */
  architecture: z.string().optional(),
  spent: Spent,
  oldTests: z.array(OldTest.extend({ step: z.number(), tree: z.string() })),
  refusals: z.array(z.string()),
  notes: z.array(z.string()),
});
export type Progress = z.output<typeof Progress>;

/** Where the loop was in a step that it has not committed, and what an approval of its pause accepts. */
export const Unfinished = z.object({ work: Work, offer: Offer.optional() });
export type Unfinished = z.output<typeof Unfinished>;

/** The loops of one run share their hints and their budget. */
export const SharedByRun = z.object({ hints: z.array(z.string()), limits: Override.optional(), others: Spent });
export type SharedByRun = z.output<typeof SharedByRun>;

/** What a fleet's loop starts with. */
export const Carried = SharedByRun.extend({
  progress: Progress.optional(),
  /** The tip of the branch, the commit before the first step, and that commit's tree. */
  pushed: z.object({ tip: z.string(), start: z.string(), origin: z.string() }).optional(),
  /** `tree` has the agent's uncommitted files. There is an `offer` only if the user has approved it. */
  unfinished: Unfinished.extend({ tree: z.string() }).optional(),
});
export type Carried = z.output<typeof Carried>;
