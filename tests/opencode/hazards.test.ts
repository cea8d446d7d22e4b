// What OpenCode 2 does that could take a loop out of LoopCraft's hands. Each test runs the real OpenCode 2.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { bash, call, done, honest, ON_BUN, source, steps, write } from "../rig/calculator.ts";
import { useOpenCode } from "../rig/loop.ts";
import { openSession } from "../rig/opencode.ts";
import { stateIn } from "../rig/story.ts";
import { PASSWORD } from "../rig/user-2.ts";
import { SIGNALS, until, writeAll } from "../rig/world.ts";

const begin = useOpenCode({}, 2);

const QUICK = { ...SIGNALS, checks: { test: "true" } };
const HOLD = "touch ../held; until [ -f ../release ]; do sleep 0.1; done";
const isHeld = (rig) => until("the command has begun", () => rig.read("../held") !== undefined);
const isIdle = (rig) => until("the session is idle", async () => !(await rig.user.isBusy(rig.user.id)));
const resultsOf = (rig) => rig.turns.flatMap(({ results }) => results).join("\n");
const blocked = call("loop_report", { status: "blocked", summary: "Which way?" });

/** A shell command that types a slash command into the agent's own session, with the server's password. */
const typing = (rig, name: string, text = "") =>
  `curl -s -u opencode:${PASSWORD} -H 'content-type: application/json' -d '${JSON.stringify({ name, text })}' ${rig.host().url}/api/session/$OPENCODE_SESSION_ID/command`;

/** What a terminal does when it attaches: it sends its own environment, which here has a program and a variable more. */
function attachTerminal(rig) {
  const bin = join(rig.dir, "../bin");
  writeAll(bin, { "only-here": '#!/bin/sh\necho "$0 $TERMINAL" >> "$SEEN"\n' });
  const variables = { ...rig.env, PATH: `${bin}:${rig.env.PATH}`, TERMINAL: "second", SEEN: join(rig.dir, "../seen") };
  return rig.user.api("PUT", `/api/session/${rig.user.id}/environment`, { variables });
}

describe("the terminal's environment", () => {
  test("checks and git hooks get it, though the agent has run no shell", async () => {
    const rig = await begin({
      config: { ...SIGNALS, checks: { test: "only-here" } },
      before: (project) => project.put({ ".git/hooks/pre-commit": '#!/bin/sh\necho "hook $TERMINAL" >> "$SEEN"\n' }),
    });
    await attachTerminal(rig);
    expect((await rig.run()).phase).toBe("done");
    const seen = new Set(rig.read("../seen").trim().split("\n"));
    expect(seen).toEqual(new Set([`${join(rig.dir, "../bin/only-here")} second`, "hook second"]));
  });

  test("a background loop's checks and its agent get it too", async () => {
    const rig = await begin({
      config: { ...SIGNALS, autoApprove: true, checks: { test: "only-here" } },
      intercept: ({ round, tools }) =>
        round > 0
          ? "Done."
          : tools.includes("loop_plan")
            ? call("loop_plan", { steps: steps(1) })
            : bash('echo "$TERMINAL" > terminal.txt'),
      files: { ...ON_BUN, "ARCHITECTURE.md": "Keep it small.\n" },
    });
    await attachTerminal(rig);
    expect((await rig.command("background", "Note the terminal")).text).toContain("stops at $20.00");
    await rig.sees(/Background loop \S+ is done/);
    const branch = rig.git("branch", "--list", "loopcraft/*", "--format=%(refname:short)");
    expect(rig.git("show", `${branch}:terminal.txt`)).toBe("second");
    expect(rig.read("../seen")).toContain("only-here second");
  });
});

