import type { PluginModule } from "@opencode-ai/plugin";
import { server } from "./opencode/plugin.ts";

export type { FunctionContext, FunctionHandlers, ToolEvent } from "./functions/handler-api.ts";

const plugin: PluginModule = { id: "opencode-loopcraft", server };

export default plugin;
