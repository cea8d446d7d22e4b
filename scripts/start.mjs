// Opens OpenCode 2 with this checkout's plugin and the user's own provider, on a folder or on a new example project.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "jsonc-parser";

const EXAMPLE = {
  "package.json": `${JSON.stringify({ name: "calculator", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
  "add.js": "export const add = (a, b) => a + b;\n",
  "add.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { add } from "./add.js";

test("add", () => assert.equal(add(2, 3), 5));
`,
};

function example() {
  const dir = mkdtempSync(join(tmpdir(), "loopcraft-example-"));
  for (const [name, text] of Object.entries(EXAMPLE)) writeFileSync(join(dir, name), text);
  const git = (...args) => execFileSync("git", args, { cwd: dir, stdio: "pipe" });
  git("init");
  git("config", "user.name", "LoopCraft example");
  git("config", "user.email", "example@example.com");
  git("add", "-A");
  git("commit", "--no-gpg-sign", "-m", "Start a calculator");
  return dir;
}

if (!process.stdout.isTTY) {
  console.log("OpenCode's TUI needs a terminal, and this is none. Running `npm run demo` in its place.\n");
  process.exit(spawnSync("npm", ["run", "-s", "demo"], { stdio: "inherit" }).status ?? 1);
}

// npm runs a script in the package's folder, and names the user's own in INIT_CWD.
const given = process.argv[2] && resolve(process.env.INIT_CWD ?? ".", process.argv[2]);
if (given && !existsSync(given)) {
  console.error(`There is no folder at ${given}. Make it, or leave it out for an example project.`);
  process.exit(1);
}
const dir = given ?? example();
const plugin = pathToFileURL(resolve(".")).href;
const own = parse(process.env.OPENCODE_CONFIG_CONTENT ?? "") ?? {};
const config = JSON.stringify({ ...own, plugin: [...(own.plugin ?? []), plugin] });
const env = { ...process.env, OPENCODE_CONFIG_CONTENT: config, PWD: dir };
// A background service that is running already would not get this config.
const { status } = spawnSync("opencode2", ["--standalone"], { cwd: dir, env, stdio: "inherit" });
console.log(`The project is in ${dir}`);
process.exit(status ?? 1);