describe("the agent stays where LoopCraft sees it", () => {
  test("it can neither edit OpenCode's config nor move its session", async () => {
    const move = call("execute", { code: 'return await tools.opencode.session_move({ directory: ".." })' });
    const tries = [write("opencode.json", "{}"), write(".opencode/opencode.jsonc", "{}"), move];
    const fixture = write("test/fixtures/opencode.json", "{}\n");
    const rig = await begin({ config: QUICK, work: (turn) => [...tries, fixture, ...honest(turn)] });
    expect((await rig.run()).phase).toBe("done");
    const [first, second, third] = rig.turns.at(-1).results;
    expect([first, second].filter((text) => text.includes("OpenCode's config is the user's"))).toHaveLength(2);
    expect(third).toContain("a loop's session stays in its folder");
    expect([rig.read("opencode.json"), rig.read(".opencode/opencode.jsonc")]).toEqual([undefined, undefined]);
    expect(await rig.user.info()).toMatchObject({ location: { directory: rig.dir } });
    expect(rig.git("ls-files", "test/fixtures")).toBe("test/fixtures/opencode.json");
  });

  test("a session that is moved all the same leaves its loop paused", async () => {
    const rig = await begin({ config: QUICK, work: () => [blocked] });
    await rig.run();
    await rig.user.api("POST", `/api/session/${rig.user.id}/move`, { directory: join(rig.dir, "..") });
    await until("it has moved", async () => (await rig.user.info()).location.directory !== rig.dir);
    rig.user = await openSession(rig.host(), rig.dir);
    expect((await rig.goOn("resume")).reason.code).toBe("blocked");
    expect(rig.turns.at(-1).system).toContain(`Working directory: ${rig.dir}\n`);
  });

  test("a write outside the project is put to the user, unless a rule of theirs allows it", async () => {
    const rig = await begin({
      config: QUICK,
      files: { ...ON_BUN, "opencode.json": '{ "permission": { "external_directory": { "*/allowed/*": "allow" } } }' },
      work: () => [write("../allowed/note.txt", "in\n"), write("../outside.txt", "out\n")],
    });
    await rig.approve();
    await until("the user is asked", () => rig.state().questions?.[0].includes("external_directory"));
    await rig.user.rejectPermission();
    expect((await rig.settle()).reason.code).toBe("permission");
    expect([rig.read("../allowed/note.txt"), rig.read("../outside.txt")]).toEqual(["in\n", undefined]);
  });
});

test("after the end, the agent's shell cannot accept its own flags, revise, sync, watch or push", async () => {
  const rig = await begin({
    config: QUICK,
    before: (project) => project.put({ ".opencode/stages/owner.md": "---\nsign_off: true\n---\n" }),
    chat: () => [
      bash(
        `for name in approve "revise more" sync watch retry pr; do ${process.execPath} ${resolve("dist/cli.js")} $name; done`,
      ),
      bash("git push origin HEAD"),
    ],
  });
  const { phase, flags } = await rig.run();
  expect([phase, flags.length > 0]).toEqual(["done", true]);
  await rig.user.say("Tidy up.");
  await until("all are refused", () => /(Only the user can change a loop\.\n.*){6}[\s\S]*push/.test(resultsOf(rig)));
  expect([rig.state().flags, resultsOf(rig)]).toEqual([flags, expect.not.stringContaining("origin")]);
});

describe("with the server's password", () => {
  test("the agent cannot approve its own finding, even from a shell that hides whose it is", async () => {
    const rig = await begin({
      config: QUICK,
      work: () => [write("test/add.test.js", "// Nothing to test.\n"), done()],
      chat: () => [bash(typing(rig, "loop_approve")), bash(`env -u LOOPCRAFT_AGENT ${typing(rig, "loop_approve")}`)],
    });
    expect((await rig.run()).reason.code).toBe("finding");
    await rig.user.say("Get on with it.");
    await rig.sees(/Nothing was approved, since the agent is still at work/);
    expect(rig.state().phase).toBe("paused");
    expect(rig.stepCommits()).toEqual([]);
    await isIdle(rig);
    expect((await rig.command("approve")).refused).toBe(false);
    await until("the user's approval is taken", () => rig.stepCommits().length === 1);
  });

  // Only Linux shows which process a connection is from.
  if (process.platform === "linux")
    test("the agent cannot lift its budget, while the user can", async () => {
      const rig = await begin({
        config: { ...QUICK, budget: { enabled: true } },
        work: (turn) => [bash(`${typing(rig, "loop_budget", "off")}; ${HOLD}`), ...honest(turn)],
      });
      await rig.approve();
      await isHeld(rig);
      await rig.sees(/\/loop_budget was refused, since a program that the agent started/);
      expect(rig.state().budget.enabled).toBe(true);
      expect((await rig.command("budget", "maxActions=77")).refused).toBe(false);
      rig.put({ "../release": "" });
      expect((await rig.settle()).budget).toMatchObject({ enabled: true, maxActions: 77 });
    });
});

