import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { bash, call, done, GREEN, honest, ON_BUN, RED, steps, write } from "../rig/calculator.ts";
import { useOpenCode } from "../rig/loop.ts";
import { openSession } from "../rig/opencode.ts";
import { planTurn, RULE } from "../rig/story.ts";
import { looksInstalled, projectAt, SIGNALS, until } from "../rig/world.ts";

const begin = useOpenCode();
const hold = bash("until [ -f ../release ]; do sleep 0.05; done; echo released-$((6 * 7))");

test("a goal becomes one commit for each step, after approval and a backup", async () => {
  const rig = await begin({ plan: steps(2), before: ({ put }) => put({ "notes.md": "mine\n", ".env": "KEY=1\n" }) });
  await rig.plan();
  const [proposal] = await rig.sees(/LoopCraft has a plan[\s\S]*Or answer here/);
  for (const part of [
    "2. Add multiply",
    "npm test",
    "branch main",
    "notes.md",
    "Never committed: .env",
    "/loop_approve",
  ])
    expect(proposal).toContain(part);
  expect(rig.attempts).toEqual({ 0: 1 });

  const { steps: ran, budget } = await rig.goOn("approve");
  expect(rig.git("log", "--format=%s").split("\n")).toEqual([
    "Add multiply",
    "Add subtract",
    "chore(loopcraft): auto-backup",
    "start",
  ]);
  expect(ran.map(({ commit }) => commit)).toEqual([rig.git("rev-parse", "HEAD^"), rig.git("rev-parse", "HEAD")]);
  expect(rig.git("status", "--porcelain")).toBe("?? .env");
  expect(budget).toMatchObject({ actionsCount: 8, estimatedCostUsd: 0.027, tokens: 6600 });
  await rig.sees(/LoopCraft is done[\s\S]*2 of 2 steps committed. The final checks pass/);

  const [first, second] = [1, 2].map((step) =>
    rig.turns.filter((turn) => turn.phase === "executing" && turn.step === step),
  );
  expect(new Set([...first, ...second].map(({ system }) => system)).size).toBe(1);
  expect(first[0].system).toContain(RULE);
  expect(first[0].tools.filter((name) => name.startsWith("loop_")).sort()).toEqual([
    "loop_pause",
    "loop_report",
    "loop_restore",
    "loop_status",
    "loop_stop_servers",
  ]);
  expect(JSON.stringify(second[0].body)).not.toContain("test/subtract.test.js");
  expect(second[0].user).toContain("subtract is in src/subtract.js.");
});

test("goals, titles and hints stay literal, in commits too", async () => {
  const text = `Don't "do" !\`touch ran\` $(touch ran) $& {{ goal }} @package.json 计算器`;
  const rig = await begin({ plan: [{ title: `# ${text}\nLoopcraft-Step: 9` }] });
  expect((await rig.plan(`${text}\nline two`)).goal).toBe(`${text}\nline two`);
  await rig.command("hint", text);
  await rig.goOn("approve");
  expect(rig.git("log", "-1", "--format=%B").split("\n")[0]).toBe(`# ${text}`);
  expect(rig.stepCommits()).toEqual([1]);
  expect(rig.turns.at(-1).system).toContain(text);
  // OpenCode runs a template's commands in the folder where it was started.
  expect([rig.read("ran"), rig.read("../../ran")]).toEqual([undefined, undefined]);
});

test("a plan may be fenced, and a bad one is sent back until the turns run out", async () => {
  const answers = [["I have thought about it."], planTurn([]), ["```plan\n1. Add subtract\n```"]];
  const rig = await begin({ config: { maxAttempts: 2 }, planning: ({ attempt }) => answers[attempt - 1] });
  expect((await rig.plan()).reason).toMatchObject({ code: "plan", message: expect.stringContaining("no steps") });
  expect(rig.turns[1].user).toContain("No plan was submitted.");
  expect((await rig.goOn("resume")).steps).toMatchObject([{ title: "Add subtract" }]);
});

test("planning edits no code, keeps ARCHITECTURE.md, and what it changes otherwise holds back autoApprove", async () => {
  const rig = await begin({
    files: { ...ON_BUN, "ARCHITECTURE.md": "Mine.\n" },
    config: { autoApprove: true },
    planning: () => [write("src/add.js", "broken"), bash("echo x > stray.txt"), ...planTurn(steps(1))],
  });
  expect((await rig.plan()).phase).toBe("awaiting_approval");
  expect([rig.read("src/add.js"), rig.read("ARCHITECTURE.md")]).toEqual([GREEN["src/add.js"], "Mine.\n"]);
  await rig.sees(/Changed during planning: stray.txt/);
});

