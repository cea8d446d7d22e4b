// A world without the start-up work that its tests are not about. The benchmarks use the plain one.
import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { GREEN, ON_BUN } from "./calculator.ts";
import { makeWorld, onPath, type World, writeAll } from "./world.ts";

const BUN = fileURLToPath(new URL("../../node_modules/.bin/bun", import.meta.url));

/**
 * npm takes twice as long to start as the calculator's tests take to run, and a loop runs them about ten times. So for
 * the calculator's own package.json, `npm test` goes straight to its script. Any other call reaches the real npm.
 */
const QUICK_NPM = {
  "on-node.json": GREEN["package.json"],
  "on-bun.json": ON_BUN["package.json"],
  npm: `#!/bin/sh
if [ "$*" = test ] && cmp -s package.json "\${0%/*}/on-node.json"; then exec node --test; fi
if [ "$*" = test ] && cmp -s package.json "\${0%/*}/on-bun.json"; then exec bun test; fi
exec '${onPath("npm")}' "$@"
`,
};

export function makeQuickWorld(): World {
  const world = makeWorld();
  writeAll(join(world.root, "bin"), QUICK_NPM);
  symlinkSync(BUN, join(world.root, "bin/bun"));
  writeAll(world.root, { "models.json": "{}" });
  Object.assign(world.env, {
    PATH: join(world.root, "bin") + delimiter + world.env.PATH,
    // Half of OpenCode's start goes into its catalog of models. The scripted model is in the config.
    OPENCODE_MODELS_PATH: join(world.root, "models.json"),
    // Its index of files and Bun's last stage of compiling do not pay off in a few seconds.
    OPENCODE_DISABLE_FFF: "1",
    BUN_JSC_useFTLJIT: "0",
  });
  return world;
}
