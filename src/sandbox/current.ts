import { AsyncLocalStorage } from "node:async_hooks";
import { requireLock } from "../base/fence.ts";
import { runShell } from "../base/shell.ts";
import type { Exec, Sandbox } from "./sandbox.ts";

/** What applies to all that a loop's or a ticket's actor starts. `sandbox` is absent if the user has switched it off. */
export interface Confined {
  sandbox?: Sandbox;
  /** Arguments for a git that runs in `cwd`, which make it run its filters in the sandbox. */
  filters?(cwd: string): string[];
}

const current = new AsyncLocalStorage<Confined>();

export const confined = (): Confined | undefined => current.getStore();

export const whileConfined = <T>(given: Confined, work: () => T): T => current.run(given, work);

/** Runs each command that may run the agent's code: checks, setup, stages and experiments. */
export const exec: Exec = (command, options) => {
  requireLock();
  const now = confined();
  if (!now) throw new Error("a command of the project's was to run outside an actor, where nothing confines it");
  return (now.sandbox?.exec ?? runShell)(command, options);
};
