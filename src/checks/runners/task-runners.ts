import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Runner } from "./runner.ts";

/** These start the other runners, once for each package. */
export const taskRunners: Runner = {
  variables: ({ dir }) => ({
    // For a cached task no runner would start, so its tests would seem to be gone.
    NX_SKIP_NX_CACHE: "true",
    TURBO_FORCE: "true",
    // Nx's daemon would outlive the check.
    NX_DAEMON: "false",
    // Turborepo would hold back the variables that ask for reports.
    TURBO_ENV_MODE: "loose",
    // An old failure would hide every later package. pnpm 11 changed the variable's name, and npm warns of the old one.
    ...(existsSync(join(dir, "pnpm-workspace.yaml")) && { npm_config_bail: "false", pnpm_config_bail: "false" }),
  }),
};