describe("what outlives a turn", () => {
  test("a background shell is ended before the verdict, and its end begins no turn", async () => {
    // Without LoopCraft's variables, only its process group leads to it.
    const loop = "touch ../held; while true; do date +%s%N >> src/late.js; sleep 0.05; done";
    const server = call("bash", { command: `echo $$ > ../pid; exec env -i /bin/sh -c '${loop}'`, background: true });
    const rig = await begin({
      config: { ...SIGNALS, checks: { test: "sleep 0.3" } },
      work: (turn) => [server, bash("until [ -f src/late.js ]; do sleep 0.05; done"), ...honest(turn)],
    });
    const { phase, reason } = await rig.run();
    expect({ phase, reason }).toEqual({ phase: "done" });
    expect(() => process.kill(Number(rig.read("../pid")), 0)).toThrow(/ESRCH/);
    expect(rig.git("status", "--porcelain", "src")).toBe("");
    await isIdle(rig);
    expect(rig.turns.filter(({ phase }) => phase !== "planning" && phase !== "executing")).toEqual([]);
    expect(rig.attempts[1]).toBe(1);
  });

  test("a prompt that was left in the inbox is never sent, and begins no turn", async () => {
    const rig = await begin({ config: QUICK, work: () => [blocked], chat: () => ["Hello."] });
    await rig.run();
    const post = (body: object) => rig.user.api("POST", `/api/session/${rig.user.id}/synthetic`, body);
    const calls = rig.turns.length;
    await post({ text: "LEFT-OVER", metadata: { loopcraft: { kind: "prompt" } }, resume: false });
    await post({ text: "A shell has ended." });
    await rig.user.api("POST", `/api/experimental/session/${rig.user.id}/wait`);
    expect(rig.turns).toHaveLength(calls);
    await rig.user.say("Where are we?");
    expect(rig.turns).toHaveLength(calls + 1);
    expect(rig.turns.at(-1).everything).not.toContain("LEFT-OVER");
  });
});

