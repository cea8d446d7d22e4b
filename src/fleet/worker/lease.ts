import { Context } from "@temporalio/activity";
import { ActivityCancelledError, type Client } from "@temporalio/client";
import { maskedJson } from "../../verify/secrets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type Checkpoint,
  inPhase,
  type Job,
  type News,
  type Order,
  type RunUpdate,
  runId,
  timingOf,
} from "../protocol.ts";

/** A worker that is suspended or disconnected gets no answer from Temporal, so every call has a deadline. */
const ANSWER_MS = 15_000;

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
    private readonly surroundings: WorkerContext,
  ) {
    this.kept = inPhase(this.activity.info.heartbeatDetails ?? job.kept, "setting_up");
    this.activity.heartbeat(this.kept);
    this.beating = setInterval(() => this.activity.heartbeat(this.kept), timingOf(job).heartbeatMs);
  }

  /** Fires when the repository is stopped, this worker ends, or Temporal has given the repository to another. */
  get signal(): AbortSignal {
    return this.activity.cancellationSignal;
  }

  async masked<T extends object>(data: T, workspace?: Workspace): Promise<T> {
    const text = await maskedJson(data, workspace, this.surroundings.secrets);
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

  order(): Promise<Order> {
    return this.request((client) => client.workflow.getHandle(runId(this.job.name)).query("order"));
  }

  briefing(): Promise<RunUpdate> {
    return this.request((client) => client.workflow.getHandle(runId(this.job.name)).query("briefing", this.job.index));
  }

  tellSpending(): Promise<void> {
    const news: News = { index: this.job.index, spent: this.kept.standing.spent };
    return this.request((client) => client.workflow.getHandle(runId(this.job.name)).signal("news", news));
  }

  end(): void {
    clearInterval(this.beating);
  }

  private request<T>(call: (client: Client) => Promise<T>): Promise<T> {
    const { client } = this.surroundings;
    return client.withDeadline(Date.now() + ANSWER_MS, () => call(client));
  }
}
