import { rmSync } from "node:fs";
import { afterAll, vi } from "vitest";
import { makeQuickWorld } from "./quick-world.ts";

/** An empty home for a file's tests, which run LoopCraft in their own process. */
export function useWorld() {
  const world = makeQuickWorld();
  vi.stubEnv("HOME", world.home);
  vi.stubEnv("PATH", world.env.PATH);
  vi.stubEnv("XDG_DATA_HOME", undefined);
  afterAll(() => rmSync(world.root, { recursive: true, force: true, maxRetries: 3 }));
  return world;
}
