import type { Flag, Plan } from "../loop/plan/steps.ts";
import type { Progress } from "../loop/store/carried.ts";
import type { Override, Spent } from "../session/budget.ts";

// The data that the commands, the workflows and the workers exchange. Temporal's history keeps all of it, so every
// later release must be able to read it: make a new field optional, and never change an old field. The workflows import
// this file, so it imports only types.

export const TASK_QUEUE = "loopcraft";

export const runId = (name: string): string => `loopcraft/${name}`;
export const repositoryId = (name: string, index: number): string => `${runId(name)}/${index + 1}`;

/** The task, which is the same for every repository. */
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
  /** The time between two heartbeats. */
  heartbeatMs: number;
  /** A worker that has been silent for this long is lost. */
  heartbeatTimeoutMs: number;
  /** The wait before a failed activity is retried. Each further wait is twice as long. */
  retryMs: number;
  /** The waits before each retry of a push. If the last retry fails, the step's work is lost. */
  pushMs: number[];
}

const TIMING: Timing = { heartbeatMs: 1000, heartbeatTimeoutMs: 20_000, retryMs: 1000, pushMs: [1000, 4000, 10_000] };

export const timingOf = ({ timing }: Pick<Job, "timing">): Timing => ({ ...TIMING, ...timing });

/** A run's input, which is also its state across `continueAsNew`. Repositories are identified by their index. */
export interface FleetRun {
  name: string;
  order: Order;
  repositories: string[];
  limits?: Override;
  timing?: Partial<Timing>;
  /** How many repositories may start. */
  allowed: number;
  started: number;
  /** The repositories that have started and not ended. `active` needs a worker, and `waits` needs the user. */
  open: Record<number, "active" | "waits">;
  stopped: number[];
  isStopped: boolean;
  /** The actions and the cost of each repository. */
  spent: Record<number, [actions: number, costUsd: number]>;
  hints: { index?: number; text: string }[];
}

/** A run's memo, which can be read with no worker. */
export interface RunMemo extends Pick<FleetRun, "started" | "stopped" | "isStopped"> {
  /** Why no more repositories are being started. */
  held: "trial" | "budget" | "";
  /** The total length of the run's hints. */
  hinted: number;
}

/** The run's current limits, hints and spending, as they apply to one repository. */
export interface RunUpdate extends Pick<FleetRun, "limits" | "isStopped"> {
  hints: string[];
  others: Spent;
}

/** A signal from the user to a run. */
export type RunCommand =
  | { type: "release" }
  | { type: "limits"; limits: Override }
  | { type: "hint"; index?: number; text: string }
  | { type: "stop"; index?: number };

/** A signal from a repository to its run. */
export interface News {
  index: number;
  is?: "active" | "waits" | "ended" | "stopped";
  spent?: Pick<Spent, "actions" | "costUsd">;
}

/** A signal from the user to a repository. It is ignored unless `waits` matches the repository's current count. */
export interface Answer {
  type: "approve" | "hint" | "stop";
  waits: number;
}

/** A repository's status. It is stored in the workflow's memo, and in the activity's heartbeat. */
export interface RepositoryStatus {
  /** A loop's phase, or `queued`, `setting_up` or `failed`. `done` means that the work is pushed too. */
  phase: string;
  /** The reason code of a pause. */
  code?: string;
  /** Why the repository waits, or the plan that needs approval. */
  message?: string;
  steps: { pushed: number; skipped: number; all: number };
  flags: (Pick<Flag, "rule" | "file" | "line" | "message" | "old" | "new"> & { step: number })[];
  caveats: string[];
  spent: Pick<Spent, "actions" | "costUsd">;
  pullRequest?: string;
}

/** Everything that another worker needs to take over, besides the pushed branch. */
export interface Checkpoint {
  standing: RepositoryStatus;
  progress?: Progress;
  /** What the user would accept by approving the current pause. */
  offer?: string[];
}

/** The input of a repository's workflow, and of its activity. */
export interface Job {
  name: string;
  index: number;
  url: string;
  timing?: Partial<Timing>;
  kept: Checkpoint;
  /** How many times the repository has waited for the user. */
  waits: number;
  /** The user's answer to the last wait, and the phase that the repository was in then. */
  answer?: { type: "approve" | "hint"; phase: string; offer?: string[] };
}

export interface Activities {
  /** Runs the loop until it waits or ends. If the activity is interrupted, the phase that it returns is `queued`. */
  advance(job: Job): Promise<Checkpoint>;
}

export const QUEUED: RepositoryStatus = {
  phase: "queued",
  steps: { pushed: 0, skipped: 0, all: 0 },
  flags: [],
  caveats: [],
  spent: { actions: 0, costUsd: 0 },
};

export const isSpent = (spent: RepositoryStatus["spent"], { maxActions, maxCostUsd }: Override = {}): boolean =>
  spent.actions >= (maxActions ?? Number.POSITIVE_INFINITY) ||
  spent.costUsd >= (maxCostUsd ?? Number.POSITIVE_INFINITY);

export const needsUser = ({ phase, flags }: Pick<RepositoryStatus, "phase" | "flags">): boolean =>
  ["awaiting_approval", "paused", "failed"].includes(phase) || (phase === "done" && flags.length > 0);

/** The checkpoint with another phase. The old code and message are cleared. */
export const inPhase = (kept: Checkpoint, phase: string, more: Partial<RepositoryStatus> = {}): Checkpoint => ({
  ...kept,
  standing: { ...kept.standing, phase, code: undefined, message: undefined, ...more },
});
