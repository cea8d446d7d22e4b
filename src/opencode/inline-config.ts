import { pathToFileURL } from "node:url";
import { parse } from "jsonc-parser";
import { shipped } from "../base/package.ts";

/** A value for `OPENCODE_CONFIG_CONTENT`: the user's own inline config, if they have one, plus this plugin. */
export function inlineConfig(plugin: string, experimental?: object): string {
  const own = parse(process.env.OPENCODE_CONFIG_CONTENT ?? "") ?? {};
  return JSON.stringify({
    ...own,
    experimental: { ...experimental, ...own.experimental },
    plugin: [...(own.plugin ?? []), plugin],
  });
}

/** The folder of the entry that LoopCraft lists itself, or a file in it. */
export const unattendedEntry = (file = ""): string => pathToFileURL(shipped("dist", "unattended", file)).href;
