import { setTimeout as sleep } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import { ActivityCancelledError, type Client, type WorkflowHandle } from "@temporalio/client";
import { maskedJson } from "../../verify/secrets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkpoint, inPhase, type Job, type RepositoryMemo, repositoryId, runId, timingOf } from "../protocol.ts";
import { isApproved } from "./checkpoint.ts";

/** A worker that is suspended or disconnected gets no answer from Temporal, so every call has a deadline. */
const ANSWER_MS = 15_000;

/** After this many retries the visit fails. Temporal then retries the whole visit, with longer waits. */
const RETRIES = 3;

export interface WorkerContext {
  client: Client;
  /** The worker's keys and passwords. They are masked in everything that is sent to Temporal. */
  secrets: string[];
  say(text: string): void;
}

/** A worker's claim on a repository. It lasts while Temporal accepts the worker's heartbeats, which carry `kept`. */
export class Lease {
  kept: Checkpoint;
  private readonly activity = Context.current();
  private readonly beating: NodeJS.Timeout;

  constructor(
    readonly job: Job,
    readonly worker: WorkerContext,
  ) {
    const last: Checkpoint = this.activity.info.heartbeatDetails ?? job.kept;
    // If this visit ends before its loop begins, the next approval must not accept what the user has turned down.
    this.kept = inPhase({ ...last, offer: isApproved(job, last.offer) ? last.offer : undefined }, "setting_up");
    this.activity.heartbeat(this.kept);
    this.beating = setInterval(() => this.activity.heartbeat(this.kept), timingOf(job).heartbeatMs);
  }

  /** Fires when the repository is stopped, this worker ends, or Temporal has given the repository to another. */
  get signal(): AbortSignal {
    return this.activity.cancellationSignal;
  }

  show(phase: string, message?: string): void {
    this.kept = inPhase(this.kept, phase, { message });
  }

  async masked<T extends object>(data: T, workspace?: Workspace): Promise<T> {
    const text = await maskedJson(data, workspace, this.worker.secrets);
    return JSON.parse(text.replace(/(?<=:\/\/)[^/\s"@:]*:[^/\s"@]+@/g, "[secret]@"));
  }

  /** Stores `kept` in Temporal now, and renews the lease. Throws if another worker has taken the repository. */
  async confirm(): Promise<void> {
    this.activity.heartbeat(this.kept);
    const stored = this.request((client) => client.activity.heartbeat(this.activity.info.taskToken, this.kept));
    await stored.catch((error: unknown) => {
      // After a stop, this worker keeps the lease until it has cleaned up.
      if (!(error instanceof ActivityCancelledError)) throw error;
    });
  }

  askRun<T>(call: (run: WorkflowHandle) => Promise<T>): Promise<T> {
    return this.request((client) => call(client.workflow.getHandle(runId(this.job.name))));
  }

  async readOwnMemo(): Promise<Partial<RepositoryMemo>> {
    const id = repositoryId(this.job.name, this.job.index);
    return (await this.request((client) => client.workflow.getHandle(id).describe())).memo ?? {};
  }

  /** For a call to a server. Each wait is twice as long as the last, and the end of the lease ends the retries. */
  async withRetries<T>(call: () => Promise<T>): Promise<T> {
    for (let retry = 0; ; retry++) {
      try {
        return await call();
      } catch (error) {
        if (retry === RETRIES) throw error;
        await sleep(timingOf(this.job).retryMs * 2 ** retry, undefined, { signal: this.signal });
      }
    }
  }

  end(): void {
    clearInterval(this.beating);
  }

  private request<T>(call: (client: Client) => Promise<T>): Promise<T> {
    const { client } = this.worker;
    return client.withDeadline(Date.now() + ANSWER_MS, () => call(client));
  }
}
