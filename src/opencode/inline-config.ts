import { pathToFileURL } from "node:url";
import { parse } from "jsonc-parser";
import { shipped } from "../base/package.ts";

/** A value for `OPENCODE_CONFIG_CONTENT`: the user's own inline config, if they have one, plus `unattendedEntry`. */
export function inlineConfig(file?: string, experimental?: object): string {
  const own = parse(process.env.OPENCODE_CONFIG_CONTENT ?? "") ?? {};
  return JSON.stringify({
    ...own,
    experimental: { ...experimental, ...own.experimental },
    plugin: [...(own.plugin ?? []), unattendedEntry(file)],
  });
}

/** The URL of the plugin entry that LoopCraft adds to an OpenCode's config itself, or of a file in its folder. */
export const unattendedEntry = (file = ""): string => pathToFileURL(shipped("dist", "unattended", file)).href;
