import { existsSync } from "node:fs";
import { z } from "zod";
import type { Message } from "../base/message.ts";
import { LANDING_METHODS } from "../config/config.ts";
import { PULL_REQUEST_STATES, type PullRequestStatus } from "../forge/forge.ts";
import { Extension } from "../loop/events.ts";
import { Plan } from "../loop/plan/steps.ts";
import { Carried } from "../loop/store/carried.ts";
import { Results } from "../verify/evidence.ts";

// The context is stored, and must open in every later release: give a new field a default, and change no old one.

const count = z.number().default(0);
const strings = z.array(z.string()).default([]);

const Next = z.object({
  command: z.string(),
  args: z.string().optional(),
  loop: z.string().optional(),
  purpose: z.string(),
});

/** A branch that is to be merged into the ticket's, and its tip. */
const Source = z.object({ name: z.string(), commit: z.string() });
export type Source = z.output<typeof Source>;

const PullRequest = z.object({
  url: z.string(),
  /** `state` and `failedChecks` are as the forge last reported them. */
  state: z.enum(PULL_REQUEST_STATES).default("open"),
  failedChecks: count,
  /** The branch that it was last aimed at, and a hash of all that it was last given. */
  target: z.string().optional(),
  shows: z.string().optional(),
  /** The status's `activity` at the last reading of the feedback that found nothing new. */
  read: z.string().optional(),
  /** For each round that `watch` has begun for CI, the id of one failure. It counts once the loop has handled that. */
  ciRounds: strings,
});

export const TicketContext = z.object({
  name: z.string(),
  goal: z.string(),
  plan: Plan.optional(),
  checks: z.record(z.string(), z.string()).optional(),
  after: z.array(z.string()).default([]),
  /** The issue that the ticket was made from. */
  issue: z.object({ number: z.number(), url: z.string(), isByWriter: z.boolean() }).optional(),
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
  surveyed: z
    .object({
      tip: z.string(),
      onto: z.string(),
      foundation: z.string(),
      /** The commits of parents that the base has only as a squash or a rebase. A merge with the base starts from them. */
      mergeBases: strings,
      /** What is to be merged into the branch next. */
      behind: Source.optional(),
    })
    .optional(),
  /** All that this command is to merge into the branch. It is chosen once, since a busy base never stands still. */
  sources: z.array(Source).optional(),
  /** The last commits of others that were merged into the branch with no repair. */
  takenIn: strings,
  /** The two commits that are being merged. Then their merge, and the ids of the failures that the base has. */
  merge: z
    .object({
      onto: z.string(),
      /** The branch that `onto` is the tip of. */
      name: z.string().optional(),
      tip: z.string(),
      commit: z.string().optional(),
      failingOnBase: z.array(z.string()).optional(),
    })
    .optional(),
  /** The last tree that has passed the gate in the copy, a hash of the settings that it passed with, and its caveats. */
  passed: z
    .object({ tree: z.string(), settings: z.string(), caveats: strings, results: Results.optional() })
    .optional(),
  /** The commit of the base that has the ticket's work. */
  landed: z.string().optional(),
  /** The remote on whose base it landed, unless it landed on the user's own. */
  landedOn: z.string().optional(),
  /** For each commit that was squashed or rebased, the commit of the base that has its work. */
  landedAs: z.record(z.string(), z.string()).default({}),
  /** The last commit that the branch is known to have shared with a remote. */
  pushed: z.object({ remote: z.string(), commit: z.string() }).optional(),
  pullRequest: PullRequest.optional(),
  /** What the forge has said of the pull request during this command. Absent if it could not say. */
  status: z.custom<PullRequestStatus>().optional(),
  /** The aim of the last command, and that command's options. */
  wants: z.enum(["run", "land", "pr", "drop", "sync", "revise", "watch"]).default("run"),
  includeBase: z.boolean().default(false),
  method: z.enum(LANDING_METHODS).optional(),
  /** The command is not about this ticket by name, so it opens no pull request in the place of a closed one. */
  keepsClosed: z.boolean().default(false),
  fromPr: z.boolean().default(false),
  revision: Extension.optional(),
  repairs: count,
  revisions: count,
  tries: count,
  restarts: count,
  /** Why the last command did not succeed. Unless it is an error, the ticket waits for the user. */
  obstacle: z
    .object({
      message: z.string(),
      next: z.array(Next).optional(),
      isError: z.boolean(),
      /** The message is about the state of the loop or of a parent, and is out of date once that has moved on. */
      wasNotReady: z.boolean().optional(),
      wasInterrupted: z.boolean().optional(),
    })
    .optional(),
  /** What else the user should know about the last command. */
  remarks: strings,
  /** Where work was kept. */
  notes: strings,
});
export type TicketContext = z.output<typeof TicketContext>;

/** A ticket as it is stored: the state of its chart that it was last in, and its context. */
export interface Ticket extends TicketContext {
  state: string;
  /** If a new ticket has taken its name, that name. */
  tryOf?: string;
}

export const isOver = ({ state }: Ticket): boolean => state === "landed" || state === "dropped";

export const hasLostWorktree = ({ setUpAt, dir }: TicketContext): boolean => setUpAt !== undefined && !existsSync(dir);

/** A queue may revise a ticket on the way to its landing. */
export const isLanding = ({ wants, revision }: TicketContext): boolean => wants === "land" && !revision;

export function withStatus({ branch, pullRequest }: TicketContext, status?: PullRequestStatus): Partial<TicketContext> {
  // If the remote is now another repository, the same number is another pull request.
  if (!pullRequest || !status || (status.branch ?? branch) !== branch) return { status: undefined };
  return { status, pullRequest: { ...pullRequest, state: status.state, failedChecks: status.failedChecks } };
}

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
