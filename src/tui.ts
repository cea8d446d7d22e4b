import { tui } from "./opencode/v1/tui.ts";
import { setup } from "./opencode/v2/tui.ts";

/** OpenCode 1 calls `tui`, and OpenCode 2 calls `setup`. */
const plugin: { id: string; tui: unknown; setup: unknown } = { id: "opencode-loopcraft", tui, setup };

export default plugin;
