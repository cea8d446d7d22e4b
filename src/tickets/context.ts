import { z } from "zod";
import type { Message } from "../base/message.ts";
import { Plan } from "../loop/plan/steps.ts";
import { Carried } from "../loop/store/carried.ts";

// The context is stored, and must open in every later release: give a new field a default, and change no old one.

const count = z.number().default(0);
const strings = z.array(z.string()).default([]);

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
  /** For a fleet's loop: its progress on an earlier worker. */
  carried: Carried.optional(),
  createdAt: z.number(),
  /** The branch that the ticket lands on, and the ticket's own branch. */
  base: z.string(),
  branch: z.string(),
  /** The project's folder in the user's checkout; the top of the worktree, and the project's folder in it. */
  checkout: z.string(),
  root: z.string(),
  dir: z.string(),
  /** The base's tip when the branch was made, and the branch's first commit, which has the parents' work too. */
  start: z.object({ base: z.string(), commit: z.string() }).optional(),
  setUpAt: z.number().optional(),
  /** The branch as it was last looked at: its tip, the base's tip, and the others' work that it is built on. */
  surveyed: z.object({ tip: z.string(), onto: z.string(), foundation: z.string() }).optional(),
  /** The two commits that are being merged. Then their merge, or the ids of the failures that the base has. */
  merge: z
    .object({
      onto: z.string(),
      tip: z.string(),
      commit: z.string().optional(),
      failingOnBase: z.array(z.string()).optional(),
    })
    .optional(),
  /** The last tree that has passed the gate in the copy, a hash of the settings that it passed with, and its caveats. */
  passed: z.object({ tree: z.string(), settings: z.string(), caveats: strings }).optional(),
  /** The commit of the base that has the ticket's work. */
  landed: z.string().optional(),
  /** The last commit that the branch is known to have shared with a remote. */
  pushed: z.object({ remote: z.string(), commit: z.string() }).optional(),
  pullRequest: z.object({ url: z.string() }).optional(),
  /** What the last command was to end in, and its options. */
  wants: z.enum(["run", "land", "pr", "drop"]).default("run"),
  includeBase: z.boolean().default(false),
  repairs: count,
  tries: count,
  restarts: count,
  /** Why that command did not get through. Unless it is an error, the ticket waits for the user. */
  obstacle: z
    .object({
      message: z.string(),
      next: z.array(Next).optional(),
      isError: z.boolean(),
      /** The message is about the loop's state, and is out of date once the loop has moved on. */
      wasNotReady: z.boolean().optional(),
      wasInterrupted: z.boolean().optional(),
    })
    .optional(),
  /** What else the user should know about that command. */
  remarks: strings,
  /** Where work was kept. */
  notes: strings,
});
export type TicketContext = z.output<typeof TicketContext>;

/** A ticket as it is stored: the state of its chart that it was last in, and its context. */
export interface Ticket extends TicketContext {
  state: string;
}

export const isOver = ({ state }: Ticket): boolean => state === "landed" || state === "dropped";

/** What an actor of the ticket's chart returns. `why` tells the user what is in the way. */
export interface TicketResult<Name extends string = string> {
  outcome: Name;
  patch?: Partial<TicketContext>;
  why?: Message | string;
  wasNotReady?: boolean;
}

/** The value that an earlier state of the chart has stored. */
export function stored<Key extends "surveyed" | "merge">(
  ticket: TicketContext,
  key: Key,
): NonNullable<TicketContext[Key]> {
  const value = ticket[key];
  if (!value) throw new Error(`the ticket has no "${key}" yet`);
  return value;
}
