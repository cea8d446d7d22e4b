import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CERTIFICATES } from "../rig/environment.ts";
import { openSession, startOpenCode } from "../rig/opencode.ts";
import { makeWorld } from "../rig/world.ts";
import { terminal } from "./rig.ts";

const root = mkdtempSync(join(tmpdir(), "loopcraft-package-"));
const source = join(root, "source");
// npm tells its scripts where it was run, and a second npm would believe that.
const env = Object.fromEntries(
  Object.entries({ ...process.env, ...CERTIFICATES }).filter(
    ([name]) => !/^npm_(config_local_prefix|package|lifecycle)/.test(name),
  ),
);
const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 1e8 })).stdout;

beforeAll(async () => {
  const files = (await run(".", "git", "ls-files", "-z", "-co", "--exclude-standard")).split("\0");
  for (const file of files.filter((each) => each && existsSync(each))) cpSync(file, join(source, file));
  await run(source, "git", "init", "-q");
  await run(source, "git", "add", "-A");
  await run(
    source,
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--no-gpg-sign",
    "-qm",
    "source",
  );
  symlinkSync(resolve("node_modules"), join(source, "node_modules"));
});
afterAll(() => rmSync(root, { recursive: true, force: true }));

const WAYS = {
  async "a tarball"() {
    const [{ filename, files }] = JSON.parse(await run(source, "npm", "pack", "--json", "--pack-destination", root));
    const paths = files.map(({ path }) => path);
    const shipped = [
      "machines/loop.md",
      "functions/plan.md",
      "prompts/step.md",
      "dist/loopcraft.schema.json",
      "dist/types/index.d.ts",
      "dist/types/functions/handler-api.d.ts",
      "dist/tui.js",
      "dist/workflows.js",
      "src/opencode/v2/recorded-shell",
    ];
    expect(paths).toEqual(expect.arrayContaining(shipped));
    expect(paths.filter((path) => /^(tests|bench|scripts|dist\/types\/loop)\//.test(path))).toEqual([]);
    return join(root, filename);
  },
  "a git URL": async () => `git+file://${source}`,
};

describe.for(Object.keys(WAYS))("installed from %s", (way) => {
  const home = join(root, way);
  beforeAll(async () => {
    mkdirSync(home);
    writeFileSync(join(home, "package.json"), "{}");
    await run(home, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await WAYS[way]());
  }, 600_000);

  test.for([2, 1] as const)("it runs a loop and loads in OpenCode %i", async (version) => {
    // Here nothing is left out to save time: npm, OpenCode's catalog and its snapshots are as a user has them.
    const binary = join(home, "node_modules/.bin/loopcraft");
    const user = await terminal({}, { snapshot: true }, { binary, version, world: makeWorld() });
    expect(await user.loopcraft("init")).toMatchObject({ code: 0 });
    expect([await user.loopcraft("run", "Build it", "--yes"), user.stepCommits()]).toMatchObject([{ code: 0 }, [1]]);
    expect(existsSync(join(home, "node_modules/@temporalio"))).toBe(false);
    expect((await user.loopcraft("fleet", "worker")).err).toContain("npm install @temporalio/activity");
    const host = await startOpenCode(user.world, {}, version);
    try {
      expect((await (await openSession(host, user.dir)).command("loop_status")).text).toContain("LoopCraft is done");
    } finally {
      await host.kill();
    }
  });
});
