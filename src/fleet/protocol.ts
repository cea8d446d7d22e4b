import type { Flag, Plan } from "../loop/plan/steps.ts";
import type { Progress } from "../loop/store/carried.ts";
import type { Override, Spent } from "../session/budget.ts";

// What the commands, the workflows and the workers tell each other. All of it is in Temporal's history, and must be
// understood by every later release: make a new field optional, and change no old one. The workflows import this file,
// so it imports only types.

export const TASK_QUEUE = "loopcraft";

export const runId = (name: string): string => `loopcraft/${name}`;
export const repositoryId = (name: string, index: number): string => `${runId(name)}/${index + 1}`;

/** The same for each repository. */
export interface Order {
  goal: string;
  plan?: Plan;
  checks?: Record<string, string>;
  model?: string;
  yes: boolean;
  pr: boolean;
}

/** How long a run's workflows and workers wait, in milliseconds. */
export interface Timing {
  /** Between two heartbeats. */
  heartbeatMs: number;
  /** A worker that has been silent for this long is lost. */
  heartbeatTimeoutMs: number;
  /** Before a failed activity is tried again. Each further wait is twice as long. */
  retryMs: number;
  /** Before each further try of a push. To give up a push gives up the step. */
  pushMs: number[];
}

const TIMING: Timing = { heartbeatMs: 1000, heartbeatTimeoutMs: 20_000, retryMs: 1000, pushMs: [1000, 4000, 10_000] };

export const timingOf = ({ timing }: Pick<Job, "timing">): Timing => ({ ...TIMING, ...timing });

/** A run's input, and all that it carries into its next history. A repository is known by its place in the list. */
export interface Run {
  name: string;
  order: Order;
  repositories: string[];
  limits?: Override;
  timing?: Partial<Timing>;
  /** How many may start. */
  allowed: number;
  started: number;
  /** Those that have started and not ended, and whether each has or wants a worker. */
  open: Record<number, "active" | "waits">;
  stopped: number[];
  isStopped: boolean;
  /** By repository, its actions and its cost. */
  spent: Record<number, [actions: number, costUsd: number]>;
  hints: { index?: number; text: string }[];
}

/** A run's memo, which can be read with no worker. */
export interface RunMemo extends Pick<Run, "started" | "stopped" | "isStopped"> {
  /** Why no more are started. */
  held: "trial" | "budget" | "";
  /** The characters of all its hints. */
  hinted: number;
}

/** What holds for one repository now. */
export interface Briefing extends Pick<Run, "limits" | "isStopped"> {
  hints: string[];
  others: Spent;
}

/** From the user to a run. */
export type RunCommand =
  | { type: "release" }
  | { type: "limits"; limits: Override }
  | { type: "hint"; index?: number; text: string }
  | { type: "stop"; index?: number };

/** From a repository to its run. */
export interface News {
  index: number;
  is?: "active" | "waits" | "ended" | "stopped";
  spent?: Pick<Spent, "actions" | "costUsd">;
}

/** From the user to a repository. It is for the wait of this number, and no later one. */
export interface Answer {
  type: "approve" | "hint" | "stop";
  waits: number;
}

/** Where a repository is. It is that workflow's memo, and part of its activity's heartbeat. */
export interface Standing {
  /** A loop's phase, or `queued`, `setting_up` or `failed`. `done` is also pushed. */
  phase: string;
  /** A pause's. */
  code?: string;
  /** Why it waits, or the plan that is to be approved. */
  message?: string;
  steps: { pushed: number; skipped: number; all: number };
  flags: (Pick<Flag, "rule" | "file" | "line" | "message" | "old" | "new"> & { step: number })[];
  caveats: string[];
  spent: Pick<Spent, "actions" | "costUsd">;
  pullRequest?: string;
}

/** All that another worker needs, beside the branch. */
export interface Kept {
  standing: Standing;
  progress?: Progress;
  /** What an approval of its pause would accept. */
  offer?: string[];
}

/** A repository's input, and its activity's. */
export interface Job {
  name: string;
  index: number;
  url: string;
  timing?: Partial<Timing>;
  kept: Kept;
  /** How often it has waited for the user. */
  waits: number;
  /** What the user said to the last wait, which was at this phase. */
  answer?: { type: "approve" | "hint"; phase: string; offer?: string[] };
}

export interface Activities {
  /** Runs the loop until it waits or ends. If it is cut off, its phase is `queued`. */
  advance(job: Job): Promise<Kept>;
}

export const QUEUED: Standing = {
  phase: "queued",
  steps: { pushed: 0, skipped: 0, all: 0 },
  flags: [],
  caveats: [],
  spent: { actions: 0, costUsd: 0 },
};

export const isSpent = (spent: Standing["spent"], { maxActions, maxCostUsd }: Override = {}): boolean =>
  spent.actions >= (maxActions ?? Number.POSITIVE_INFINITY) ||
  spent.costUsd >= (maxCostUsd ?? Number.POSITIVE_INFINITY);

export const needsUser = ({ phase, flags }: Pick<Standing, "phase" | "flags">): boolean =>
  ["awaiting_approval", "paused", "failed"].includes(phase) || (phase === "done" && flags.length > 0);

/** The same at another phase, with no reason but the one that is given. */
export const at = (kept: Kept, phase: string, more: Partial<Standing> = {}): Kept => ({
  ...kept,
  standing: { ...kept.standing, phase, code: undefined, message: undefined, ...more },
});
