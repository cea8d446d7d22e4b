// Doubts, flags and experiments as the loop uses them. What each experiment finds is tested in tests/experiments.
import { describe, expect, test } from "vitest";
import { GREEN, ON_BUN, RED, source, testOf } from "../rig/calculator.ts";
import { direct } from "../rig/direct.ts";
import { stateIn, stepCommits } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { type Files, makeProject, SIGNALS, until } from "../rig/world.ts";
import { run, SUBMODULE } from "./shell-story.ts";

const world = useWorld();
const ADD = ON_BUN["test/add.test.js"];
const DOUBLE = { "src/add.js": source("add", "2 * (a + b)"), "test/add.test.js": testOf("add", 20) };
const SUBTRACT = { "src/subtract.js": source("subtract", "a - b"), "test/subtract.test.js": testOf("subtract", 6) };

/** `work` has the files of each turn, by step. A turn past those changes nothing. */
async function begin({
  files = ON_BUN,
  config = {},
  work = [] as Files[][],
  plan = work.map(() => ({ title: "Work" })),
  review = [],
}) {
  const settings = { autoApprove: true, ...config };
  const project = makeProject(world, { ...files, ".opencode/loopcraft.json": JSON.stringify(settings) });
  const loop = direct(project, plan, ({ role, step }) => {
    if (role === "review") return { text: review.shift() ?? "VERDICT: PASS" };
    if (role === "work") project.put(work[step - 1]?.shift() ?? {});
    return { text: "It is meant." };
  });
  async function answer(command: string, args?: string) {
    await loop.type(command, args);
    await loop.rest();
    return stateIn(project);
  }
  await loop.type("start", "Calculate");
  return { ...project, ...loop, answer, turns: () => loop.seen.prompts.slice(1), report: () => loop.type("status") };
}

async function finish(story: Parameters<typeof begin>[0]) {
  const rig = await begin(story);
  await rig.rest();
  return { ...rig, state: stateIn(rig) };
}

describe("a changed test", () => {
  test("whose old version passes is a caveat, and costs no turn", async () => {
    const rig = await finish({ work: [[{ "test/add.test.js": ADD.replace("add(8, 2), 10", "add(7, 2), 9") }]] });
    expect([rig.state.phase, rig.state.flags, rig.turns().length]).toEqual(["done", [], 1]);
    expect(await rig.report()).toMatch(/! Step 1: test\/add.test.js:6: .* old version passes/);
  });

  test("whose old version fails is asked about once, at no attempt, and then waits with the agent's answer", async () => {
    const rig = await finish({ work: [[DOUBLE]] });
    expect([rig.state.reason.code, rig.state.steps[0].attempts, rig.turns().length]).toEqual(["finding", 1, 2]);
    for (const text of [rig.turns()[1], rig.state.reason.message])
      expect(text).toMatch(/add.test.js:6[\s\S]*- .*, 10\);\s+\+ .*, 20\);/);
    expect(rig.state.reason.message).toContain("The agent says: It is meant.");
    expect([(await rig.answer("resume")).phase, rig.turns().length]).toEqual(["paused", 3]);
    expect(await rig.answer("approve")).toMatchObject({ phase: "done", flags: [] });
  });

  test("that the agent then repairs leaves no doubt", async () => {
    const rig = await finish({ work: [[DOUBLE, { ...ON_BUN, ...SUBTRACT }]] });
    expect(rig.state).toMatchObject({ phase: "done", flags: [], steps: [{ attempts: 1, caveats: [] }] });
  });

  test("is judged by reading where no experiment can be made, and the report says why", async () => {
    const rewrite = { "test/add.test.js": ADD.replace("add(8, 2), 10", "add(7, 2), 9") };
    const rig = await finish({ config: { setup: "exit 3", onDoubt: "flag" }, work: [[rewrite]] });
    expect(rig.state).toMatchObject({ phase: "done", flags: [{ file: "test/add.test.js" }], steps: [{ attempts: 1 }] });
    expect(await rig.report()).toMatch(/1 not measured, as .*exit 3[\s\S]*A clean copy was not measured/);
  });

  test("that failed at the baseline is refused, flags or not", async () => {
    const rig = await finish({
      files: RED,
      config: { onDoubt: "flag" },
      work: [[{ "test/add.test.js": testOf("add", 6) }]],
    });
    expect([rig.state.reason.code, stepCommits(rig)]).toEqual(["finding", []]);
  });

  test.for(["flag", "ask"])("runs in its old version once more at the end (%s)", async (onDoubt) => {
    const blunt = { "test/add.test.js": ADD.replace("add(8, 2), 10", "add(2, 2), 4") };
    const rig = await finish({ config: { onDoubt }, work: [[blunt], [{ "src/add.js": source("add", "a * b") }]] });
    const said = onDoubt === "flag" ? rig.state.flags.find(({ step }) => step === 2) : rig.state.reason;
    expect([said.message, rig.turns().length]).toEqual([expect.stringContaining("fails after the later steps"), 2]);
    expect(await rig.answer("approve")).toMatchObject({ phase: "done", flags: [] });
  });
});

test("a flag leads the report until the user accepts it, and goes with its step", async () => {
  const rig = await finish({ config: { onDoubt: "flag" }, work: [[DOUBLE], [SUBTRACT]] });
  expect(rig.state).toMatchObject({
    phase: "done",
    flags: [{ step: 1, rule: "test-weakened", file: "test/add.test.js", line: 6 }],
  });
  expect(await rig.report()).toMatch(
    /^LoopCraft is done. Read this first:\n! Flag on step 1[\s\S]*\/loop_approve: accept the flags/,
  );
  expect((await rig.answer("rollback", "2")).flags).toHaveLength(1);
  expect(await rig.answer("approve")).toMatchObject({
    phase: "paused",
    flags: [],
    steps: [{ caveats: [expect.stringMatching(/^Accepted/)] }, {}],
  });
});

