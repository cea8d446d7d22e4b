import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { requireLock } from "./fence.ts";
import { readText } from "./files.ts";
import { startHeartbeat, stopHeartbeat } from "./heartbeat.ts";
import { orNothing } from "./problem.ts";

// A lock between processes. The time of the folder `<path>.lock` is its heartbeat, and `<path>.owner` names its holder.

export interface Lock {
  /** Whether the lock was taken over or removed before its release. A lock that is lost stays lost. */
  isLost(): boolean;
  release(): void;
}

/** A lock is stale once its owner has been silent for this long, or at once if the owner died on this machine. */
const STALE_MS = 30_000;

const lastBeat = (path: string): number | undefined => statSync(`${path}.lock`, { throwIfNoEntry: false })?.mtimeMs;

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

export const isHeld = (path: string): boolean => (lastBeat(path) ?? 0) > Date.now() - STALE_MS && !hasDied(path);

/** Taking a lock has several steps, so a second lock guards them. Returns false if either lock is taken. */
function acquire(path: string, me: string): boolean {
  const guard = `${path}.guard`;
  let leave: (() => void) | undefined;
  try {
    leave = lockfile.lockSync(guard, { lockfilePath: guard, realpath: false, stale: 5000 });
    if (isHeld(path)) return false;
    writeFileSync(`${path}.owner`, me);
    rmSync(`${path}.lock`, { recursive: true, force: true });
    mkdirSync(`${path}.lock`);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
    return false;
  } finally {
    leave?.();
  }
}

/** Returns undefined if the lock is already taken. */
export function tryLock(path: string): Lock | undefined {
  const me = `${process.pid} ${hostname()} ${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  if (!acquire(path, me)) return undefined;
  startHeartbeat(path, me);
  let state: "held" | "lost" | "released" = "held";
  function isLost(): boolean {
    if (state === "held" && (orNothing(() => readText(`${path}.owner`)) !== me || !lastBeat(path))) state = "lost";
    return state === "lost";
  }
  function release(): void {
    if (isLost() || state === "released") return;
    state = "released";
    stopHeartbeat(path);
    for (const ending of [".owner", ".lock"]) rmSync(path + ending, { recursive: true, force: true });
  }
  return { isLost, release };
}

/** Waits until one of these locks is free, and takes it. */
export async function awaitLock(paths: string[], signal?: AbortSignal): Promise<Lock> {
  for (; ; await sleep(50, undefined, { signal }))
    for (const path of paths) {
      requireLock();
      const lock = tryLock(path);
      if (lock) return lock;
    }
}

export async function withLock<T>(paths: string[], work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const { release } = await awaitLock(paths, signal);
  return work().finally(release);
}
