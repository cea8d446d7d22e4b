import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../base/problem.ts";
import { findRepository, type Repository } from "../git/repository.ts";
import { type Snapshot, statusOf } from "../loop/report/status.ts";
import { parseState, readStateText } from "../loop/store/state.ts";
import { isResting } from "../loop/store/store.ts";
import { isLocked } from "../workspace/lock.ts";

/** Watches a loop's state file from outside the process that runs the loop. */
export class Follower {
  private seen: { text?: string; line?: string; snapshot?: Snapshot } = {};
  private repository?: Repository;

  constructor(
    private readonly dir: string,
    private readonly onChange: (status: string) => void = (): void => {},
  ) {}

  /** The agent can write the state file. So the file is trusted only if it is read while no process has the lock. */
  private async atRest(): Promise<Snapshot | undefined> {
    const isHeld = (await this.isRunning()) || !this.repository;
    const snapshot = this.readState();
    return snapshot && isResting(snapshot) && !isHeld ? snapshot : undefined;
  }

  async isRunning(): Promise<boolean> {
    this.repository ??= await findRepository(this.dir);
    return this.repository !== undefined && isLocked(this.repository);
  }

  async rest(signal: AbortSignal, everyMs: number): Promise<Snapshot> {
    for (; ; await sleep(everyMs, undefined, { signal })) {
      if (this.repository && !existsSync(this.repository.gitDir))
        throw new Problem(`The work tree of ${this.dir} was removed while its loop ran.`);
      // A file that the agent has damaged is written again by the loop.
      const snapshot = await this.atRest().catch(() => undefined);
      if (snapshot) return snapshot;
    }
  }

  private readState(): Snapshot | undefined {
    const text = readStateText(this.dir);
    if (text === undefined || text === this.seen.text) return this.seen.snapshot;
    const snapshot = parseState(text);
    const line = JSON.stringify(statusOf(snapshot));
    if (line !== this.seen.line) this.onChange(line);
    this.seen = { text, line, snapshot };
    return snapshot;
  }
}
