import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { PLUGIN } from "../tests/rig/opencode.ts";
import { VERSION } from "../tests/rig/version.ts";
import type { Files } from "../tests/rig/world.ts";

export interface Contender {
  name: string;
  plugin?: string;
  /** How to make it prompt again and again. Without this, only what it costs unused is measured. */
  again?: { text: string; agent?: string; files?: Files; home?: Files };
}

const DIG = "---\nname: dig\ndescription: dig\ncontinue_until: artifact_exists(never)\ncontinue_max: 25\n---\nDig.\n";

const OURS: Contender[] = [
  { name: "bare" },
  {
    name: "floor",
    plugin: new URL(VERSION === 1 ? "floor/index.js" : "floor", import.meta.url).href,
    again: { text: "again" },
  },
  {
    name: "LoopCraft",
    plugin: PLUGIN,
    again: {
      text: "|dig| go",
      files: {
        ".opencode/functions/dig.md": DIG,
        ".opencode/loopcraft.json": '{"continuation": {"cooldownSeconds": 0}}',
      },
    },
  },
];

/** OpenCode 2 has a loop of its own, which needs no plugin. */
export const GOAL: Contender = { name: "/goal" };

const PEERS: Record<string, Contender["again"]> = {
  rolebox: {
    text: "|dig| go",
    agent: "digger",
    home: {
      ".config/opencode/rolebox/digger/role.yaml":
        "name: digger\ndescription: Digs\nmode: primary\nprompt: You dig.\nfunctions: [dig]\n",
      ".config/opencode/rolebox/digger/functions/dig.md": DIG,
    },
  },
};

/** Each argument is the folder of an installed plugin, or its entry file. */
export function contenders(paths: string[]): Contender[] {
  const others = paths.map((path): Contender => {
    const manifest = resolve(path, "package.json");
    const {
      name = path,
      version = "",
      main = "",
    } = existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")) : {};
    return {
      name: `${name} ${version}`.trim(),
      plugin: pathToFileURL(resolve(path, VERSION === 1 ? main : "")).href,
      again: PEERS[name],
    };
  });
  return [...OURS, ...(VERSION === 2 ? [GOAL] : []), ...others];
}
