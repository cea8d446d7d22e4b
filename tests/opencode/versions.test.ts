// The command on a machine whose OpenCode changes. These tests name their versions, so they run once.
import { readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { terminal } from "../cli/rig.ts";
import { call, honest, ON_BUN, steps } from "../rig/calculator.ts";
import { PLUGIN } from "../rig/opencode.ts";
import { writeAll } from "../rig/world.ts";

const blocked = (summary: string) => call("loop_report", { status: "blocked", summary });

test("a loop that was paused under OpenCode 1 is finished under OpenCode 2", async () => {
  const work = (turn) => (turn.step === 2 && turn.attempt === 1 ? [blocked("Which way?")] : honest(turn));
  const user = await terminal({ plan: steps(2), work }, {}, { version: 1 });
  expect((await user.loopcraft("run", "Build a calculator", "--yes")).code).toBe(2);
  expect(user.stepCommits()).toEqual([1]);
  const before = user.state().budget.tokens;

  user.install(2);
  expect((await user.loopcraft("hint", "THE-USUAL-WAY")).code).toBe(0);
  expect(await user.loopcraft("resume")).toMatchObject({ code: 0, err: "" });
  expect(user.stepCommits()).toEqual([1, 2]);
  expect(user.state().budget.tokens).toBe(before + 2200);
  const last = user.model.requests.at(-1);
  expect(last.body.tools.map((tool) => tool.function.name)).toContain("shell");
  expect(last.system).toContain("THE-USUAL-WAY");
});

test.each([1, 2] as const)(
  "check loads the plugin in OpenCode %i, and init writes what that reads",
  async (version) => {
    const user = await terminal({}, {}, { version });
    const unlisted = await user.loopcraft("check");
    expect(unlisted.out).toMatch(new RegExp(`^ok +OpenCode: ${version}\\.\\S+ loads the plugin$`, "m"));
    expect(unlisted.out).toMatch(/^warning +OpenCode's config does not load LoopCraft here/m);
    await user.loopcraft("init");
    expect(user.read("tui.json") !== undefined).toBe(version === 1);
    const listed = await user.loopcraft("check");
    expect(listed.code).toBe(0);
    expect(listed.out).not.toContain("warning");
  },
);

test("init turns a listed file, which OpenCode 2 passes over, into the package's folder", async () => {
  const listing = (spec: string) => `{\n  // Ours\n  "plugin": [["${spec}", { "review": true }]]\n}\n`;
  const files = { ...ON_BUN, "opencode.json": listing(`${PLUGIN}/dist/index.js`) };
  const user = await terminal({ files }, {}, { version: 2 });
  expect((await user.loopcraft("check")).out).toContain("does not load LoopCraft here");
  expect((await user.loopcraft("init")).out).toContain("opencode.json: now lists the plugin by its folder");
  expect(user.read("opencode.json").replace(/\s+/g, "")).toBe(listing(PLUGIN).replace(/\s+/g, ""));

  const native = JSON.stringify({ plugins: [{ package: PLUGIN }] });
  user.put({ "opencode.json": native });
  expect((await user.loopcraft("init")).out).toContain("has the plugin already");
  expect(user.read("opencode.json")).toBe(native);
});

test("check fails when OpenCode starts and does not load the plugin", async () => {
  const user = await terminal({}, {}, { version: 2 });
  user.env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ plugins: ["-opencode-loopcraft-unattended"] });
  const { code, out } = await user.loopcraft("check");
  expect(out).toMatch(/^error +OpenCode did not load LoopCraft/m);
  expect(code).toBe(1);
});

test("an unknown major version is refused by name", async () => {
  const user = await terminal();
  const bin = join(user.world.root, "future");
  writeAll(bin, { opencode: "#!/bin/sh\necho opencode v3.0.1\n" });
  user.env.PATH = bin + delimiter + user.env.PATH;
  for (const command of [["check"], ["init"], ["run", "Build a calculator"]]) {
    const { code, out, err } = await user.loopcraft(...command);
    expect(out + err).toContain("This is OpenCode 3.0.1, and LoopCraft runs on OpenCode 1 and 2.");
    expect(code).toBe(1);
  }
});

test("the terminal words the next commands itself, and leaves quoted text as it is", async () => {
  const quoted = "I cannot import ./loop_status.js, and /loop_resume is no route.";
  const tickets = () => ({ work: () => [blocked(quoted)] });
  const user = await terminal({ config: { checks: { test: "true" } }, tickets }, {}, { version: 2 });
  const { code, out } = await user.loopcraft("run", "Build a calculator", "--worktree", "--name", "calc", "--yes");
  expect(code).toBe(2);
  expect(out).toContain(quoted);
  expect(out).toMatch(/^loopcraft hint <text> --loop calc: tell the agent what it lacks/m);
  expect(out.replace(quoted, "")).not.toContain("/loop_");
});

test("a worktree gets the provider and the agents of the checkout's uncommitted config", async () => {
  const user = await terminal({ config: { checks: { test: "true" } }, tickets: () => ({}) }, {}, { version: 2 });
  const global = "../../home/.config/opencode/opencode.json";
  const { provider, ...rest } = JSON.parse(user.read(global));
  provider.scripted.options.baseURL = "{file:../address.txt}";
  user.put({
    [global]: JSON.stringify(rest),
    "../address.txt": user.model.url,
    "opencode.json": JSON.stringify({ provider, default_agent: "mason" }),
    ".opencode/agents/mason.md": "---\ndescription: Builds\nmode: primary\n---\nYOU-ARE-A-MASON\n",
  });
  const { code, err } = await user.loopcraft("run", "Build a calculator", "--worktree", "--name", "calc", "--yes");
  expect({ code, err }).toEqual({ code: 0, err: "" });
  expect(user.model.requests.at(-1).system).toContain("YOU-ARE-A-MASON");
  expect(user.git("diff", "--name-only", "main", "loopcraft/calc")).toBe("src/subtract.js\ntest/subtract.test.js");

  const [{ dir }] = JSON.parse((await user.loopcraft("list", "--json")).out);
  expect(readdirSync(dirname(dir))).toEqual([".opencode", "calc"]);
  expect((await user.loopcraft("drop", "--loop", "calc")).code).toBe(0);
  expect(readdirSync(dirname(dir))).toEqual([]);
  expect(user.read(".opencode/agents/mason.md")).toContain("YOU-ARE-A-MASON");
});
