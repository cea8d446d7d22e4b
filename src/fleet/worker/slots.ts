import { setTimeout as sleep } from "node:timers/promises";
import type { ActivitySlotInfo, CustomSlotSupplier, SlotPermit } from "@temporalio/worker";
import { explained } from "../../base/problem.ts";
import { type Job, MAX_RETRY_MS, timingOf } from "../protocol.ts";

const POLL_MS = 50;

/** If this many repositories fail one after the other, the cause is more likely the worker than the repositories. */
const MAX_FAILURES = 3;

/**
 * Decides when a worker may take another repository. A broken worker fails quickly and so is always free. It would use
 * up the tries of the whole list while the other workers are busy, so it rests after each further failure.
 */
export class Slots implements CustomSlotSupplier<ActivitySlotInfo> {
  readonly type = "custom";
  private taken = 0;
  /** The repositories that have failed here since the last visit that did not. */
  private readonly failed = new Set<string>();
  private resting?: Promise<void>;

  /** `check` throws if the worker is not fit for work. */
  constructor(
    private readonly jobs: number,
    private readonly check: () => Promise<void>,
    private readonly say: (text: string) => void,
  ) {}

  async reserveSlot(_: unknown, signal: AbortSignal): Promise<SlotPermit> {
    while (!signal.aborted && (this.taken >= this.jobs || this.resting)) await sleep(POLL_MS);
    signal.throwIfAborted();
    this.taken++;
    return {};
  }

  /** Temporal would use such a slot to give this worker an activity that has not waited in the queue. */
  tryReserveSlot(): null {
    return null;
  }

  markSlotUsed(): void {}

  releaseSlot(): void {
    this.taken--;
  }

  /** Runs a visit, and notes whether it fails. */
  async watch<T>(job: Job, visit: () => Promise<T>): Promise<T> {
    try {
      const result = await visit();
      this.failed.clear();
      return result;
    } catch (error) {
      const isNew = !this.failed.has(job.url);
      this.failed.add(job.url);
      if (isNew && this.failed.size >= MAX_FAILURES) this.resting ??= this.rest(timingOf(job).retryMs);
      throw error;
    }
  }

  private async rest(firstMs: number): Promise<void> {
    let why: string | undefined = `The last ${this.failed.size} repositories have failed on this worker.`;
    for (let round = this.failed.size - MAX_FAILURES; why; round++) {
      const ms = Math.min(firstMs * 2 ** round, MAX_RETRY_MS);
      this.say(`${why} It takes no more for ${Math.ceil(ms / 1000)} s, and then checks itself.`);
      await sleep(ms, undefined, { ref: false });
      why = await this.check().then(() => undefined, explained);
    }
    this.resting = undefined;
  }
}
