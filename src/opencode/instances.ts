import { existsSync, realpathSync } from "node:fs";
import type { Config, Hooks } from "@opencode-ai/plugin";
import { processWide } from "../base/process-wide.ts";
import { linkedGitDir } from "../git/linked.ts";
import type { BackgroundFeature } from "./background.ts";

/** The plugin as one folder has it. OpenCode makes an instance for each folder, in one process. */
export interface Instance {
  options: Record<string, unknown>;
  config?: Config;
  background?: BackgroundFeature;
}

const instances = processWide("instances", new Map<string, Instance>());

export const instanceIn = (dir: string): Instance | undefined =>
  existsSync(dir) ? instances.get(realpathSync(dir)) : undefined;

/** The user's checkout, if `dir` is in a background loop's worktree. */
export const checkoutOf = async (dir: string): Promise<string | undefined> =>
  linkedGitDir(dir) && (await import("../workspace/background.ts")).backgroundOf(dir)?.checkout;

/** Makes an instance known to the others. One in a background loop's worktree takes the settings of the checkout's. */
export function instanceHooks(dir: string, own: Instance, checkout: Instance | undefined): Hooks {
  const key = realpathSync(dir);
  instances.set(key, own);
  return {
    async config(config): Promise<void> {
      own.config = config;
      // The plugins have been loaded by now.
      for (const [name, value] of Object.entries(checkout?.config ?? {}))
        if (!name.startsWith("plugin")) Object.assign(config, { [name]: value });
    },
    async dispose(): Promise<void> {
      if (instances.get(key) === own) instances.delete(key);
    },
  };
}
