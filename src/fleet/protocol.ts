import type { Flag, Plan } from "../loop/plan/steps.ts";
import type { Progress, Unfinished } from "../loop/store/carried.ts";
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
  /** The wait before a failed activity, push or request is retried. Each further wait is twice as long. */
  retryMs: number;
  /** How often a worker reads the run's memo. A run also waits this long before it first pings a repository. */
  pollMs: number;
}

const TIMING: Timing = { heartbeatMs: 1000, heartbeatTimeoutMs: 20_000, retryMs: 5000, pollMs: 5000 };

export const MAX_RETRY_MS = 300_000;

export const timingOf = ({ timing }: Pick<Job, "timing">): Timing => ({ ...TIMING, ...timing });

export type Amount = Pick<Spent, "actions" | "costUsd">;

/** What a run keeps of a repository, for when Temporal has dropped that repository's own record. */
export type Outcome = [isDone: boolean, pushed: number, skipped: number, all: number, flags: number, link?: string];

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
  /** What each running loop may spend beyond `spent`, and when it was granted that. */
  shares?: Record<number, Amount & { at: number }>;
  outcomes?: Record<number, Outcome>;
}

/** With `shared out`, all that is left of the budget is in the shares of running loops. */
export type BudgetState = "free" | "shared out" | "spent";

/** A run's memo, which can be read with no worker. With every repository in `stopped`, it has 24 kB. */
export interface RunMemo extends Pick<FleetRun, "started" | "stopped" | "isStopped" | "limits"> {
  /** Why no more repositories are being started. */
  held: "trial" | "budget" | "";
  /** The total length of the run's hints. */
  hinted: number;
  budget?: BudgetState;
}

/** The run as it applies to one repository. */
export interface Briefing extends Pick<FleetRun, "order" | "limits" | "isStopped"> {
  hints: string[];
}

/** A loop that has spent `from` may spend `size` more. If there is no `size`, `budget` says why. */
export interface Share {
  /** The `ask` that this answers. */
  ask?: string;
  limits: Override;
  from: Amount;
  size?: Amount;
  budget: BudgetState;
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
  spent?: Amount;
  outcome?: Outcome;
  /**
   * With this id, a worker asks for a share. The run signals the share to the repository's workflow, which puts it in
   * its memo. An update would be simpler, but Temporal allows a workflow only ten of those at once.
   */
  ask?: string;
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
  spent: Amount;
  pullRequest?: string;
}

export interface RepositoryMemo {
  standing: RepositoryStatus;
  waits: number;
  /** Set if the status was too large for a memo. It then lacks its lists, and the workflow's history has the whole. */
  cut?: { openFlags: number };
  share?: Share;
}

/** The work that the remote lacks: the commits up to `head`, and the files of the step that was under way. */
export interface Unpushed {
  /** A git bundle, in base64. If there is an `unfinished`, the bundle's last commit has its files. */
  bundle: string;
  head: string;
  /** The remote branch's tip when the bundle was made. */
  remote?: string;
  /** `index` is the step's, or -1 after the last step. */
  unfinished?: Unfinished & { index: number };
}

/** Everything that another worker needs to take over, besides the pushed branch. */
export interface Checkpoint {
  standing: RepositoryStatus;
  progress?: Progress;
  /** What the user would accept by approving the current pause. */
  offer?: string[];
  unpushed?: Unpushed;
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

/** The size of data as a payload. */
export const bytesOf = (data: object): number => new TextEncoder().encode(JSON.stringify(data)).length;

export const isSpent = (spent: Amount, { maxActions, maxCostUsd }: Override = {}): boolean =>
  spent.actions >= (maxActions ?? Number.POSITIVE_INFINITY) ||
  spent.costUsd >= (maxCostUsd ?? Number.POSITIVE_INFINITY);

export const needsUser = ({ phase, flags }: Pick<RepositoryStatus, "phase" | "flags">): boolean =>
  ["awaiting_approval", "paused", "failed"].includes(phase) || (phase === "done" && flags.length > 0);

/** The checkpoint with another phase. The old code and message are cleared. */
export const inPhase = (kept: Checkpoint, phase: string, more: Partial<RepositoryStatus> = {}): Checkpoint => ({
  ...kept,
  standing: { ...kept.standing, phase, code: undefined, message: undefined, ...more },
});