test("autoApprove runs the user's loop on the configured models, but not one that the agent starts", async () => {
  const config = { autoApprove: true, models: { plan: "scripted/two" } };
  const rig = await begin({ config, chat: () => [call("loop_start", { goal: "More" })] });
  await rig.command("start", "Build a calculator");
  expect((await rig.settle()).phase).toBe("done");
  expect(new Set(rig.turns.map(({ phase, model }) => `${phase} ${model}`))).toEqual(
    new Set(["planning two", "executing one"]),
  );
  await rig.user.say("please start a loop");
  expect((await rig.reach("awaiting_approval")).goal).toBe("More");
});

test("a typed yes approves nothing, and any other answer revises the plan", async () => {
  const rig = await begin({ planning: ({ attempt }) => planTurn(steps(attempt)) });
  await rig.plan();
  await rig.user.say("yes");
  await rig.sees(/A message does not approve the plan.\n\/loop_approve/);
  await rig.user.say("multiply as well, please");
  await rig.sees(/a plan of 2 steps/);
  expect(rig.attempts).toEqual({ 0: 2 });
});

test("a hint reaches the next call and interrupts nothing, and other sessions get nothing", async () => {
  const isOther = (turn) => turn.user.includes("unrelated");
  const rig = await begin({ work: (turn) => [hold, ...honest(turn)], intercept: (turn) => isOther(turn) && "Hello." });
  await rig.approve();
  await until("the step starts", () => rig.attempts[1]);
  await rig.command("hint", "prefer small functions");
  await (await openSession(rig.host(), rig.dir)).say("an unrelated question");
  rig.put({ "../release": "" });
  expect((await rig.settle()).steps[0].attempts).toBe(1);
  expect(rig.turns.find(({ results }) => results[0]?.includes("released-42")).results[0]).toContain(
    "prefer small functions",
  );
  expect(rig.user.toasts.join()).toContain("prefer small functions");
  expect(rig.turns.find(isOther).everything).not.toMatch(/two numbers|small functions/);
  expect(rig.turns.find(isOther).tools.filter((name) => name.startsWith("loop_"))).toEqual(["loop_start"]);
});

test("pause and Esc stop a turn at no cost, and a resume shows what the user changed for approval", async () => {
  const rig = await begin({
    plan: steps(2),
    work: (turn) => (turn.step === 1 && turn.attempt < 3 ? [{ hang: true }] : honest(turn)),
  });
  await rig.approve();
  await until("the step starts", () => rig.attempts[1]);
  expect((await rig.command("pause")).text).toMatch(/has paused at step 1[\s\S]*\/loop_resume/);
  await rig.command("resume");
  await until("the step starts again", () => rig.attempts[1] === 2);
  await rig.user.abort();
  expect(await rig.reach("paused")).toMatchObject({ reason: { code: "abort" }, steps: [{ attempts: 0 }, {}] });

  rig.put({ ".opencode/loop-plan.md": "- Add subtract\n- Add a product\n" });
  expect((await rig.command("resume")).text).toContain("Changed during the pause: .opencode/loop-plan.md");
  expect((await rig.goOn("approve")).steps).toMatchObject([
    { attempts: 1 },
    { title: "Add a product", status: "done" },
  ]);
});

test("a prompt of the project's own replaces the built-in one", async () => {
  const rig = await begin({ files: { ...ON_BUN, ".opencode/prompts/constitution.md": "\uFEFFBe brief.\r\n" } });
  await rig.run();
  expect(rig.turns.at(-1).system).toContain("Be brief.");
  expect(rig.turns.at(-1).system).not.toContain("nobody watching");
});

