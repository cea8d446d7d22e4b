import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Variables } from "../base/variables.ts";

/** The variables that a path may name: the environment's, and the user's standard folders. */
export function foldersOf(env: Variables): Variables & { HOME: string } {
  const HOME = env.HOME || homedir();
  return {
    ...env,
    HOME,
    CACHE: env.XDG_CACHE_HOME || join(HOME, ".cache"),
    CONFIG: env.XDG_CONFIG_HOME || join(HOME, ".config"),
    DATA: env.XDG_DATA_HOME || join(HOME, ".local", "share"),
    STATE: env.XDG_STATE_HOME || join(HOME, ".local", "state"),
    CARGO_HOME: env.CARGO_HOME || join(HOME, ".cargo"),
  };
}

const VARIABLE = /\$\{(\w+)\}|\$(\w+)/g;

/** Expands `~` and variables. A path that names an unset variable is left out. A last `/*` or `/**` is dropped. */
export function expand(paths: string[], folders: Variables): string[] {
  const lookUp = (braced?: string, plain?: string): string | undefined => folders[braced ?? plain ?? ""];
  return paths
    .map((path) => path.replace(/^~(?=\/|$)/, "$$HOME").replace(/\/\*{1,2}$/, "/"))
    .filter((path) => [...path.matchAll(VARIABLE)].every(([, braced, plain]) => lookUp(braced, plain)))
    .map((path) => path.replace(VARIABLE, (_, braced, plain) => lookUp(braced, plain) ?? ""));
}

/** A path as the user would type it in the config. */
export const withTilde = (path: string, home: string): string =>
  path.startsWith(`${resolve(home)}/`) ? `~${path.slice(resolve(home).length)}` : path;
