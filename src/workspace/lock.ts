import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "../base/files.ts";
import { holderOf, isHeld, type Release, tryLock, withLock } from "../base/lock.ts";
import { Problem } from "../base/problem.ts";
import type { Repository } from "../git/repository.ts";

/** Another process runs a loop in this work tree. */
export class Locked extends Problem {}

export interface Holder {
  loop: string;
  /** Another process asks for this: see `request`. */
  onRequest(type: string, text: string): void;
  onLost(): void;
}

type WorkTree = Pick<Repository, "gitDir">;

const REQUEST_MS = 10_000;

// It lives in git's folder, out of `git clean`'s reach.
const pathOf = ({ gitDir }: WorkTree): string => join(gitDir, "loopcraft");

export const alreadyRunning = (repository: WorkTree): Locked =>
  new Locked(
    `A loop is already running in this repository, in process ${holderOf(pathOf(repository))}. Use that OpenCode, or end the loop.`,
    [{ command: "stop", purpose: "end it" }],
  );

function listen(file: string, { loop, onRequest }: Holder): NodeJS.Timeout {
  return setInterval(() => {
    const [type, named = loop, ...text] = readText(file)?.split(" ") ?? [];
    if (!type) return;
    rmSync(file, { force: true });
    if (named === loop) onRequest(type, text.join(" "));
  }, 250).unref();
}

/** Takes the work tree's one lock. */
export function lock(repository: WorkTree, holder: Holder): Release {
  const path = pathOf(repository);
  const release = tryLock(path, holder.onLost);
  if (!release) throw alreadyRunning(repository);
  rmSync(`${path}.request`, { force: true });
  const listening = listen(`${path}.request`, holder);
  return (): void => {
    clearInterval(listening);
    release();
  };
}

export const isLocked = (repository: WorkTree): boolean => isHeld(pathOf(repository));

/** Leaves a request for whoever holds the lock, who heeds it only for that loop. Tells whether it was taken. */
export function request(repository: WorkTree, loop: string, type: string, text = ""): Promise<boolean> {
  const file = `${pathOf(repository)}.request`;
  return withLock([file], async () => {
    writeFileSync(file, `${type} ${loop} ${text}`.trimEnd());
    const end = Date.now() + REQUEST_MS;
    while (existsSync(file) && isLocked(repository) && Date.now() < end) await sleep(25);
    const isLeft = existsSync(file);
    rmSync(file, { force: true });
    return !isLeft;
  });
}

/** Loops of one repository take turns at their checks, since tests share ports and databases. */
export const inCheckTurn = <T>(
  { commonDir }: Repository,
  concurrent: number,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> =>
  withLock(
    Array.from({ length: concurrent }, (_, slot) => join(commonDir, "loopcraft", "locks", `checks-${slot}`)),
    work,
    signal,
  );
