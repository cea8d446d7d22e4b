import { entryOf } from "./opencode/entry.ts";

export type { FunctionContext, FunctionHandlers, ToolEvent } from "./functions/handler-api.ts";

const plugin: { id: string } = entryOf("opencode-loopcraft", true);

export default plugin;
