import { describe, expect, test } from "vitest";
import { bash, call, done, GREEN, honest, ON_BUN, RED, source, steps, testOf, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { planTurn } from "../rig/story.ts";
import { SIGNALS } from "../rig/world.ts";

const begin = useDirect();
const FIX = [{ title: "Fix add" }];
const add = (body: string) => write("src/add.js", source("add", body));
const cases = (...pairs: number[][]) =>
  pairs.map(([a, b]) => `test("${a} + ${b}", () => assert.equal(add(${a}, ${b}), ${a + b}));\n`).join("");

describe("the verdict", () => {
  test("a finding that survives pauses, and only the user's approval commits it", async () => {
    const rig = await begin({
      files: RED,
      plan: FIX,
      work: () => [write("test/add.test.js", testOf("add", 6)), done()],
    });
    expect((await rig.run()).reason).toMatchObject({
      code: "finding",
      message: expect.stringContaining("test/add.test.js"),
    });
    expect([rig.attempts[1], rig.stepCommits()]).toEqual([2, []]);
    expect((await rig.goOn("approve")).steps[0]).toMatchObject({ status: "done", attempts: 2 });
    await rig.sees(/Read this first:\n! Step 1: Accepted by you: test\/add.test.js/);
  });

  test("the user's rules are told to the agent beforehand, and enforced", async () => {
    const rules = [{ pattern: "console\\.log", message: "Use the logger.", files: "src/**" }];
    const rig = await begin({ config: { rules, maxAttempts: 1 }, work: () => [add("console.log(a) ?? a + b")] });
    expect((await rig.run()).reason.message).toContain("src/add.js:1: [project-rule] Use the logger.");
    for (const { user } of rig.turns)
      expect(user).toContain("- Use the logger. (No added line in src/** may match /console\\.log/.)");
  });

  test("an old failure is tolerated until the last step, unless the plan tolerates it for good", async () => {
    const strict = await begin({ files: RED, plan: steps(2), config: { maxAttempts: 1 } });
    expect(await strict.run()).toMatchObject({ step: 2, reason: { code: "attempts" } });
    expect(await strict.command("approve")).toMatchObject({ refused: true });
    const lenient = await begin({ files: RED, planning: () => planTurn(steps(1), { baseline: "tolerate" }) });
    expect((await lenient.run()).phase).toBe("done");
    await lenient.sees(/Still failing, as at the start: add of 8 and 2/);
  });

  test("an empty diff passes only if the step's own check went from red to green", async () => {
    const plan = [
      { title: "Prepare", check: "test -f ../ready" },
      { title: "Idle", check: "true" },
    ];
    const rig = await begin({ plan, config: SIGNALS, work: () => [bash("echo > ../ready"), done()] });
    expect(await rig.run()).toMatchObject({ step: 2, reason: { code: "oscillation" } });
    expect(rig.stepCommits()).toEqual([1]);
  });

  test("the final checks see a later step undo an earlier one", async () => {
    const plan = [{ title: "Write it", check: "test -f a.txt" }, { title: "Lose it" }];
    const rig = await begin({ plan, work: ({ step }) => [bash(step === 1 ? "touch a.txt" : "rm a.txt")] });
    expect((await rig.run()).reason).toMatchObject({
      code: "check",
      message: expect.stringContaining("test -f a.txt"),
    });
    await rig.goOn("approve");
    await rig.sees(/Accepted by you: the final checks fail/);
  });
});

describe("the corrector", () => {
  const files = { ...RED, "test/add.test.js": testOf("add", 10) + cases([1, 1], [2, 2], [3, 3]) };

  test("two fixes that undo each other are an oscillation", async () => {
    const rig = await begin({
      files,
      plan: FIX,
      config: { maxAttempts: 12 },
      work: ({ attempt }) => [add(attempt % 2 ? "10" : "2")],
    });
    expect([(await rig.run()).reason.code, rig.attempts[1]]).toEqual(["oscillation", 5]);
  });

  test("progress earns further attempts", async () => {
    const work = ({ attempt }) => [add(attempt < 4 ? `a <= ${attempt} ? a + b : 0` : "a + b")];
    const rig = await begin({ files, plan: FIX, config: { maxAttempts: 2 }, work });
    expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 4 });
  });

  test("a blocked agent is heard at once, and a rollback shelves its work", async () => {
    const blocked = call("loop_report", { status: "blocked", summary: "Needs a password." });
    const rig = await begin({
      config: { onFailure: "rollback" },
      work: () => [add("777"), write(".env", "A=1\n"), blocked],
    });
    expect((await rig.run()).reason).toMatchObject({
      code: "blocked",
      message: expect.stringContaining("Needs a password."),
    });
    expect(rig.git("status", "--porcelain")).toBe("?? .env");
    expect(rig.git("log", "-p", "--glob=refs/loopcraft/*")).toContain("777");
  });

  test("skip removes the agent's work and keeps the user's, even in one file", async () => {
    const lines = Array.from({ length: 20 }, (_, n) => `${n}\n`).join("");
    const rig = await begin({
      files: { ...ON_BUN, "list.txt": lines },
      plan: steps(2),
      config: { maxAttempts: 1 },
      work: (turn) => (turn.step === 1 ? [add("0"), bash("echo agent >> list.txt")] : honest(turn)),
    });
    await rig.run();
    rig.put({ "list.txt": `user\n${rig.read("list.txt")}`, "mine.txt": "mine\n" });
    expect((await rig.goOn("skip")).steps.map(({ status }) => status)).toEqual(["skipped", "done"]);
    expect([rig.read("list.txt"), rig.read("mine.txt"), rig.read("src/add.js")]).toEqual([
      `user\n${lines}`,
      "mine\n",
      GREEN["src/add.js"],
    ]);
    await rig.sees(/! Step 1: Skipped/);
  });

  test("a test that the user deletes during a pause is no finding", async () => {
    const rig = await begin({ files: RED, config: { maxAttempts: 1 } });
    expect((await rig.run()).phase).toBe("paused");
    rig.git("rm", "-q", "test/add.test.js");
    expect((await rig.goOn("resume")).phase).toBe("done");
  });

  test("rollback goes back by a new commit, keeps the user's later work, and the steps run again", async () => {
    const rig = await begin({ plan: steps(2) });
    const [, { commit }] = (await rig.run()).steps;
    rig.put({ "later.txt": "mine\n" });
    expect(await rig.command("rollback", "3")).toMatchObject({ refused: true });
    expect(await rig.goOn("rollback", "2")).toMatchObject({
      phase: "paused",
      step: 2,
      steps: [{ status: "done" }, { status: "pending" }],
    });
    expect([rig.read("src/multiply.js"), rig.read("later.txt")]).toEqual([undefined, "mine\n"]);
    expect(rig.git("rev-list", "HEAD")).toContain(commit);
    expect((await rig.goOn("resume")).phase).toBe("done");
    expect(rig.git("status", "--porcelain")).toBe("");
  });
});
