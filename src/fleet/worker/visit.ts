import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Reply } from "../../base/message.ts";
import { Problem } from "../../base/problem.ts";
import { send } from "../../commands/send.ts";
import type { Command } from "../../loop/command.ts";
import type { Driver } from "../../loop/driver.ts";
import { isResting } from "../../loop/store/store.ts";
import type { Ticket } from "../../tickets/context.ts";
import { isApproved } from "./checkpoint.ts";
import type { Lease } from "./lease.ts";
import type { Recorder } from "./recorder.ts";
import type { RunLink } from "./run-link.ts";

const POLL_MS = 200;

/** Drives a background loop in a worker's clone, until the loop ends or needs the user. */
export class Visit {
  constructor(
    private readonly lease: Lease,
    private readonly run: RunLink,
    private readonly recorder: Recorder,
    private readonly ticket: Ticket,
    private readonly driver: Driver,
  ) {}

  async drive(): Promise<void> {
    await this.workWithinBudget({ type: "resume" });
    // A baseline is taken anew in each clone, and work that could not be stored is done again. So the pause that the
    // user has approved may come once more.
    const { standing, offer } = this.recorder.last?.checkpoint ?? {};
    if (this.mayGoOn() && standing?.phase === "paused" && isApproved(this.lease.job, offer))
      await this.workWithinBudget({ type: "approve" });
  }

  private mayGoOn(): boolean {
    return !this.lease.signal.aborted && !this.run.briefing.isStopped;
  }

  /** A loop that has used up its share pauses. It goes on in the same session once it has another. */
  private async workWithinBudget(command: Command): Promise<void> {
    await this.work(command);
    while (
      this.mayGoOn() &&
      this.recorder.last?.checkpoint.standing.code === "budget" &&
      (await this.run.awaitShare())
    ) {
      requireOk(await this.send({ type: "share", ...this.run.forLoop }));
      await this.work({ type: "resume" });
    }
  }

  /** Sends a command, and waits until the loop rests. Pauses the loop at a stop, the lease's end or a failed push. */
  private async work(command: Command): Promise<void> {
    const over = new AbortController();
    const ending = AbortSignal.any([over.signal, this.lease.signal]);
    async function repeat(task: () => Promise<void>): Promise<void> {
      for (; !ending.aborted; await sleep(POLL_MS)) await task();
    }
    const tasks = [
      this.send(command, ending).then((reply) => ending.aborted || requireOk(reply)),
      repeat(() => this.recorder.record()),
      repeat(() => this.recorder.pushWhileRunning()),
      // Temporal may be down for a moment. If it stays down, the lease ends.
      repeat(() => (this.mayGoOn() ? this.sendHintsAndShare().catch(() => {}) : Promise.resolve(over.abort()))),
    ].map((task) => task.finally(() => over.abort()));
    await Promise.allSettled(tasks);
    await Promise.all(tasks);
    await this.recorder.record();
    await this.recorder.pushWhileRunning();
  }

  /** The command has all the hints and the whole share, so sending it twice changes nothing. */
  private async sendHintsAndShare(): Promise<void> {
    await this.run.refresh();
    const { snapshot } = this.recorder.last ?? {};
    if (!snapshot || isResting(snapshot)) return;
    const { task, spending } = snapshot.context;
    const { hints, limits, others } = this.run.forLoop;
    const hasShare = !limits || isDeepStrictEqual([limits, { others }], [spending.override, spending.shared]);
    if (!hasShare || !isDeepStrictEqual(hints, task.hints)) await this.send({ type: "share", hints, limits, others });
  }

  private send(command: Command, signal = this.lease.signal): Promise<Reply> {
    return send({ dir: this.ticket.checkout, loop: this.ticket.name }, command, { driver: this.driver, signal });
  }
}

function requireOk({ outcome, text }: Reply): void {
  if (outcome === "refused") throw new Problem(text);
}
