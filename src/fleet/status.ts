import { type Client, defaultPayloadConverter, WorkflowNotFoundError } from "@temporalio/client";
import pLimit from "p-limit";
import { Problem } from "../base/problem.ts";
import {
  type Checkpoint,
  type FleetRun,
  needsUser,
  QUEUED,
  type RepositoryStatus,
  type RunMemo,
  repositoryId,
  runId,
} from "./protocol.ts";

// A run's status is read from its input, memos and heartbeats. Temporal stores those, so no worker is needed.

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

/** The statuses of a workflow that nobody has terminated or cancelled in Temporal. */
const HEALTHY = ["RUNNING", "COMPLETED", "CONTINUED_AS_NEW"];

export const ignoreNotFound = (error: unknown): undefined => {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
};

export const hasEnded = (row: Row): boolean => row.phase === "stopped" || (row.phase === "done" && !needsUser(row));

export const isAtRest = (row: Row): boolean => hasEnded(row) || needsUser(row) || row.phase === "held";

/** Reads the status of one run. Repositories that have ended are cached. */
export class Reader {
  private readonly ended = new Map<number, Row>();
  private readonly limit = pLimit(AT_ONCE);

  private constructor(
    private readonly client: Client,
    /** The run's input at its start, or at its last `continueAsNew`. */
    readonly run: FleetRun,
  ) {}

  static async of(client: Client, name: string): Promise<Reader> {
    const execution = { workflowId: runId(name) };
    if (!(await client.workflow.getHandle(execution.workflowId).describe().catch(ignoreNotFound)))
      throw new Problem(`There is no run named "${name}" in the namespace ${client.options.namespace}.`);
    const { namespace } = client.options;
    const request = { namespace, execution, maximumPageSize: 1 };
    const { history } = await client.workflowService.getWorkflowExecutionHistory(request);
    const [input = {}] = history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads ?? [];
    return new Reader(client, defaultPayloadConverter.fromPayload(input));
  }

  async read(): Promise<Status> {
    const { memo, status } = await this.client.workflow.getHandle(runId(this.run.name)).describe();
    const { started, stopped, isStopped } = this.run;
    const now: RunMemo = { started, stopped, isStopped, held: "", hinted: 0, ...memo };
    // A run that was terminated in Temporal starts no more repositories.
    now.isStopped ||= !HEALTHY.includes(status.name);
    const rows = this.run.repositories.map(
      (_, index) => this.ended.get(index) ?? this.limit(() => this.rowOf(index, now)),
    );
    return { ...now, rows: await Promise.all(rows) };
  }

  private async rowOf(index: number, memo: RunMemo): Promise<Row> {
    const names = { repository: this.run.repositories[index] ?? "", branch: `loopcraft/${this.run.name}`, waits: 0 };
    const row = { ...names, ...((index < memo.started && (await this.ofChild(index))) || withoutChild(index, memo)) };
    if (hasEnded(row)) this.ended.set(index, row);
    return row;
  }

  private async ofChild(index: number): Promise<(RepositoryStatus & { waits: number }) | undefined> {
    const handle = this.client.workflow.getHandle(repositoryId(this.run.name, index));
    const child = await handle.describe().catch(ignoreNotFound);
    if (!child) return undefined;
    const { standing = QUEUED, waits = 0 } = (child.memo ?? {}) as { standing?: RepositoryStatus; waits?: number };
    const ended = `The repository's workflow was ${child.status.name.toLowerCase()} in Temporal.`;
    if (!HEALTHY.includes(child.status.name)) return { ...standing, waits, phase: "stopped", message: ended };
    const [activity] = child.raw.pendingActivities ?? [];
    const [beat] = activity?.heartbeatDetails?.payloads ?? [];
    const live = beat ? defaultPayloadConverter.fromPayload<Checkpoint>(beat).standing : standing;
    // Between two attempts, the last heartbeat is all that is known.
    if (!activity || activity.lastStartedTime) return { ...live, waits };
    return { ...live, waits, phase: "queued", message: activity.lastFailure?.message ?? live.message };
  }
}

function withoutChild(index: number, { started, stopped, isStopped, held }: RunMemo): RepositoryStatus {
  if (stopped.includes(index) || (isStopped && index >= started)) return { ...QUEUED, phase: "stopped" };
  if (index < started)
    return { ...QUEUED, phase: "done", message: "The loop ended so long ago that Temporal has dropped its record." };
  return held ? { ...QUEUED, phase: "held", code: held } : QUEUED;
}