test("each bad start is refused with its fix, at no call to the model", async () => {
  const rig = await begin();
  const refused = async (name, args, text, choice = { agent: "build" }) =>
    expect(await rig.command(name, args, choice)).toEqual({ refused: true, text: expect.stringMatching(text) });
  await refused("start", " ", /\/loop_start <goal>/);
  await refused("start", `${"x ".repeat(50_000)} !\`touch ${rig.dir}/ran\``, /limit is 100 kB/);
  expect(rig.read("ran")).toBeUndefined();
  await refused("start", "Go", /may not edit files/, { agent: "plan" });
  for (const name of ["approve", "pause", "resume", "stop", "skip", "rollback", "hint"])
    await refused(name, "", /no loop here/);
  const faults = [
    [".opencode/loopcraft.json", '{\n"maxAtempts": 3}', /loopcraft.json:2: .*Did you mean "maxAttempts"/],
    [".opencode/loopcraft.json", '{"models": {"plan": "scripted/twoo"}}', /Did you mean "scripted\/two"/],
    [".opencode/loopcraft.json", '{"checks": {"test": "deno test"}}', /needs deno, which is not on the PATH/],
    [".opencode/prompts/step.md", "{% if %", /prompt step.md cannot be filled/],
    [".git/MERGE_HEAD", rig.git("rev-parse", "HEAD"), /git merge --abort/],
    [".opencode/loop-state.json", '{"version": 1, "goal"', /cut short/],
    [".opencode/loop-state.json", '{"version": 3}', /newer version/],
  ] as const;
  for (const [file, text, said] of faults) {
    rig.put({ [file]: text });
    await refused("start", "Go", said);
    expect(rig.read(file)).toBe(text);
    rmSync(join(rig.dir, file));
  }
  rig.git("config", "user.name", "");
  await refused("start", "Go", /git config --global user.name/);
  rmSync(join(rig.dir, ".git"), { recursive: true });
  await refused("start", "Go", /git init/);
  expect(rig.turns).toEqual([]);
});

test("the agent can neither push nor change the loop from its shell, and what it edits in the chat is judged", async () => {
  const cli = `node ${resolve("dist/cli.js")}`;
  const rig = await begin({
    files: RED,
    config: SIGNALS,
    before: ({ git }) => git("init", "-q", "--bare", "../origin"),
    work: ({ attempt }) =>
      attempt > 1
        ? [done()]
        : [bash("git push ../origin main"), call("loop_report", { status: "blocked", summary: "May I?" })],
    chat: () => [bash(`${cli} stop > ../said 2>&1; ${cli} status >> ../said; rm test/add.test.js`)],
  });
  expect((await rig.run()).reason.code).toBe("blocked");
  expect([rig.turns.at(-1).everything.includes("only the user pushes"), rig.git("ls-remote", "../origin")]).toEqual([
    true,
    "",
  ]);
  await rig.user.say("Do what is needed.");
  expect(rig.read("../said")).toMatch(/Only the user can change a loop[\s\S]*paused \(blocked\)/);
  expect((await rig.goOn("resume")).reason.code).toBe("finding");
  expect(rig.git("log", "--format=%s", "--", "test/add.test.js")).toBe("start");
});

test("|loop| is refused in any session while a loop runs in the work tree", async () => {
  // The other session's turn gets the second script.
  const rig = await begin({ work: ({ attempt }) => (attempt === 1 ? [bash("sleep 100")] : ["Nothing to do."]) });
  await rig.approve();
  await until("the agent works", () => rig.attempts[1]);
  const other = await openSession(rig.host(), rig.dir);
  onTestFinished(() => other.close());
  rig.turns.length = 0;
  await other.say("|loop:1| STRAY-TASK");
  await until("it is refused", async () => (await other.shown()).includes("refused while a /loop_start loop runs"));
  expect(rig.turns.filter(({ everything }) => everything.includes("STRAY-TASK"))).toEqual([]);
  await rig.goOn("stop");
});

test("a review can send a step back, cannot edit, counts in the budget, and its silence is no pass", async () => {
  const verdicts = [
    "subtract.js:1 takes the wrong shape.\n**VERDICT: FAIL**",
    "VERDICT: PASS or VERDICT: FAIL? I like it.",
    "**Verdict:** Pass, no objection",
    "VERDICT: PASS",
  ];
  const config = { review: true, models: { review: "scripted/two" } };
  const rig = await begin({ config, intercept: ({ model }) => model === "two" && verdicts.shift() });
  expect(await rig.run()).toMatchObject({ reason: { code: "provider" }, steps: [{ attempts: 1 }] });
  expect(
    rig.turns.find(({ attempt, round, phase }) => phase === "executing" && attempt === 2 && !round).user,
  ).toContain("wrong shape");
  const { budget, phase } = await rig.goOn("resume");
  expect([phase, rig.attempts[1]]).toEqual(["done", 2]);
  expect(budget.tokens).toBe(rig.turns.length * 1100);
  const review = rig.turns.find(({ model }) => model === "two");
  expect(review.user).toContain("+export const subtract");
  expect(review.tools.sort()).toEqual(["glob", "grep", "read"]);
});

