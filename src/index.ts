import type { PluginModule } from "@opencode-ai/plugin";
import { server } from "./opencode/plugin.ts";

const plugin: PluginModule = { id: "opencode-loopcraft", server };

export default plugin;
