import { execFileSync, spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { bash, GREEN, honest, steps, write } from "../rig/calculator.ts";
import { PLUGIN, SHELL_TOOL } from "../rig/opencode.ts";
import { planTurn } from "../rig/story.ts";
import { VERSION } from "../rig/version.ts";
import { SIGNALS, until } from "../rig/world.ts";
import { terminal } from "./rig.ts";

/** Every process below this one. */
function descendants(pid: number): number[] {
  const table = execFileSync("ps", ["-eo", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const pairs = table.map((line) => line.trim().split(/\s+/).map(Number));
  const below = (parent: number) =>
    pairs.filter(([, ppid]) => ppid === parent).flatMap(([child]) => [child, ...below(child)]);
  return below(pid);
}
const alive = (pids: number[]) =>
  execFileSync("sh", ["-c", `ps -o stat= -p ${pids.join(",")} | grep -v Z || true`], { encoding: "utf8" }).trim();

test("a given plan waits for approval, and runs with the user's own listing of the plugin", async () => {
  const user = await terminal(
    { planning: () => [write("ARCHITECTURE.md", "Small.\n")] },
    { plugin: [[PLUGIN, { maxAttempts: 3 }]] },
  );
  user.put({ "../plan.md": "\uFEFF1. Add \u001b[31msubtract\r\n" });
  const planned = await user.loopcraft(
    "run",
    "Build it",
    "--plan",
    "../plan.md",
    "--model",
    "scripted/two",
    "--max-cost",
    "9",
  );
  expect(planned).toMatchObject({
    code: 2,
    out: expect.stringMatching(/1\. Add .*subtract[\s\S]*loopcraft approve: /),
  });
  expect(planned.out).not.toContain("\u001b");
  // The loop's session stays in the old folder, so the loop needs a new one.
  user.rename();
  const { code, out } = await user.loopcraft("approve", "--json");
  const lines = out
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, lines.at(-1).phase, lines.at(-1).snapshot]).toEqual([0, "done", undefined]);
  expect(lines.map(({ phase }) => phase)).toContain("executing");
  expect(lines.at(-1).budget).toMatchObject({ enabled: true, maxCostUsd: 9, actionsCount: 4 });
  expect(user.state().snapshot.context.task.config.maxAttempts).toBe(3);
  expect(new Set(user.turns.map(({ model }) => model))).toEqual(new Set(["two"]));
  expect(JSON.parse((await user.loopcraft("status", "--json")).out)).toEqual(lines.at(-1));
});

test("Ctrl-C pauses, a kill leaves nothing running, and stop ends a loop in another process", async () => {
  const user = await terminal({
    config: { ...SIGNALS, checks: { test: "if [ -f src/subtract.js ]; then : > ../checking; sleep 300; fi" } },
  });
  const checking = async (running) => {
    await until("the check runs", () => user.read("../checking") === "");
    user.put({ "../checking": "seen" });
    return descendants(running.child.pid);
  };
  const first = user.loopcraft("run", "Build it", "--yes");
  const started = await checking(first);
  first.child.kill("SIGINT");
  expect([(await first).code, user.state().reason.code, alive(started)]).toEqual([130, "user", ""]);

  const second = user.loopcraft("resume");
  const restarted = await checking(second);
  second.child.kill("SIGKILL");
  await until("all has ended", () => alive(restarted) === "");
  expect((await user.loopcraft("status")).out).toContain("paused (restart)");

  const third = user.loopcraft("resume");
  await checking(third);
  expect(await user.loopcraft("run", "Another")).toMatchObject({
    code: 1,
    err: expect.stringContaining("already running"),
  });
  expect(await user.loopcraft("stop")).toMatchObject({ code: 0, out: expect.stringContaining("has stopped") });
  expect((await third).code).toBe(2);
});

test("--yes approves a plan, but no change made while planning and no permission", async () => {
  const planning = () => [bash("touch stray"), ...planTurn(steps(1))];
  const user = await terminal(
    { planning, work: (turn) => [bash("touch ran"), ...honest(turn)] },
    { permission: { bash: { "touch ran": "ask" } } },
  );
  expect([(await user.loopcraft("run", "Build it", "--yes")).code, user.state().phase]).toEqual([
    2,
    "awaiting_approval",
  ]);
  const { code, out } = await user.loopcraft("approve", "--yes");
  expect([code, user.read("ran"), user.attempts[1]]).toEqual([0, undefined, 1]);
  expect(out).toContain(`! Step 1: permission for ${SHELL_TOOL} (touch ran) was refused.`);
  expect(user.turns.at(-1).everything).toContain("Nobody is there to grant this");
});

test("the fifth refusal in a step pauses, and the command can hint, skip and roll back", async () => {
  const asks = [1, 2, 3, 4, 5, 6].map((number) => bash(`touch ran${number}`));
  const user = await terminal(
    { plan: steps(2), work: (turn) => (turn.step === 1 ? asks : honest(turn)) },
    { permission: { bash: "ask" } },
  );
  expect(await user.loopcraft("run", "Build it", "--yes", "--check", "test -f src/add.js")).toMatchObject({
    code: 2,
    out: expect.stringMatching(/step: test -f src.add.js\n[\s\S]*refused 5 times[\s\S]*ran5[\s\S]*loopcraft skip: /),
  });
  expect((await user.loopcraft("hint", "Use", "no", "shell")).code).toBe(0);
  expect((await user.loopcraft("budget", "maxActions=50")).out).toContain("of 50 actions");
  expect([(await user.loopcraft("skip")).code, user.stepCommits()]).toEqual([2, [2]]);
  expect(user.turns.at(-1).system).toContain("Use no shell");
  expect(user.state().snapshot.context.baseline.checks).toMatchObject([{ command: "test -f src/add.js" }]);
  expect(await user.loopcraft("rollback", "2")).toMatchObject({ code: 0, out: expect.stringContaining("has paused") });
  expect([user.read("src/multiply.js"), user.git("status", "--porcelain")]).toEqual([undefined, ""]);
});

// Only Linux shows which processes the agent has started.
if (process.platform === "linux")
  test("what the agent leaves running is ended before the checks", async () => {
    const server = bash("setsid nohup sleep 300 >/dev/null 2>&1 & echo $! > ../pid");
    const check = 'test ! -f ../pid || ! ps -o stat= -p "$(cat ../pid)" | grep -v Z';
    const user = await terminal({
      config: { ...SIGNALS, checks: { test: check } },
      work: (turn) => [server, ...honest(turn)],
    });
    const { code, out } = await user.loopcraft("run", "Build it", "--yes");
    expect([code, user.attempts[1], user.read("../pid")]).toEqual([0, 1, expect.stringMatching(/^\d+/)]);
    expect(out).toContain("Ended what the agent left running: sleep");
  });

test("a state file that the agent forges ends no run, and one that cannot be written is an error", async () => {
  const forgeAndBlock = bash(
    `sleep 0.3; sed 's/"executing"/"done"/; s/"active"/"done"/' .opencode/loop-state.json > .git/forged
    mv .git/forged .opencode/loop-state.json; sleep 1
    rm .opencode/loop-state.json; mkdir .opencode/loop-state.json`,
  );
  const user = await terminal({ work: () => [forgeAndBlock] });
  expect(await user.loopcraft("run", "Build it", "--yes")).toMatchObject({
    code: 1,
    err: expect.stringContaining("could not be saved"),
  });
});

test("bad input gets one message with its fix, and exit code 1", async () => {
  const user = await terminal();
  user.put({ "../bad.md": "- One\nloose\n" });
  const refused = async (args: string[], message: RegExp) => {
    const { code, err } = await user.loopcraft(...args);
    expect([code, err]).toEqual([1, expect.stringMatching(message)]);
    expect(err).not.toMatch(/\n\s+at /);
  };
  await refused(["run", "Go", "--yess"], /Did you mean --yes/);
  await refused(["run", "Go", "--max-cost", "-1"], /dollars above 0/);
  await refused(["run", "Go", "--plan", "none.md"], /no plan file at none.md/);
  await refused(["run", "Go", "--plan", "../bad.md"], /bad.md:2/);
  await refused(["run", "Go", "--plan", "src"], /src is not a file/);
  await refused(["run", "Go", "--dir", "nowhere"], /no folder at nowhere/);
  await refused(["resume"], /no loop here.\nloopcraft run <goal>: /);
  await refused(["run", "Go", "--model", "scripted/twoo"], /Did you mean "scripted\/two"/);
  user.put({ "../../home/.config/opencode/opencode.json": '{"enabled_providers": ["none"]}' });
  await refused(["run", "Go"], /no provider/);
  expect([user.turns, user.state()]).toEqual([[], {}]);
});

test("init lists the plugin and its sidebar once, and keeps comments and line ends", async () => {
  const mine = '\uFEFF{\r\n\t// mine\r\n\t"plugin": ["other"],\r\n}\r\n';
  const user = await terminal({ files: { ...GREEN, "opencode.jsonc": mine } });
  expect((await user.loopcraft("init")).out).toContain('Check "test": npm test');
  const written = [user.read("opencode.jsonc"), user.read("tui.json")];
  expect(written[0]).toMatch(/^\uFEFF\{\r\n\t\/\/ mine\r\n[^/]*"other",\s*"file:\/\/[^"]+"/);
  // OpenCode 2 finds the sidebar in the package that opencode.json lists.
  expect(written[1] && JSON.parse(written[1]).plugin).toEqual(VERSION === 1 ? [expect.any(String)] : undefined);
  await user.loopcraft("init");
  expect([user.read("opencode.jsonc"), user.read("tui.json")]).toEqual(written);
});

test("init writes JSON that passes the project's Biome, whose default is tabs", async () => {
  const user = await terminal({ files: { "biome.json": '{\n\t"root": true\n}\n' } });
  await user.loopcraft("init");
  const { status } = spawnSync(resolve("node_modules/.bin/biome"), ["format", "opencode.json"], { cwd: user.dir });
  expect(status).toBe(0);
});

test("check --run counts the tests with no model, and fails where none ran", async () => {
  const user = await terminal({ files: { "package.json": '{"scripts": {"test": "node --test"}}' } });
  const tests = (body: string) => user.put({ "test/a.test.mjs": `import test from "node:test";\n${body}\n` });
  tests('test("holds", () => {});\ntest("breaks", () => { throw new Error("no"); });');
  const { code, out } = await user.loopcraft("check", "--run");
  expect([code, out]).toEqual([
    0,
    expect.stringMatching(/npm test: 2 tests ran\nwarning .*breaks[\s\S]*1 test file is parsed/),
  ]);
  tests('import "missing";');
  expect(await user.loopcraft("check", "--run")).toMatchObject({
    code: 1,
    out: expect.stringMatching(/^error +No test ran/),
  });
});

test("init --global writes nothing into the project", async () => {
  const user = await terminal();
  expect((await user.loopcraft("init", "--global")).code).toBe(0);
  const own = (name: string) => JSON.parse(user.read(`../../home/.config/opencode/${name}.json`) ?? "{}");
  const listed = [expect.stringMatching(/^file:/)];
  expect(own("opencode")).toMatchObject({ model: "scripted/one", plugin: listed });
  expect(own("tui").plugin).toEqual(VERSION === 1 ? listed : undefined);
  expect(user.git("status", "--porcelain")).toBe("");
});

test("check gives every problem at once, and with files only theirs", async () => {
  const files = { ...GREEN, "good.md": "Be brief.\n", ".opencode/prompts/constitutoin.md": "x" };
  const user = await terminal({ files });
  expect(await user.loopcraft("check")).toMatchObject({
    code: 0,
    out: expect.stringMatching(/warning.*Did you mean "constitution.md"[\s\S]*OpenCode: \d/),
  });
  user.put({
    ".opencode/loopcraft.json": '{"reveiw": true}',
    ".opencode/functions/x.md": "---\ngate: user_aproval\n---\nX\n",
  });
  expect(await user.loopcraft("check")).toMatchObject({
    code: 1,
    out: expect.stringMatching(/"review"[\s\S]*x.md:2.*"user_approval"/),
  });
  expect((await user.loopcraft("check", "good.md")).code).toBe(0);
  expect((await user.loopcraft("check", "good.md", ".opencode/functions/x.md")).code).toBe(1);
});
