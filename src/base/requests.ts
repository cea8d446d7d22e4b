import { existsSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "./files.ts";
import { isHeld, type Release, withLock } from "./lock.ts";

// A process asks something of a lock's holder by leaving a file beside the lock.

const REQUEST_MS = 10_000;

const fileOf = (lock: string): string => `${lock}.request`;

/** For the holder of the lock. A request counts as taken once `onRequest` has returned. */
export function listen(lock: string, onRequest: (text: string) => void): Release {
  const file = fileOf(lock);
  rmSync(file, { force: true });
  const timer = setInterval(() => {
    const text = readText(file);
    if (!text) return;
    onRequest(text);
    rmSync(file, { force: true });
  }, 100).unref();
  return () => clearInterval(timer);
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
