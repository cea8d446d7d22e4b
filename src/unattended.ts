// The entry that LoopCraft itself adds to OpenCode's plugins. Under the main entry's own name it would replace the
// user's listing of the plugin, and with it their options.
import { entryOf } from "./opencode/entry.ts";

const plugin: { id: string } = entryOf("opencode-loopcraft-unattended", false);

export default plugin;
