import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { readText } from "./files.ts";

// A lock between processes. Its files are `<path>.lock`, `<path>.owner` and `<path>.guard`.

export type Release = () => void;

/** A lock is stale once its owner has been silent for this long, or at once if the owner died on this machine. */
const STALE_MS = 30_000;

const optionsFor = (path: string): lockfile.LockOptions => ({
  lockfilePath: `${path}.lock`,
  stale: STALE_MS,
  realpath: false,
});

export const holderOf = (path: string): string | undefined => readText(`${path}.owner`)?.split(" ")[0];

function hasDied(path: string): boolean {
  try {
    const [pid, host] = (readText(`${path}.owner`) ?? "").split(" ");
    // In a container, a killed process may stay listed for long, as a zombie.
    return host === hostname() && process.kill(Number(pid), 0) && /\) Z /.test(readText(`/proc/${pid}/stat`) ?? "");
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Taking over a dead lock takes three steps (check, remove, lock), so a second lock guards those steps. */
function acquire(path: string, me: string, onCompromised: () => void): Release {
  const guard = `${path}.guard`;
  const leave = lockfile.lockSync(guard, { lockfilePath: guard, realpath: false, stale: 5000 });
  try {
    if (hasDied(path))
      for (const ending of [".lock", ".owner"]) rmSync(path + ending, { recursive: true, force: true });
    const release = lockfile.lockSync(path, { ...optionsFor(path), onCompromised });
    writeFileSync(`${path}.owner`, me);
    return release;
  } finally {
    leave();
  }
}

/** Returns undefined if the lock is already taken. */
export function tryLock(path: string, onLost: () => void = (): void => {}): Release | undefined {
  const me = `${process.pid} ${hostname()}`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    const release = acquire(path, me, onLost);
    return (): void => {
      if (!existsSync(`${path}.lock`) || readText(`${path}.owner`) !== me) return;
      rmSync(`${path}.owner`, { force: true });
      release();
    };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
    return undefined;
  }
}

export const isHeld = (path: string): boolean => lockfile.checkSync(path, optionsFor(path)) && !hasDied(path);

/** Waits until one of these locks is free, and takes it. */
export async function awaitLock(paths: string[], signal?: AbortSignal): Promise<Release> {
  for (; ; await sleep(50, undefined, { signal }))
    for (const path of paths) {
      const release = tryLock(path);
      if (release) return release;
    }
}

export async function withLock<T>(paths: string[], work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const release = await awaitLock(paths, signal);
  return work().finally(release);
}