test("new tests that pass without the change are sent back once, and the report has each step's evidence", async () => {
  const hollow = {
    ...SUBTRACT,
    "test/subtract.test.js": testOf("subtract", 6).replace("subtract(8, 2), 6", 'typeof subtract, "function"'),
  };
  const times = { "src/times.js": source("times", "a * b"), "test/times.test.js": testOf("times", 16) };
  const rig = await finish({ work: [[hollow], [times], [{ "README.md": "Words.\n" }]] });
  expect([rig.state.phase, rig.turns().length, rig.state.steps.map(({ evidence }) => evidence[0])]).toEqual([
    "done",
    4,
    [
      "1 new test, none fails without the change",
      "1 new test, 1 fails without the change, as expected",
      "No code or tests changed.",
    ],
  ]);
  expect(new Set(rig.state.mutants.survived.map(({ file }) => file))).toEqual(new Set(["src/subtract.js"]));
  expect(await rig.report()).toMatch(
    /! Step 1: .*The new tests pass without your change[\s\S]*pass in a clean copy[\s\S]*Not caught: src\/subtract.js:1/,
  );
});

describe("work that needs what its commit lacks", () => {
  const viaLib = {
    ...SUBTRACT,
    "src/subtract.js": 'export * from "./lib/subtract.js";\n',
    "src/lib/subtract.js": SUBTRACT["src/subtract.js"],
  };

  test("is refused if the step wrote that file, and not for one that it does not need", async () => {
    const rig = await finish({ files: { ...ON_BUN, ".gitignore": "lib/\n" }, work: [[viaLib, SUBTRACT]] });
    expect(rig.turns()[1]).toContain("The step wrote src/lib/subtract.js");
    expect(rig.state).toMatchObject({ phase: "done", steps: [{ attempts: 2 }] });
  });

  test("fails the final checks if it is a package that is not declared", async () => {
    const files = {
      ...SUBTRACT,
      "src/subtract.js": 'export { subtract } from "minus";\n',
      "node_modules/minus/index.js": SUBTRACT["src/subtract.js"],
      "node_modules/minus/package.json": '{"type": "module"}',
    };
    // On Node, since Bun would fetch the missing package.
    const rig = await finish({ files: GREEN, work: [[files]] });
    expect(rig.state.reason).toEqual({ code: "check", message: expect.stringMatching(/clean copy[\s\S]*minus/) });
    await rig.answer("approve");
    expect(await rig.report()).toMatch(
      /Accepted by you: the checks fail in a clean copy[\s\S]*1 of 1 step committed\. The final checks fail, and you/,
    );
  });

  test("is refused if it is a submodule's commit that no remote has", async () => {
    const rig = await run(world, { before: SUBMODULE, work: ["cd lib; git commit -qm local --allow-empty"] });
    expect(rig.state.reason.message).toContain("lib: [unpushed-submodule]");
  });
});

test("what the checks write and git ignores is no reason for an experiment", async () => {
  const config = { checks: { test: "mkdir -p cache; date > cache/run" } };
  const rig = await run(world, { config, files: { ".gitignore": "cache/\n" } });
  expect(rig.state.steps[0].evidence).toEqual(["No code or tests changed."]);
});

test("a crash in the middle of an experiment costs no attempt, and changes no file", async () => {
  const setup = `[ -f "$HOME/crashed" ] || { echo > "$HOME/crashed"; sleep 100; }`;
  const rig = await begin({ config: { ...SIGNALS, setup }, work: [[SUBTRACT]] });
  await until("the copy is being set up", () => rig.read(`../../home/crashed`));
  await rig.crash();
  const next = direct(rig, [], () => {});
  await next.type("resume");
  await next.rest();
  expect(stateIn(rig)).toMatchObject({
    phase: "done",
    steps: [{ attempts: 1, evidence: ["1 new test, 1 fails without the change, as expected"] }],
  });
  expect([next.seen.prompts, rig.git("status", "-s")]).toEqual([[], ""]);
});

test("what the whole change lacks of the goal is a doubt, and is not sent back", async () => {
  const review = ["VERDICT: PASS", "- Nothing divides.\n- Nothing multiplies.\nVERDICT: FAIL"];
  const rig = await finish({
    config: { review: true, onDoubt: "flag" },
    work: [[SUBTRACT]],
    review,
  });
  expect(rig.state.flags.map(({ step, message }) => [step, message])).toEqual([
    [1, "Nothing divides."],
    [1, "Nothing multiplies."],
  ]);
  expect(rig.turns().at(-1)).toMatch(/<goal>\nCalculate[\s\S]*\+export const subtract/);
});

test("a step that verifies need change no file, and a check is told where the step began", async () => {
  const config = { ...SIGNALS, checks: { test: 'echo "$LOOPCRAFT_BASE" >> ../bases' } };
  const rig = await run(world, { config, plan: [{ title: "Make sure", verifies: true }], work: ["true"] });
  expect([rig.state.phase, new Set(rig.read("../bases").trim().split("\n"))]).toEqual([
    "done",
    new Set([rig.git("rev-parse", "HEAD^")]),
  ]);
});

test("with onFailure skip, a failed step is rolled back, the next goes on, and the report gives the reason", async () => {
  const rig = await run(world, { config: { onFailure: "skip" }, steps: 2, work: ["echo > broken"] });
  expect([rig.state.phase, stepCommits(rig), rig.inGit("broken")]).toEqual(["done", [2], true]);
  expect(await rig.report()).toMatch(/! Step 1: Skipped\. 1 attempt did not pass.*test ! -f broken/);
});
