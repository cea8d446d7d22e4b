import type { Runner } from "./runner.ts";

/**
 * Nx and Turborepo start the other runners. For a cached task they start none, so its tests would seem to be gone.
 * Turborepo would also hold back the variables that ask for reports, and Nx's daemon would outlive the check.
 */
export const taskRunners: Runner = {
  variables: () => ({ NX_SKIP_NX_CACHE: "true", NX_DAEMON: "false", TURBO_FORCE: "true", TURBO_ENV_MODE: "loose" }),
};
