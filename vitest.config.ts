import { defineConfig } from "vitest/config";
import { SlowFirst } from "./tests/rig/order.ts";

// A file that starts OpenCode is named *.host.test.ts, and `npm run test:v1` runs those again on OpenCode 1.
export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    exclude: ["tests/fixtures/**"],
    globalSetup: "tests/rig/build.ts",
    setupFiles: "tests/rig/setup.ts",
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000 } },
    // A worker mostly starts other programs, so V8's optimizing compiler costs it more time than it saves.
    execArgv: ["--no-opt"],
    sequence: { sequencer: SlowFirst },
    // Tests often wait, so three workers keep two cores busy. In `test:v1` each has an OpenCode, and two are enough.
    maxWorkers: process.env.OPENCODE_VERSION === "1" ? 2 : 3,
  },
});
