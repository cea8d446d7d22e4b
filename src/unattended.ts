// The entry that the `loopcraft` binary adds to OpenCode's plugins. Under the main entry's own name it would replace
// the user's listing of the plugin, and with it their options.
import type { PluginModule } from "@opencode-ai/plugin";
import { server } from "./opencode/plugin.ts";

const plugin: PluginModule = { id: "opencode-loopcraft-unattended", server };

export default plugin;
