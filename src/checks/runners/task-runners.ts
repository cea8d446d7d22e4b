import type { Runner } from "./runner.ts";

/** These start the other runners, once for each package. */
export const taskRunners: Runner = {
  variables: () => ({
    // For a cached task no runner would start, so its tests would seem to be gone.
    NX_SKIP_NX_CACHE: "true",
    TURBO_FORCE: "true",
    // Nx's daemon would outlive the check.
    NX_DAEMON: "false",
    // Turborepo would hold back the variables that ask for reports.
    TURBO_ENV_MODE: "loose",
  }),
};
