import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call, honest } from "../rig/calculator.ts";
import { hostConfig, PLUGIN } from "../rig/opencode.ts";
import { planTurn } from "../rig/story.ts";
import { onPath, until, writeAll } from "../rig/world.ts";
import { terminal } from "./rig.ts";

const NAMES = ["subtract", "multiply", "divide"];
const work = (name: string) => honest({ step: NAMES.indexOf(name) + 1 });
const story = (name: string) => ({ plan: [{ title: `Add ${name}` }], work: () => work(name) });

function ticketsOf(user, names: string[]) {
  user.put(Object.fromEntries(names.map((name) => [`../${name}.md`, `# Build ${name}\n`])));
  return names.map((name) => `../${name}.md`);
}

test("an evening and a morning, with a provider and options that only the checkout's uncommitted config has", async () => {
  const blocked = [call("loop_report", { status: "blocked", summary: "Round it?" })];
  const user = await terminal({
    tickets: (name) => ({
      ...story(name),
      work: ({ system }) => (name === "divide" && !system.includes("Do not round") ? blocked : work(name)),
    }),
  });
  rmSync(join(user.world.home, ".config/opencode/opencode.json"));
  const options = { setup: "touch installed", checks: { test: "test -f installed && npm test" } };
  user.put({ "opencode.json": JSON.stringify(hostConfig(user.model.url, { plugin: [[PLUGIN, options]] })) });
  const evening = await user.loopcraft("queue", ...ticketsOf(user, ["subtract", "divide"]), "--yes", "--max-cost", "5");
  expect(evening).toMatchObject({
    code: 2,
    out: expect.stringMatching(/== divide\n[\s\S]*Round it\?[\s\S]*loopcraft resume --loop divide: /),
  });
  expect((await user.loopcraft("list")).out).toMatch(
    /^divide +paused +step 1 of 1: .*Round it\?\nsubtract +done +1 of 1 step\n$/,
  );
  expect((await user.loopcraft("status", "--loop", "divide")).out).toMatch(
    /Spent \d+ actions, .* of \$5\.00.*whole queue/,
  );
  expect(await user.loopcraft("land")).toMatchObject({
    code: 1,
    err: expect.stringContaining("--loop: divide, subtract"),
  });
  expect((await user.loopcraft("land", "--loop", "divde")).err).toContain('Did you mean "divide"');
  await user.loopcraft("hint", "Do not round", "--loop", "divide");
  expect((await user.loopcraft("resume", "--loop", "divide")).code).toBe(0);
  for (const name of ["subtract", "divide"])
    expect(await user.loopcraft("land", "--loop", name)).toMatchObject({
      code: 0,
      out: expect.stringContaining("has landed"),
    });
  expect([user.stepCommits(), user.git("status", "--porcelain")]).toEqual([[1, 1], "?? opencode.json"]);
  expect((await user.loopcraft("report", "--loop", "divide")).out).toMatch(
    /Build divide[\s\S]*Add divide[\s\S]*divide is in src/,
  );
});

test("Ctrl-C pauses a queue, and the same command goes on", async () => {
  let isStuck = true;
  const user = await terminal({
    tickets: (name) => ({ ...story(name), work: () => (isStuck ? [{ hang: true }] : work(name)) }),
  });
  const command = ["queue", ...ticketsOf(user, ["subtract", "divide"]), "--yes", "--land", "--jobs", "1"];
  const first = user.loopcraft(...command);
  await until("the first works", () => user.agents.get("subtract")?.attempts[1]);
  first.child.kill("SIGINT");
  expect((await first).code).toBe(130);
  expect(JSON.parse((await user.loopcraft("list", "--json")).out).map(({ phase }) => phase)).toEqual([
    "waiting",
    "paused",
  ]);
  isStuck = false;
  expect([
    (await user.loopcraft(...command)).code,
    user.stepCommits(),
    user.agents.get("subtract").attempts[0],
  ]).toEqual([0, [1, 1], 1]);
});

test("a queue starts its OpenCode again, and still counts what was spent before", async () => {
  // The check's parent is the OpenCode that the queue has started. A confined check could not signal it.
  const check = "if [ -f src/divide.js ] && mkdir ~/killed; then kill -9 $PPID; fi";
  const user = await terminal({
    tickets: story,
    config: { checks: { test: check }, experiments: false, sandbox: false },
  });
  const tickets = ticketsOf(user, ["subtract", "divide"]);
  const { code, out } = await user.loopcraft("queue", ...tickets, "--yes", "--jobs", "1", "--max-cost", "5");
  expect([code, out]).toEqual([0, expect.stringMatching(/== divide\nOpenCode ended .* was started again/)]);
  expect(out).toMatch(/subtract +done +\$0\.0\d+ +1 of 1 step/);
  const [, total] = /have cost (\S+) in all/.exec(out);
  expect((await user.loopcraft("status", "--loop", "divide")).out).toContain(`${total} of $5.00`);
});

test.skipIf(!onPath("tmux"))("in a terminal, a plan can be asked for again, edited and approved", async () => {
  const planning = ({ user }) =>
    planTurn([{ title: user.includes("Shorter") ? "Second" : "First", details: "With care." }]).map((reply) => ({
      tools: reply.tools,
    }));
  const user = await terminal({ tickets: (name) => ({ ...story(name), planning }) });
  writeAll(user.world.root, { editor: '#!/bin/sh\nsed s/Second/Edited/ "$1" > ~/edited && cat ~/edited > "$1"\n' });
  const env = { ...user.env, EDITOR: join(user.world.root, "editor") };
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-S", join(user.world.root, "tmux"), ...args], {
      cwd: user.dir,
      env,
      encoding: "utf8",
    });
  const command = `node ${resolve("dist/cli.js")} queue ${ticketsOf(user, ["subtract"])}; echo "exit $?"; read _`;
  tmux("new-session", "-d", "-x", "120", "-y", "120", command);
  onTestFinished(() => void tmux("kill-server"));
  const sees = (text: RegExp) => until(`${text}`, () => text.test(tmux("capture-pane", "-p")));
  await sees(/1\. First\s+│ +With care\.[\s\S]*Ask for another/);
  tmux("send-keys", "a");
  await sees(/What should be different/);
  tmux("send-keys", "Shorter", "Enter");
  await sees(/1\. Second[\s\S]*Ask for another/);
  tmux("send-keys", "e");
  await sees(/1\. Edited[\s\S]*Ask for another/);
  tmux("send-keys", "y");
  await sees(/subtract +done[\s\S]*exit 0/);
  expect(user.git("log", "-1", "--format=%s", "loopcraft/subtract")).toBe("Edited");
});
