import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { bash, call, honest, steps } from "../rig/calculator.ts";
import { useOpenCode } from "../rig/loop.ts";
import { openSession, SHELL_TOOL } from "../rig/opencode.ts";
import { RULE } from "../rig/story.ts";
import { SIGNALS, until } from "../rig/world.ts";

const begin = useOpenCode({ permission: { bash: { "echo guarded": "ask" } } });
const AT_ONCE = { "retry-after-ms": "1" };
const hangsOnce = (step) => (turn) => (turn.step === step && turn.attempt === 1 ? [{ hang: true }] : honest(turn));

test("a provider's refusal pauses, and costs no attempt", async () => {
  let down = true;
  const rig = await begin({
    intercept: ({ phase }) => down && phase === "executing" && { status: 401, error: "no luck", headers: AT_ONCE },
  });
  expect(await rig.run()).toMatchObject({
    reason: { code: "provider", message: expect.stringContaining("no luck") },
    steps: [{ attempts: 0 }],
  });
  down = false;
  expect((await rig.goOn("resume")).steps[0]).toMatchObject({ status: "done", attempts: 1 });
});

test.for([429, 500])("a provider's %i that outlasts OpenCode's own retries is waited out", async (status) => {
  let refusals = 6;
  const rig = await begin({
    intercept: ({ phase }) => phase === "executing" && refusals-- > 0 && { status, headers: AT_ONCE },
  });
  expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 1 });
  await rig.sees(/(rate limit was hit|down or overloaded). Trying again in 5 s/);
});

test("a silent provider is stopped when the turn's time is up", async () => {
  const rig = await begin({ work: hangsOnce(1) });
  await rig.plan();
  rig.put({ ".opencode/loopcraft.json": '{"turnTimeoutMinutes": 0.02}' });
  expect(await rig.goOn("approve")).toMatchObject({ reason: { code: "stalled" }, steps: [{ attempts: 0 }] });
});

test.for([
  ["an overflow", { status: 400, error: "This model's maximum context length is 200000 tokens" }],
  ["a full context", { ...bash("true"), usage: [199_000, 10] }],
] as const)("%s inside a step is compacted with the loop's state, and the step goes on", async ([, reply]) => {
  const replies = [reply];
  const rig = await begin({
    intercept: ({ phase, isSummary }) => phase === "executing" && (isSummary ? "SUMMARY" : replies.pop()),
  });
  expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 1 });
  expect(rig.turns.find(({ isSummary }) => isSummary).everything).toMatch(
    /runs a LoopCraft loop[\s\S]*Step 1 of 1: Add subtract/,
  );
  expect(rig.turns.at(-1).everything).toContain("SUMMARY");
  expect(rig.turns.at(-1).system).toContain(RULE);
});

test("an open permission shows, notifies and stops the clock, and its rejection costs no attempt", async () => {
  const rig = await begin({ work: () => [bash("echo guarded")] });
  await rig.plan();
  rig.put({ ".opencode/loopcraft.json": '{"turnTimeoutMinutes": 0.1, "notify": "cat > ../told"}' });
  await rig.command("approve");
  await until("notify has run", () => rig.read("../told")?.includes("echo guarded"));
  await sleep(6500);
  expect((await rig.command("status")).text).toMatch(
    new RegExp(`executing.*Waiting for your answer: permission for ${SHELL_TOOL}`, "s"),
  );
  await rig.user.rejectPermission();
  expect(await rig.settle()).toMatchObject({ reason: { code: "permission" }, steps: [{ attempts: 0 }] });
});

test("an open question shows, an answer lets the turn go on, and a dismissal pauses", async () => {
  const ask = call("question", {
    questions: [{ header: "Sign", question: "Which sign?", options: [{ label: "Minus", description: "-" }] }],
  });
  const rig = await begin({ plan: steps(2), work: (turn) => [ask, ...honest(turn)] });
  await rig.approve();
  const isAskedIn = (step: number) =>
    until("the question shows", () => rig.state().step === step && rig.state().questions?.[0]?.includes("Which sign?"));
  await isAskedIn(1);
  await rig.user.answerQuestion("Minus");
  await isAskedIn(2);
  await rig.user.dismissQuestion();
  expect(await rig.settle()).toMatchObject({
    reason: { code: "permission" },
    steps: [{ status: "done" }, { attempts: 0 }],
  });
});

test("a deleted session pauses, and another goes on with a prompt that stands alone", async () => {
  const rig = await begin({ work: hangsOnce(1) });
  await rig.approve();
  await until("the step starts", () => rig.attempts[1]);
  await rig.user.remove();
  expect((await rig.settle()).reason).toMatchObject({ code: "abort", message: expect.stringContaining("deleted") });
  rig.user = await openSession(rig.host(), rig.dir);
  expect((await rig.goOn("resume")).phase).toBe("done");
  expect(rig.turns.at(-1).user).toMatch(/Build a calculator[\s\S]*Step 1 of 1/);
});

test("a chat message during the checks has its changes verified too", async () => {
  const rig = await begin({
    config: {
      ...SIGNALS,
      checks: {
        test: "if [ -f src/subtract.js ]; then touch ../checking; until [ -f chat.txt ]; do sleep 0.05; done; fi",
      },
    },
    chat: () => [bash("echo hello > chat.txt")],
  });
  await rig.approve();
  await until("the checks run", () => rig.read("../checking") === "");
  await rig.user.say("add a greeting");
  expect((await rig.settle()).steps[0]).toMatchObject({ status: "done", attempts: 1 });
  expect(rig.git("show", "HEAD:chat.txt")).toBe("hello");
});

test("a second OpenCode sees the loop, starts no other, can pause it, and then takes it over", async () => {
  const rig = await begin({ work: hangsOnce(1) });
  await rig.approve();
  await until("the step starts", () => rig.attempts[1]);
  const second = await rig.boot();
  try {
    const other = await openSession(second, rig.dir);
    expect((await other.command("loop_status")).text).toContain("executing");
    for (const name of ["loop_start", "loop_resume"])
      expect((await other.command(name, "Another")).text).toContain("already running");
    await other.command("loop_pause");
    await rig.reach("paused");
    await until("the lock is free", async () => !(await other.command("loop_resume")).refused);
    await rig.reach("done");
    expect((await rig.command("status")).text).toContain("LoopCraft is done");
    await rig.user.close();
    expect(rig.state().phase).toBe("done");
  } finally {
    await second.kill();
  }
});

test("quitting pauses the loop", async () => {
  const rig = await begin({ work: hangsOnce(1) });
  await rig.approve();
  await until("the step starts", () => rig.attempts[1]);
  await rig.quit();
  expect((await rig.reach("paused")).reason.code).toBe("restart");
});

test("kill -9 between a commit and its save repeats no step", async () => {
  const hook = "#!/bin/sh\nif [ -f src/subtract.js ] && [ ! -f ../committed ]; then touch ../committed; sleep 60; fi\n";
  const rig = await begin({
    plan: steps(2),
    config: SIGNALS,
    before: ({ put }) => put({ ".git/hooks/post-commit": hook }),
  });
  await rig.approve();
  await until("the commit is made", () => rig.read("../committed") === "");
  await rig.crash();
  expect(rig.state().phase).toMatch(/committing|preparing|paused/);
  await rig.command("status");
  expect(await rig.reach("paused")).toMatchObject({ reason: { code: "restart" }, step: 2 });
  expect((await rig.goOn("resume")).phase).toBe("done");
  expect([rig.stepCommits(), rig.attempts]).toEqual([[1, 2], { 0: 1, 1: 1, 2: 1 }]);
});
