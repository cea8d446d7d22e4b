import { pathToFileURL } from "node:url";
import type { Plugin as PluginV2 } from "@opencode/plugin";
import type { PluginModule as PluginV1 } from "@opencode-ai/plugin";
import { shipped } from "../base/package.ts";
import type * as V1 from "./v1/plugin.ts";
import type * as V2 from "./v2/plugin.ts";

/**
 * The path is computed so that OpenCode 2 cannot follow the import. Outside node_modules, OpenCode 2 parses and watches
 * every file that a plugin imports, and loads those files again for each folder.
 */
const load = <Adapter>(file: string): Promise<Adapter> => import(pathToFileURL(shipped("dist", file)).href);

/** OpenCode 1 calls `server`, and OpenCode 2 calls `setup`. Each loads only its own adapter. */
export const entryOf = (id: string, isListed: boolean): PluginV1 & PluginV2.Plugin => ({
  id,
  server: async (input, options = {}) => (await load<typeof V1>("opencode-1.js")).server(input, options, isListed),
  setup: async (context) => (await load<typeof V2>("opencode-2.js")).setup(context, isListed),
});
