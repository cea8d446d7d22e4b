import { existsSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "./files.ts";
import { isHeld, type Lock, withLock } from "./lock.ts";

// A process asks something of a lock's holder by leaving a file beside the lock.

const REQUEST_MS = 10_000;

const fileOf = (lock: string): string => `${lock}.request`;

export interface Listener {
  /** A request counts as taken once this has returned. */
  onRequest(text: string): void;
  onLost(): void;
}

/** For the holder of the lock at `path`. Returns the function that stops listening. */
export function listen(path: string, lock: Lock, { onRequest, onLost }: Listener): () => void {
  const file = fileOf(path);
  rmSync(file, { force: true });
  const stop = (): void => clearInterval(timer);
  const timer = setInterval(() => {
    // Any request is now meant for the new holder.
    if (lock.isLost()) {
      stop();
      onLost();
      return;
    }
    const text = readText(file);
    if (!text) return;
    onRequest(text);
    rmSync(file, { force: true });
  }, 100).unref();
  return stop;
}

/** Returns whether the holder of the lock has taken the request. */
export function leaveRequest(lock: string, text: string): Promise<boolean> {
  const file = fileOf(lock);
  return withLock([file], async () => {
    writeFileSync(file, text);
    const end = Date.now() + REQUEST_MS;
    while (existsSync(file) && isHeld(lock) && Date.now() < end) await sleep(25);
    const isLeft = existsSync(file);
    rmSync(file, { force: true });
    return !isLeft;
  });
}
