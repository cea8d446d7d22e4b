import { spawnSync } from "node:child_process";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { shipped } from "../../src/base/package.ts";
import { verdictFromFindings } from "../../src/verify/verdict.ts";
import { terminal } from "../cli/rig.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";
import { ticketsIn } from "../tickets/rig.ts";

const world = useWorld();
const PRETTIER = shipped("node_modules/.bin/prettier");

function project() {
  const made = makeProject(world, {
    ".prettierrc": "useTabs: true\n",
    ".prettierignore": "loopcraft.json\npackage*.json\n",
  });
  const config = { checks: { lint: `${PRETTIER} --check . && echo ran` }, maxAttempts: 1 };
  made.put({ ".opencode/loopcraft.json": JSON.stringify(config), "ARCHITECTURE.md": "* not   formatted\n" });
  return made;
}

test("Prettier passes over a loop's files and a private ARCHITECTURE.md", async () => {
  const { run, land } = await ticketsIn(project(), ({ tree }) => tree.put({ "a.js": "a();\n" }));
  await run("a");
  expect((await land("a")).state).toBe("landed");
});

test("Prettier still fails the agent's work", async () => {
  const made = project();
  const { run, land } = await ticketsIn(made, ({ tree }) => tree.put({ "a.js": "a( )\n" }));
  const { dir } = await run("a");
  const { reason } = JSON.parse(made.read(`${relative(made.dir, dir)}/.opencode/loop-state.json`));
  expect(reason.message.match(/\[warn\] \S+\.\w+/g)).toEqual(["[warn] a.js"]);
  expect((await land("a")).state).toBe("idle");
});

test("the agent is told what to do when another tool objects to a loop's files", () => {
  const fault = (message: string) => ({ source: "pre-commit", name: "", strength: "refusal" as const, message });
  const { faults } = verdictFromFindings("hook", [fault("[warn] .opencode/loop-state.json"), fault("[warn] src/a.js")]);
  expect(faults.map(({ fix }) => fix)).toEqual([expect.stringContaining("what this tool ignores"), undefined]);
});

test("init writes files that Prettier accepts, and says what it must ignore", async () => {
  const files = { "node_modules/prettier/package.json": "{}", "tui.json": '{\n  "plugin": ["other"]\n}\n' };
  const user = await terminal({ files });
  expect((await user.loopcraft("init")).out).toContain(".prettierignore");
  const checked = spawnSync(PRETTIER, ["--check", "opencode.json", "tui.json"], { cwd: user.dir, encoding: "utf8" });
  expect([checked.stderr, checked.status]).toEqual(["", 0]);
});
