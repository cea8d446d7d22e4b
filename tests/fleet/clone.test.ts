import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withClone } from "../../src/fleet/worker/clone.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";

const world = useWorld();
const signal = new AbortController().signal;
const GLOBAL = join(world.home, ".config/opencode");

test("a clone uses the worker's own install of OpenCode's package, so OpenCode 1 downloads nothing", async () => {
  const { dir } = makeProject(world, { ".opencode/loopcraft.json": "{}" });
  const links = await withClone(dir, signal, async (clone) =>
    ["node_modules", "package.json"].map((name) => realpathSync(join(clone.dir, ".opencode", name))),
  );
  expect(links).toEqual([join(GLOBAL, "node_modules"), join(GLOBAL, "package.json")]);
  expect(existsSync(join(GLOBAL, "node_modules"))).toBe(true);
});

test("a project that lists packages of its own for OpenCode gets no links", async () => {
  const own = '{ "dependencies": { "left-pad": "1" } }';
  const { dir } = makeProject(world, { ".opencode/.gitignore": "", ".opencode/package.json": own });
  await withClone(dir, signal, async (clone) => {
    expect(readFileSync(join(clone.dir, ".opencode/package.json"), "utf8")).toBe(own);
    expect(existsSync(join(clone.dir, ".opencode/node_modules"))).toBe(false);
  });
});
