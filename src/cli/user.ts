import { setMaxListeners } from "node:events";
import { constants } from "node:os";
import { Problem } from "../base/problem.ts";
import { WORKS_FOR } from "../base/processes.ts";
import { findRepository } from "../git/repository.ts";
import type { Driver } from "../loop/driver.ts";
import { type CliDriverOptions, withCliDriver } from "../opencode/cli-driver.ts";

/** Refuses the shell of this repository's agent, which could otherwise approve its own work. */
export async function requireUser(dir: string): Promise<void> {
  // The agent may run LoopCraft on any other repository, as a project's tests do.
  const worksFor = process.env[WORKS_FOR];
  if (worksFor && worksFor === (await findRepository(dir))?.commonDir)
    throw new Problem(
      "This shell is an agent's that works for a loop of this repository. Only the user can change a loop.",
    );
}

/** A signal that fires at Ctrl-C, SIGTERM or SIGHUP. Its reason is the exit code for that signal. */
export function onInterrupt(): AbortSignal {
  const interruption = new AbortController();
  // Each job of a queue adds a listener.
  setMaxListeners(0, interruption.signal);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(name, () => interruption.abort(128 + constants.signals[name]));
  return interruption.signal;
}

/** Runs `work` with a driver, and sets the exit code to the result. After an interrupt, the signal's code wins. */
export async function drive(
  options: CliDriverOptions,
  work: (driver: Driver, signal: AbortSignal) => Promise<number>,
): Promise<void> {
  const signal = onInterrupt();
  const code = await withCliDriver(options, (driver) => work(driver, signal)).catch((error) => {
    if (!signal.aborted) throw error;
  });
  process.exitCode = signal.aborted ? signal.reason : code;
}
