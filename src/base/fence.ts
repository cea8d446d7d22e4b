import { AsyncLocalStorage } from "node:async_hooks";
import { Problem } from "./problem.ts";

// A process can be suspended at any point, and wake after another process has taken its lock. So work that a lock
// protects runs inside `underLock`, and whatever writes or runs git calls `requireLock` first.

export class LockLost extends Problem {
  constructor() {
    super(
      "This process has lost its lock, so it changes nothing more. It was suspended while another process took over, or the lock was removed.",
      [{ command: "status", purpose: "see where the loop is now" }],
    );
  }
}

interface Fence {
  isLost(): boolean;
}

const current = new AsyncLocalStorage<Fence>();

/** Runs `work`, and all that it starts, under this lock alone. */
export const underLock = <T>(lock: Fence, work: () => T): T => current.run(lock, work);

/** Throws if the calling work runs under a lock that this process has lost. */
export function requireLock(): void {
  if (current.getStore()?.isLost()) throw new LockLost();
}
