import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { SnapshotStatus } from "xstate";
import { LockLost, underLock } from "../../base/fence.ts";
import { FILES } from "../../base/files.ts";
import type { Lock } from "../../base/lock.ts";
import { writeText, writeTextQuickly } from "../../base/write.ts";
import type { Repository } from "../../git/repository.ts";
import { type Holder, Locked, lock } from "../../workspace/lock.ts";
import { type Snapshot, tagsOf } from "../report/status.ts";
import { readStateText, stateText } from "./state.ts";

const GATHER_MS = 50;
const RESTING = ["waiting", "ended"];

export const isResting = ({ value }: Snapshot): boolean => tagsOf(value).some((tag) => RESTING.includes(tag));

/** Saves a loop to its state file. It holds the lock while the loop runs, or has unsaved changes. */
export class Store {
  /** A lock that is lost stays here, so this store never writes again. */
  private lock?: Lock;
  /** The state as this process would write it. A process that only reads a loop thus never writes the file. */
  private stored?: string;
  /** All calls of `save` during one transition share this one write. */
  private nextSave?: Promise<void>;
  private laterSave?: Promise<void>;

  constructor(
    private readonly repository: Repository,
    private readonly holder: Holder,
    private readonly current: () => Snapshot & { status: SnapshotStatus },
    /** The file, as it was last read or written. */
    public text?: string,
  ) {
    this.stored = text && stateText(current());
  }

  get isHeld(): boolean {
    return this.lock !== undefined && !this.isLost();
  }

  isLost(): boolean {
    return this.lock?.isLost() ?? false;
  }

  /** Throws `Locked` if another process runs the loop, or has moved it on since this one last looked. */
  hold(): void {
    if (this.isLost()) throw new LockLost();
    if (this.lock) return;
    this.lock = lock(this.repository, this.holder);
    try {
      if (this.text !== undefined && (readStateText(this.repository.dir) ?? this.text) !== this.text)
        throw new Locked("The loop has just moved on in another process. Try again.");
    } catch (error) {
      this.letGo();
      throw error;
    }
  }

  letGo(): void {
    this.lock?.release();
    if (!this.isLost()) this.lock = undefined;
  }

  /** Resolves once the file has the current state, or a later one. */
  save(): Promise<void> {
    this.nextSave ??= Promise.resolve().then(() => {
      this.nextSave = undefined;
      underLock(this, () => this.write());
    });
    return this.nextSave;
  }

  /** Saves after a short delay, so that changes which follow each other quickly share one save. */
  saveSoon(): Promise<void> {
    this.laterSave ??= sleep(GATHER_MS).then(() => {
      this.laterSave = undefined;
      return this.save();
    });
    return this.laterSave;
  }

  private write(): void {
    const snapshot = this.current();
    // After this process has closed the loop, it must not write the file.
    if (snapshot.status === "stopped") return;
    const text = stateText(snapshot);
    if (text !== this.stored) {
      this.hold();
      const write = isResting(snapshot) ? writeText : writeTextQuickly;
      write(join(this.repository.dir, FILES.state), text);
      this.text = this.stored = text;
    }
    if (isResting(snapshot)) this.letGo();
  }
}
