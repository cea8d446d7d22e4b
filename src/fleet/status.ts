import {
  type Client,
  defaultPayloadConverter,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from "@temporalio/client";
import pLimit from "p-limit";
import { Problem } from "../base/problem.ts";
import { withFlagsAccepted } from "../verify/flags.ts";
import { lastCheckpointOf, readRun } from "./history.ts";
import { spentBy } from "./ledger.ts";
import {
  type Checkpoint,
  type FleetRun,
  needsUser,
  QUEUED,
  type RepositoryMemo,
  type RepositoryStatus,
  type RunMemo,
  repositoryId,
  runId,
} from "./protocol.ts";

// A run's status is read from memos, heartbeats and histories. Temporal stores those, so no worker is needed.

const AT_ONCE = 16;

/** A repository in `fleet status --json`. Its phase is `held` while the trial or the budget keeps it from starting. */
export interface Row extends RepositoryStatus {
  repository: string;
  branch: string;
  /** How many times the repository has waited for the user. */
  waits: number;
}

export interface Status extends RunMemo {
  rows: Row[];
}

const DROPPED = "Temporal has dropped this repository's record.";

export const isOpen = ({ status }: WorkflowExecutionDescription): boolean =>
  status.name === "RUNNING" || status.name === "CONTINUED_AS_NEW";

export const ignoreNotFound = (error: unknown): undefined => {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
};

export const hasEnded = (row: Row): boolean =>
  ["stopped", "unknown"].includes(row.phase) || (row.phase === "done" && !needsUser(row));

export const isAtRest = (row: Row): boolean => hasEnded(row) || needsUser(row) || row.phase === "held";

/** Reads the status of one run. Repositories that have ended are cached. */
export class Reader {
  private readonly ended = new Map<number, Row>();
  /** The statuses that were too large for a memo, by the length of the history that they were read from. */
  private readonly whole = new Map<number, { historyLength: number; standing: RepositoryStatus }>();
  private readonly limit = pLimit(AT_ONCE);

  private constructor(
    private readonly client: Client,
    /** The run as its history had it when this reader was made. */
    readonly run: FleetRun,
  ) {}

  static async of(client: Client, name: string): Promise<Reader> {
    if (!(await client.workflow.getHandle(runId(name)).describe().catch(ignoreNotFound)))
      throw new Problem(`There is no run named "${name}" in the namespace ${client.options.namespace}.`);
    return new Reader(client, await readRun(client, name));
  }

  async read(): Promise<Status> {
    const found = await this.client.workflow.getHandle(runId(this.run.name)).describe();
    const { started, stopped, isStopped } = this.run;
    const now: RunMemo = { started, stopped, isStopped, held: "", hinted: 0, ...found.memo };
    // A run that was terminated in Temporal starts no more repositories.
    now.isStopped ||= !isOpen(found);
    let ledger: Promise<FleetRun> | undefined;
    const readLedger = (): Promise<FleetRun> => {
      ledger ??= readRun(this.client, this.run.name);
      return ledger;
    };
    const rows = this.run.repositories.map(
      (_, index) => this.ended.get(index) ?? this.limit(() => this.rowOf(index, now, readLedger)),
    );
    return { ...now, rows: await Promise.all(rows) };
  }

  private async rowOf(index: number, memo: RunMemo, readLedger: () => Promise<FleetRun>): Promise<Row> {
    const names = { repository: this.run.repositories[index] ?? "", branch: `loopcraft/${this.run.name}`, waits: 0 };
    const standing =
      index < memo.started
        ? ((await this.ofChild(index)) ?? fromLedger(index, await readLedger()))
        : notStarted(index, memo);
    const row = { ...names, ...standing };
    if (hasEnded(row)) this.ended.set(index, row);
    return row;
  }

  private async ofChild(index: number): Promise<(RepositoryStatus & { waits: number }) | undefined> {
    const handle = this.client.workflow.getHandle(repositoryId(this.run.name, index));
    const child = await handle.describe().catch(ignoreNotFound);
    if (!child) return undefined;
    const memo: RepositoryMemo = { standing: QUEUED, waits: 0, ...child.memo };
    const [activity] = child.raw.pendingActivities ?? [];
    const [beat] = activity?.heartbeatDetails?.payloads ?? [];
    const fromHeartbeat = beat && defaultPayloadConverter.fromPayload<Checkpoint>(beat).standing;
    const row = { ...(fromHeartbeat ?? (await this.wholeOf(index, child, memo))), waits: memo.waits };
    if (!isOpen(child) && child.status.name !== "COMPLETED") {
      const message = `The repository's workflow was ${child.status.name.toLowerCase()} in Temporal.`;
      return { ...row, phase: "stopped", message };
    }
    if (!activity || activity.lastStartedTime) return row;
    // Between two attempts, the last heartbeat is all that is known. Temporal wraps a large failure in one of its own.
    const failure = activity.lastFailure?.serverFailureInfo ? activity.lastFailure.cause : activity.lastFailure;
    return { ...row, phase: "queued", message: failure?.message ?? row.message };
  }

  /** The memo's status. If that was cut, its lists and its message come from the last checkpoint. */
  private async wholeOf(
    index: number,
    { workflowId, historyLength }: WorkflowExecutionDescription,
    { standing: short, cut }: RepositoryMemo,
  ): Promise<RepositoryStatus> {
    if (!cut) return short;
    const known = this.whole.get(index);
    if (known?.historyLength === historyLength) return known.standing;
    const { flags, caveats, phase, message } = (await lastCheckpointOf(this.client, workflowId))?.standing ?? short;
    const whole = { ...short, flags, caveats, message: phase === short.phase ? message : short.message };
    const standing = cut.openFlags === 0 ? withFlagsAccepted(whole) : whole;
    this.whole.set(index, { historyLength, standing });
    return standing;
  }
}

function notStarted(index: number, { stopped, isStopped, held }: RunMemo): RepositoryStatus {
  if (isStopped || stopped.includes(index)) return { ...QUEUED, phase: "stopped" };
  return held ? { ...QUEUED, phase: "held", code: held } : QUEUED;
}

/** What the run knows of a repository that has no workflow: it was stopped before its start, or its record is gone. */
function fromLedger(index: number, run: FleetRun): RepositoryStatus {
  const outcome = run.outcomes?.[index];
  const [isDone, pushed = 0, skipped = 0, all = 0, flags = 0, link] = outcome ?? [];
  const endedAs = run.stopped.includes(index) ? "stopped" : "unknown";
  return {
    phase: isDone ? "done" : endedAs,
    message: outcome || endedAs === "unknown" ? DROPPED : undefined,
    steps: { pushed, skipped, all },
    flags: Array.from({ length: flags }, () => ({ step: all, rule: "record-dropped", message: DROPPED })),
    caveats: [],
    spent: spentBy(run, index),
    pullRequest: link || undefined,
  };
}