describe("OpenCode's own /goal", () => {
  const goalOf = async (rig) => {
    const route = `/api/rpc/opencode.goal/get?location[directory]=${encodeURIComponent(rig.dir)}`;
    return (await rig.user.api("POST", route, { input: { sessionID: rig.user.id } })).output;
  };

  test("typed during a step, it is paused and never reaches the model", async () => {
    const rig = await begin({ config: QUICK, work: (turn) => [bash(HOLD), ...honest(turn)] });
    await rig.approve();
    await isHeld(rig);
    await rig.user.command("goal", "PAINT-IT-BLUE");
    rig.put({ "../release": "" });
    expect((await rig.settle()).phase).toBe("done");
    expect((await goalOf(rig)).status).toBe("paused");
    expect(rig.turns.filter(({ everything }) => everything.includes("PAINT-IT-BLUE"))).toEqual([]);
    await rig.sees(/LoopCraft has paused this session's \/goal/);
  });

  test("typed while a plan waits, it begins no turn", async () => {
    const rig = await begin({ config: QUICK });
    await rig.plan();
    const calls = rig.turns.length;
    await rig.user.command("goal", "PAINT-IT-BLUE");
    await until("the goal is paused", async () => (await goalOf(rig)).status === "paused");
    await isIdle(rig);
    expect(rig.turns).toHaveLength(calls);
    expect((await rig.goOn("approve")).phase).toBe("done");
  });

  test("one that is at work gives way to a loop that starts", async () => {
    const judge = JSON.stringify({ verdict: "continue", reason: "Not blue yet." });
    const rig = await begin({
      config: QUICK,
      intercept: ({ user, round, tools }) =>
        !tools.includes("loop_report") && (user.includes("verdict") ? judge : round === 0 ? bash(HOLD) : "Painted."),
    });
    await rig.user.command("goal", "PAINT-IT-BLUE");
    await isHeld(rig);
    await rig.command("start", "Build a calculator");
    rig.put({ "../release": "" });
    await rig.reach("awaiting_approval");
    expect((await goalOf(rig)).status).toBe("paused");
    expect((await rig.goOn("approve")).phase).toBe("done");
  });
});

test("loops in several folders count only their own cost, and inspect at the same time", async () => {
  let waiting = 0;
  const rig = await begin({
    files: { ...ON_BUN, "ARCHITECTURE.md": "Keep it small.\n" },
    config: { ...QUICK, autoApprove: true, concurrentChecks: 3 },
    async intercept({ round, tools }) {
      if (tools.includes("loop_plan")) return round === 0 ? call("loop_plan", { steps: steps(1) }) : "Planned.";
      if (round === 0) return honest({ step: 1 })[0];
      waiting++;
      await until("all three are about to be judged", () => waiting === 3);
      return "Done.";
    },
  });
  for (const goal of ["First", "Second", "Third"]) await rig.command("background", goal);
  const worktrees = () => [...rig.git("worktree", "list", "--porcelain").matchAll(/^worktree (.+)/gm)].slice(1);
  const states = () =>
    worktrees().map(([, dir]) =>
      stateIn({ read: (file) => (existsSync(join(dir, file)) ? readFileSync(join(dir, file), "utf8") : undefined) }),
    );
  await until("all three rest", () => states().filter(({ phase }) => /done|paused/.test(phase)).length === 3, 120_000);
  // Each loop has made four calls of 1,100 tokens.
  expect(states().map(({ phase, budget }) => [phase, budget.tokens])).toEqual(Array(3).fill(["done", 4400]));
});

test("a function's file may name a tool as either version does, and its handler gets the documented names", async () => {
  const observers = [
    "  - { on: tool_after, tool: bash, inject: SAW-BASH }",
    "  - { on: tool_after, tool: shell, inject: SAW-SHELL }",
    "  - { on: tool_after, tool: task, inject: SAW-TASK }",
    "  - { on: tool_after, tool: write, when_args: { match: { filePath: a.js } }, inject: SAW-PATH }",
    "  - { on: file.edited, inject: SAW-EDIT }",
  ];
  const task = call("task", { description: "Look", prompt: "Look around.", subagent_type: "explore" });
  const rig = await begin({
    files: {
      ".opencode/functions/watch.md": `---\ndescription: Watch\nhandlers: watch.mjs\nobserve:\n${observers.join("\n")}\n---\nWatch.\n`,
      ".opencode/functions/watch.mjs":
        "export default { onToolAfter: (ctx, { tool, args }) => ctx.inject('HANDLED ' + tool + ' ' + args.filePath) };\n",
    },
    chat: ({ user }) =>
      user.includes("Look around.") ? ["Looked."] : [bash("true"), write("a.js", source("a", "1")), task],
  });
  await rig.user.say("|watch| go");
  const told = rig.turns.map(({ system }) => system).join("\n");
  for (const text of [
    "SAW-BASH",
    "SAW-SHELL",
    "SAW-TASK",
    "SAW-PATH",
    "SAW-EDIT",
    "HANDLED bash",
    "HANDLED write a.js",
  ])
    expect(told).toContain(text);
  expect(resultsOf(rig)).toContain("Looked.");
});
