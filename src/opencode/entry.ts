import type { Plugin as PluginV2 } from "@opencode/plugin";
import type { PluginModule as PluginV1 } from "@opencode-ai/plugin";

/** OpenCode 1 calls `server`, and OpenCode 2 calls `setup`. Each loads only its own adapter. */
export const entryOf = (id: string, isListed: boolean): PluginV1 & PluginV2.Plugin => ({
  id,
  server: async (input, options = {}) => (await import("./v1/plugin.ts")).server(input, options, isListed),
  setup: async (context) => (await import("./v2/plugin.ts")).setup(context, isListed),
});
