// Temporal replays these workflows from their histories. So a change must give the same commands for the same events,
// or be behind `patched`. `tests/fleet/replay.test.ts` checks that.
export { loopcraftRepository } from "./repository.ts";
export { loopcraftRun } from "./run.ts";
export { loopcraftWatch } from "./watch.ts";
