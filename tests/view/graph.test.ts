import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import mermaid from "mermaid";
import { afterAll, expect, test } from "vitest";
import { createMachine } from "xstate";
import { shippedNames } from "../../src/base/package.ts";
import { readChart } from "../../src/chart/chart.ts";
import { draw } from "../../src/chart/draw.ts";
import { makeProject, makeWorld } from "../rig/world.ts";
import { CLI } from "./browser.ts";
import { outline } from "./outline.ts";

const world = makeWorld();
const { dir, env } = makeProject(world, {
  ".opencode/functions/odd.md": "---\nname: odd\ngate: 'tool_observed(<b>x</b> --> y; %% z)'\n---\nBody.\n",
  ".opencode/functions/broken.md": "---\nname: broken\ngate: no_such_word\n---\nBody.\n",
});
afterAll(() => rmSync(world.root, { recursive: true, force: true }));

const graph = (...args: string[]) => spawnSync("node", [CLI, "graph", ...args], { cwd: dir, env, encoding: "utf8" });

test("a chart's name wins, and function: names the function", () => {
  expect(graph().stdout).toBe(`${draw(readChart("loop"))}\n`);
  expect(graph("function:loop").stdout).toContain("s_gated");
});

test("--json is a config that XState takes, with guards in words", () => {
  const machine = createMachine(JSON.parse(graph("plan", "--json").stdout));
  expect(machine.id).toBe("function:plan");
  expect(machine.getStateNodeById("gated").on.evaluate[0].guard).toEqual({
    type: "artifact_exists(plan) and user_confirmed",
  });
});

test("a function's own words stay text in its diagram", async () => {
  const { svg } = await mermaid.render("odd", graph("odd").stdout);
  expect(svg).toContain("&lt;b&gt;x");
  expect(svg).not.toContain("<b>");
});

test("an unknown name and a broken function are told", () => {
  expect(graph("sesion")).toMatchObject({ status: 1, stderr: expect.stringContaining('Did you mean "session"?') });
  expect(graph("broken")).toMatchObject({ status: 1, stderr: expect.stringContaining("no_such_word") });
});

test("docs/reference/charts.md is made from the charts (to remake it: npx vitest run tests/view/graph --update)", async () => {
  const fenced = (text: string) => `\`\`\`mermaid\n${text}\n\`\`\``;
  const names = shippedNames("machines").sort(
    (a, b) => Number(b === "loop") - Number(a === "loop") || a.localeCompare(b),
  );
  const sections = names.flatMap((name) => [
    `## ${name}`,
    `From [machines/${name}.md](../../machines/${name}.md), which explains it.`,
    fenced(draw(outline(readChart(name)))),
    `<details><summary>With every transition and guard</summary>\n\n${fenced(draw(readChart(name)))}\n\n</details>`,
  ]);
  const intro = `These diagrams are made from the charts that LoopCraft runs. An outline has one arrow between two states and no
guards, and leaves out an arrow that an enclosing state has too. \`loopcraft graph <name>\` prints the full diagram.

After a change to a chart, remake this page with \`npx vitest run tests/view/graph --update\`. A test fails until then.`;
  await expect(`${["# The charts", intro, ...sections].join("\n\n")}\n`).toMatchFileSnapshot(
    "../../docs/reference/charts.md",
  );
});

test("the plugin's entry loads none of the page's code", () => {
  const loadedBy = (file: string): string[] => {
    const text = readFileSync(file, "utf8");
    const imports = [...text.matchAll(/(?:from|^import) "(\.[^"]+)";$/gm)];
    return [text, ...imports.flatMap(([, path]) => loadedBy(join(dirname(file), path)))];
  };
  const entries = ["index.js", "opencode-1.js", "opencode-2.js"].map((file) => join(dirname(CLI), file));
  const code = entries.flatMap(loadedBy).join("\n");
  expect(code).toContain("// src/opencode/page.ts");
  expect(code).not.toMatch(/\/\/ src\/view\/|from "(hono|@hono|@statelyai)/);
});
