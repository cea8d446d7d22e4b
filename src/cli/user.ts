import { setMaxListeners } from "node:events";
import { constants } from "node:os";
import { Problem } from "../base/problem.ts";
import { WORKS_FOR } from "../base/processes.ts";
import { findRepository } from "../git/repository.ts";

// Who has typed the command, and how they interrupt it.

/** The agent could otherwise approve its own work. It may run LoopCraft on any other repository, as a project's tests do. */
export async function requireUser(dir: string): Promise<void> {
  const worksFor = process.env[WORKS_FOR];
  if (worksFor && worksFor === (await findRepository(dir))?.commonDir)
    throw new Problem(
      "This shell is an agent's that works for a loop of this repository. Only the user can change a loop.",
    );
}

/** Gives the exit code of `work`, or that of Ctrl-C or another signal, which aborts the work's own signal. */
export async function interruptible(work: (signal: AbortSignal) => Promise<number>): Promise<number> {
  const interruption = new AbortController();
  const { signal } = interruption;
  // Each job of a queue listens.
  setMaxListeners(0, signal);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(name, () => interruption.abort(128 + constants.signals[name]));
  try {
    const code = await work(signal);
    return signal.aborted ? signal.reason : code;
  } catch (error) {
    if (signal.aborted) return signal.reason;
    throw error;
  }
}
