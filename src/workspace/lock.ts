import { join } from "node:path";
import { holderOf, isHeld, type Lock, tryLock, withLock } from "../base/lock.ts";
import { Problem } from "../base/problem.ts";
import { leaveRequest, listen } from "../base/requests.ts";
import type { Repository } from "../git/repository.ts";

/** Another process runs a loop in this work tree. */
export class Locked extends Problem {}

export interface Holder {
  loop: string;
  /** Is called when another process has sent a `request`. */
  onRequest(type: string, text: string): void;
  onLost(): void;
}

type WorkTree = Pick<Repository, "gitDir">;

// The lock is in git's folder, out of `git clean`'s reach.
const pathOf = ({ gitDir }: WorkTree): string => join(gitDir, "loopcraft");

export const alreadyRunning = (repository: WorkTree): Locked =>
  new Locked(
    `A loop is already running in this repository, in process ${holderOf(pathOf(repository))}. Use that OpenCode, or end the loop.`,
    [{ command: "stop", purpose: "end it" }],
  );

/** Takes the work tree's one lock. */
export function lock(repository: WorkTree, holder: Holder): Lock {
  const path = pathOf(repository);
  const held = tryLock(path);
  if (!held) throw alreadyRunning(repository);
  const stopListening = listen(path, held, {
    onLost: holder.onLost,
    onRequest(request): void {
      const [type = "", loop, ...text] = request.split(" ");
      if (loop === holder.loop) holder.onRequest(type, text.join(" "));
    },
  });
  return {
    isLost: held.isLost,
    release(): void {
      stopListening();
      held.release();
    },
  };
}

export const isLocked = (repository: WorkTree): boolean => isHeld(pathOf(repository));

/** Asks something of the process that runs this loop. Returns whether that process has taken the request. */
export const request = (repository: WorkTree, loop: string, type: string, text = ""): Promise<boolean> =>
  leaveRequest(pathOf(repository), `${type} ${loop} ${text}`.trimEnd());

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
