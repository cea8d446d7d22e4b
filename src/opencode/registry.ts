import { existsSync, realpathSync } from "node:fs";
import { processWide } from "../base/process-wide.ts";
import { linkedGitDir } from "../git/linked.ts";
import type { Instance } from "./instance.ts";

/** OpenCode makes an instance of the plugin for each folder, in one process. */
const instances = processWide("folders", new Map<string, Instance>());

/** The plugin may be listed twice, even from two copies of the package. The first to be loaded serves a folder. */
export const served = processWide("served", new WeakSet<object>());

export const instanceIn = (dir: string): Instance | undefined =>
  existsSync(dir) ? instances.get(realpathSync(dir)) : undefined;

/** Makes an instance known to the other instances. Returns a function that unregisters it. */
export function register(instance: Instance): () => void {
  const key = realpathSync(instance.wiring.dir);
  instances.set(key, instance);
  return (): void => {
    if (instances.get(key) === instance) instances.delete(key);
  };
}

/** The user's checkout, if `dir` is in a background loop's worktree. */
export const checkoutOf = async (dir: string): Promise<string | undefined> =>
  linkedGitDir(dir) && (await import("../workspace/background.ts")).backgroundOf(dir)?.checkout;
