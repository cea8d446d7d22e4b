import { execFileSync } from "node:child_process";

/** The tests on the real OpenCode load dist/. */
export function setup() {
  execFileSync("node", ["scripts/build.mjs"], { stdio: "inherit" });
}