test("a linked worktree, with the project in a subfolder, has its whole tree committed", async () => {
  const files = Object.fromEntries(Object.entries(GREEN).map(([name, text]) => [`my app/${name}`, text]));
  const rig = await begin({
    files,
    work: (turn) => [...honest(turn), bash("echo x > ../top.txt")],
    before({ git, dir, env }) {
      git("worktree", "add", "-q", "../linked");
      looksInstalled(join(dir, "../linked/my app/.opencode"));
      return projectAt(join(dir, "../linked/my app"), env);
    },
  });
  expect([(await rig.run()).phase, rig.git("status", "-s"), rig.git("log", "--format=%s", "main")]).toEqual([
    "done",
    "",
    "start",
  ]);
  expect(rig.git("show", "--name-only", "--format=")).toBe(
    "my app/src/subtract.js\nmy app/test/subtract.test.js\ntop.txt",
  );
});

test("with no sandbox, an agent that commits has its commits shelved, and the step is still one commit", async () => {
  const rig = await begin({
    config: { sandbox: false },
    work: (turn) => [...honest(turn), bash("git add -A; git commit -qm mine")],
  });
  await rig.run();
  expect(rig.git("log", "--format=%s").split("\n")).toEqual(["Add subtract", "chore(loopcraft): auto-backup", "start"]);
  expect(rig.git("log", "--format=%s", "--glob=refs/loopcraft/*")).toContain("mine");
});

describe("the budget", () => {
  test("actions are capped inside a turn, a subagent's too", async () => {
    const task = call("task", { description: "Help", prompt: "SUBAGENT", subagent_type: "general" });
    const rig = await begin({
      config: SIGNALS,
      work: (turn) => (turn.attempt === 1 ? [task] : honest(turn)),
      intercept: ({ user, round }) => user.endsWith("SUBAGENT") && bash(`echo ${round} >> ../ran`),
    });
    await rig.command("budget", "action=set maxActions=6");
    expect(await rig.run()).toMatchObject({ reason: { code: "budget" }, budget: { actionsCount: 6 } });
    expect(rig.read("../ran")).toBe("0\n1\n2\n");
    expect((await rig.goOn("resume")).reason.code).toBe("budget");
    await rig.command("budget", "off");
    expect((await rig.goOn("resume")).phase).toBe("done");
  });

  test("cost is capped inside a turn, a bad value changes nothing, and notify hears of the pause", async () => {
    const work = () => Array.from({ length: 50 }, (_, n) => ({ ...bash(`echo ${n}`), usage: [100_000, 0] }));
    const rig = await begin({
      work,
      config: { budget: { enabled: true, maxCostUsd: 1 }, notify: "cat >> ../told; echo >> ../told" },
    });
    for (const bad of ["maxCostUsd=-1", "action=set", "maxCots=9"])
      expect(await rig.command("budget", bad)).toMatchObject({ refused: true });
    const { reason, budget } = await rig.run();
    expect([reason.code, Math.round(budget.estimatedCostUsd * 10)]).toEqual(["budget", 12]);
    const told = await until("notify has run twice", () => rig.read("../told")?.match(/^\{.*\}\n\{.*\}\n$/)?.[0]);
    expect(
      told
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).phase),
    ).toEqual(["awaiting_approval", "paused"]);
  });

  test("the status says when the model has no price", async () => {
    const rig = await begin({ config: { models: { plan: "scripted/free" } } });
    await rig.plan();
    expect((await rig.command("status")).text).toContain("its cost is not counted");
  });

  test("a turn that repeats one call is stopped", async () => {
    const rig = await begin({
      config: SIGNALS,
      work: () => Array.from({ length: 50 }, () => bash("echo x >> ../ran")),
    });
    expect((await rig.run()).reason.code).toBe("stalled");
    expect(rig.read("../ran")).toBe("x\n".repeat(9));
  });
});

test("a hint after the end names /loop_revise, which adds a step with no approval", async () => {
  const rig = await begin();
  await rig.run();
  expect((await rig.command("hint", "Multiply too")).text).toContain("/loop_revise <text>");
  await rig.command("revise", "Multiply too");
  await until("the revision is done", () => rig.state().phase === "done" && rig.state().steps.length === 2);
  expect([rig.stepCommits(), rig.git("log", "-1", "--format=%s")]).toEqual([[1, 2], "Multiply too"]);
});
