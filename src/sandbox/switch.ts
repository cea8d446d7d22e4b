import type { Config } from "../config/config.ts";

/** `--no-sandbox` sets this variable, for the command's own process and for the OpenCode that it starts. */
export const NO_SANDBOX = "LOOPCRAFT_NO_SANDBOX";

export const isSandboxOn = (setting: Config["sandbox"]): boolean => setting !== false && !process.env[NO_SANDBOX];
