import { z } from "zod";
import { Plan } from "../loop/plan/steps.ts";
import { Carried } from "../loop/store/carried.ts";

// The context is stored, and must open in every later release: give a new field a default, and change no old one.

const count = z.number().default(0);

const Next = z.object({
  command: z.string(),
  args: z.string().optional(),
  loop: z.string().optional(),
  purpose: z.string(),
});

export const TicketContext = z.object({
  name: z.string(),
  goal: z.string(),
  plan: Plan.optional(),
  checks: z.record(z.string(), z.string()).optional(),
  after: z.array(z.string()).default([]),
  /** Of a fleet's loop. */
  carried: Carried.optional(),
  createdAt: z.number(),
  base: z.string(),
  branch: z.string(),
  /** The project's folder in the user's checkout; the top of the worktree, and the project's folder in it. */
  checkout: z.string(),
  root: z.string(),
  dir: z.string(),
  /** The base's tip when the branch was made, and the branch's first commit, which also has the work that it comes after. */
  start: z.object({ base: z.string(), commit: z.string() }).optional(),
  setUpAt: z.number().optional(),
  /** The two commits that are being merged; then their merge, or what is wrong with it. */
  merge: z.object({ onto: z.string(), tip: z.string(), commit: z.string().optional() }).optional(),
  /** The commit of the base that has its work. */
  landed: z.string().optional(),
  /** Of the command that was given last. */
  wantsLanding: z.boolean().default(false),
  repairs: count,
  reruns: count,
  tries: count,
  /** Why that command did not get through. An error is a fault, where the rest waits for a decision. */
  obstacle: z
    .object({
      message: z.string(),
      next: z.array(Next).optional(),
      isError: z.boolean(),
      wasNotReady: z.boolean().optional(),
    })
    .optional(),
  /** Where things were kept. */
  notes: z.array(z.string()).default([]),
});
export type TicketContext = z.output<typeof TicketContext>;

/** A ticket as it is stored: the state of its chart that it was last in, and its context. */
export interface Ticket extends TicketContext {
  state: string;
}

export const isOver = ({ state }: Ticket): boolean => state === "landed" || state === "dropped";
