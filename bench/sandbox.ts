// What the sandbox costs, and whether real projects work in it.
//   bun bench/sandbox.ts [FOLDER...]
// Each folder is a clone that may be changed. Its setup and checks run in an empty home that has made-up credentials.
import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { quoted, runShell } from "../src/base/shell.ts";
import { gatherChecks } from "../src/checks/find.ts";
import { runCheck } from "../src/checks/run.ts";
import { findSetup } from "../src/checks/setup.ts";
import { Config } from "../src/config/config.ts";
import { Sandbox } from "../src/sandbox/sandbox.ts";
import { binaryOf } from "../tests/rig/version.ts";
import { makeProject, makeWorld, onPath, writeAll } from "../tests/rig/world.ts";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const timeoutMs = 900_000;
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

const world = makeWorld();
writeAll(world.home, {
  ".aws/credentials": "made-up\n",
  ".ssh/id_ed25519": "made-up\n",
  ".netrc": "machine made-up.example login a password b\n",
  ".npmrc": "update-notifier=false\n//made-up.example/:_authToken=made-up\n",
});
process.env.RUSTUP_HOME ??= join(homedir(), ".rustup");
process.env.HOME = world.home;
for (const name of ["npm_config_cache", "npm_config_userconfig"]) delete process.env[name];

const sandboxOf = (root: string) => new Sandbox({ root, commonDir: join(root, ".git"), settingsDir: root }, true);

/** The launcher runs under Node in the `loopcraft` command, and under OpenCode's own runtime in the plugin. */
async function costOfOneCommand() {
  const { dir: cwd } = makeProject(world, {});
  const bunFlags = "'--config=/dev/null' '--no-env-file'";
  const runtimes = { Node: quoted(onPath("node")), "OpenCode 2": `${quoted(binaryOf(2))} ${bunFlags}` };
  for (const [name, runtime] of Object.entries(runtimes)) {
    const added = [];
    for (let round = 0; round < 41; round++) {
      const began = performance.now();
      const prefix = sandboxOf(cwd)
        .prefix()
        .replace(`${quoted(process.execPath)} ${bunFlags}`, runtime);
      const { outcome, output } = await runShell(`exec ${prefix} bash -c true`, { cwd, timeoutMs });
      if (outcome !== "passed") throw new Error(output);
      const middle = performance.now();
      await runShell("true", { cwd, timeoutMs });
      added.push(middle - began - (performance.now() - middle));
    }
    console.log(`Under ${name}, confining adds ${median(added).toFixed(0)} ms to a command.`);
  }
}

const resultOf = ({ outcome, tests = [] }) =>
  `${outcome}, ${tests.filter(({ status }) => status === "passed").length} of ${tests.length} tests`;

/** The confined run comes first, so that it has to fill the caches itself. */
async function tryProject(dir: string) {
  const { exec } = sandboxOf(dir);
  const setup = findSetup(dir);
  const installed = setup && (await exec(setup, { purpose: "setup", cwd: dir, timeoutMs, env: { CI: "true" } }));
  if (installed && installed.outcome !== "passed") return console.log(`${basename(dir)}: ${installed.output}`);
  for (const check of await gatherChecks(dir, Config.parse({}))) {
    const inside = [];
    const outside = [];
    for (let round = 0; round < ROUNDS; round++) {
      inside.push(await runCheck(check, { dir, timeoutMs, exec }));
      outside.push(await runCheck(check, { dir, timeoutMs }));
    }
    const [confined, free] = [inside, outside].map((runs) => median(runs.map(({ ms }) => ms)));
    const results = `confined ${resultOf(inside[0])}, ${confined} ms; free ${resultOf(outside[0])}, ${free} ms`;
    console.log(`${basename(dir)}, \`${check.command}\`: ${results}; ${(confined / free).toFixed(3)} times`);
    if (resultOf(inside[0]) !== resultOf(outside[0])) console.log(inside[0].output.slice(-2000));
  }
}

if (process.argv.length === 2) await costOfOneCommand();
for (const dir of process.argv.slice(2)) await tryProject(resolve(dir));
await runShell(`chmod -R u+w ${quoted(world.root)}`, { cwd: "/", timeoutMs });
rmSync(world.root, { recursive: true, force: true });
