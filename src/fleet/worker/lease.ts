import { Context } from "@temporalio/activity";
import { ActivityCancelledError, type Client } from "@temporalio/client";
import { maskedJson } from "../../verify/secrets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { at, type Briefing, type Job, type Kept, type News, type Order, runId, timingOf } from "../protocol.ts";

/** A worker that is suspended or cut off hears no answer, and must not wait for one. */
const ANSWER_MS = 15_000;

export interface Surroundings {
  client: Client;
  /** The worker's own, which nothing that it tells Temporal may hold. */
  secrets: string[];
  say(text: string): void;
}

/** One worker's hold on one repository, which lasts for as long as Temporal takes its heartbeats. They carry `kept`. */
export class Lease {
  kept: Kept;
  private readonly activity = Context.current();
  private readonly beating: NodeJS.Timeout;

  constructor(
    readonly job: Job,
    private readonly surroundings: Surroundings,
  ) {
    this.kept = at(this.activity.info.heartbeatDetails ?? job.kept, "setting_up");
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

  /** Has Temporal store `kept` now. It refuses if the repository is no longer this worker's, and else renews the hold. */
  async confirm(): Promise<void> {
    this.activity.heartbeat(this.kept);
    await this.inTime((client) => client.activity.heartbeat(this.activity.info.taskToken, this.kept)).catch(
      (error: unknown) => {
        // A stop leaves the hold with this worker until it has wound down.
        if (!(error instanceof ActivityCancelledError)) throw error;
      },
    );
  }

  order(): Promise<Order> {
    return this.inTime((client) => client.workflow.getHandle(runId(this.job.name)).query("order"));
  }

  briefing(): Promise<Briefing> {
    return this.inTime((client) => client.workflow.getHandle(runId(this.job.name)).query("briefing", this.job.index));
  }

  tellSpending(): Promise<void> {
    const news: News = { index: this.job.index, spent: this.kept.standing.spent };
    return this.inTime((client) => client.workflow.getHandle(runId(this.job.name)).signal("news", news));
  }

  end(): void {
    clearInterval(this.beating);
  }

  private inTime<T>(call: (client: Client) => Promise<T>): Promise<T> {
    const { client } = this.surroundings;
    return client.withDeadline(Date.now() + ANSWER_MS, () => call(client));
  }
}
