import { rmSync } from "node:fs";
import { request } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { makeProject, makeWorld } from "../rig/world.ts";
import { startView } from "./browser.ts";

const world = makeWorld();
const project = makeProject(world, {});
let view: Awaited<ReturnType<typeof startView>>;
beforeAll(async () => {
  view = await startView(project);
});
afterAll(async () => {
  expect(await view.stop()).toEqual([0, null]);
  rmSync(world.root, { recursive: true, force: true });
});

const status = (url: string, options = {}) =>
  new Promise((resolve, reject) => {
    const asked = request(url, options, (response) => {
      resolve(response.statusCode);
      response.destroy();
    });
    asked.on("error", reject).end();
  });

async function firstMessage(route: string) {
  let text = "";
  for await (const chunk of (await fetch(view.url + route)).body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (text.includes("\n\n")) return JSON.parse(/^data: (.*)$/m.exec(text)[1]);
  }
}

test.each(["", "main.js", "loops", "functions", "stately"])(
  "/%s needs the token, and our own Host and Origin",
  async (route) => {
    const { origin, port } = new URL(view.url);
    expect(await status(view.url + route, { headers: { origin } })).toBe(200);
    expect(await status(`${origin}/${route}`)).toBe(403);
    expect(await status(`${origin}/${"a".repeat(22)}/${route}`)).toBe(403);
    for (const headers of [{ host: `other.example:${port}` }, { origin: "http://other.example" }, { origin: "null" }])
      expect(await status(view.url + route, { headers })).toBe(403);
  },
);

test("the page's script is under 150 kB", async () => {
  const { byteLength } = await (await fetch(`${view.url}main.js`)).arrayBuffer();
  expect(byteLength).toBeGreaterThan(10_000);
  expect(byteLength).toBeLessThan(150_000);
});

test("it serves no other file", async () => {
  expect(await status(`${view.url}loops/..%2Fa/journal/0`)).toBe(422);
  expect(await status(`${view.url}..%2Fcli.js`)).toBe(404);
});

test("a damaged state file is named", async () => {
  project.put({ ".opencode/loop-state.json": '{"version":' });
  expect((await (await fetch(`${view.url}loops`)).json()).problem).toContain("loop-state.json cannot be read");
});

test("a loop whose process died is shown as paused, to Stately too, and its file is left alone", async () => {
  const budget = { enabled: false, actionsCount: 0, maxActions: 1, estimatedCostUsd: 0, maxCostUsd: 1 };
  const steps = [{ title: "One", status: "active", attempts: 0 }];
  const text = JSON.stringify({ version: 1, goal: "A goal", phase: "executing", steps, budget, snapshot: {} });
  project.put({ ".opencode/loop-state.json": text });
  const { loops } = await (await fetch(`${view.url}loops`)).json();
  const { loop } = await (await fetch(`${view.url}loops/${loops[0].name}`)).json();
  expect([loop.phase, loop.reason.code]).toEqual(["paused", "restart"]);
  expect(await firstMessage("stately")).toMatchObject({ name: "loop", snapshot: { value: { paused: "waiting" } } });
  expect(project.read(".opencode/loop-state.json")).toBe(text);
});
