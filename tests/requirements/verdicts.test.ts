import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dataHome } from "../../src/base/paths.ts";
import { bash, call, done, source, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { planTurn } from "../rig/story.ts";
import {
  blocked,
  fileWith,
  HALF,
  PATH,
  QUOTIENT,
  statusesIn,
  storyWith,
  submit,
  TICKET,
  WHOLE,
  ZERO,
} from "./division.ts";

const begin = useDirect();

async function run(story = {}, goal = TICKET) {
  const rig = await begin(storyWith(story));
  await rig.plan(goal);
  const end = await rig.goOn("approve");
  return { ...rig, end, statuses: statusesIn(end), report: (await rig.command("status")).text };
}

describe("the verdict", () => {
  test("work that meets the ticket is shown to, and the agent can read the requirements but no test", async () => {
    const look = bash(
      `grep -rs UNSEEN . .git ${dataHome("requirements")} ${dataHome("copies")}; cat ${dataHome("requirements")}/*`,
    );
    const rig = await run({ work: () => [look, ...WHOLE] });
    expect(rig.statuses).toEqual(["met", "met"]);
    expect(rig.end.requirements[1]).toEqual({ text: "divide refuses zero", status: "met", tests: ["by zero"] });
    expect(rig.turns.every(({ everything }) => everything.includes("divide refuses zero"))).toBe(true);
    expect(rig.turns.at(-1).results[0]).toContain("Permission denied");
    expect(rig.turns.flatMap(({ results }) => results).join()).not.toContain("UNSEEN");
    expect(rig.git("ls-files")).not.toContain(PATH);
    expect(rig.report).toMatch(/^LoopCraft is done\.\nRequirements: 2 of 2 met\n/);
    expect(rig.report).toContain("The agent says: It divides");
    expect(rig.report).toContain("The tester's part is 2,200 tokens and $0.0090.");
    expect(rig.end.budget.tokens).toBeGreaterThan(2200);
  });

  test("a criterion that is left out comes back as a step, with the test that failed and no other", async () => {
    const plan = [{ title: "feat(math): add divide" }];
    const rig = await run({ plan, work: ({ step }) => (step === 1 ? HALF : WHOLE) });
    expect([rig.stepCommits(), rig.statuses]).toEqual([
      [1, 2],
      ["met", "met"],
    ]);
    const { user } = rig.turns.find(({ step }) => step === 2);
    expect(user).toMatch(/Dividing by zero throws a RangeError[\s\S]*Missing expected exception[\s\S]*divide\(1, 0\)/);
    expect(user).not.toContain("UNSEEN");
    expect(rig.git("log", "-1", "--format=%s")).toBe("feat(math): meet a requirement: divide refuses zero");
  });

  test("after two repairs it is a doubt, and an approval waives it", async () => {
    const work = ({ step }) => [write("src/note.js", `// ${step}\n`), ...HALF];
    const rig = await run({ work });
    expect([rig.end.phase, rig.stepCommits(), rig.statuses]).toEqual(["paused", [1, 2, 3], ["met", "unmet"]]);
    expect(rig.end.reason.message).toMatch(/requirement-unmet[\s\S]*by zero[\s\S]*The agent says: All criteria/);
    const end = await rig.goOn("approve");
    expect([end.phase, end.flags, statusesIn(end)]).toEqual(["done", [], ["met", "waived"]]);
  });

  test.for(["ask", "skip", "rollback"])(
    "a blocked repair is undone and flagged, with onFailure %s",
    async (onFailure) => {
      const work = ({ step }) =>
        step === 1 ? HALF : [write("src/half.js", "// half\n"), ...blocked("Callers need Infinity.")];
      const rig = await run({ config: { onFailure, onDoubt: "flag" }, work });
      expect([rig.end.phase, rig.end.steps.map(({ status }) => status), rig.attempts[2]]).toEqual([
        "done",
        ["done"],
        1,
      ]);
      expect(rig.read("src/half.js")).toBeUndefined();
      expect(rig.end.flags).toMatchObject([{ rule: "requirement-unmet" }]);
      expect(rig.end.flags[0].message).toMatch(
        /The goal says: "Dividing by zero[\s\S]*The agent says: Callers need Infinity/,
      );
      await rig.command("approve");
      expect([rig.state().flags, statusesIn(rig.state())]).toEqual([[], ["met", "waived"]]);
    },
  );

  test("neither the agent's file nor its link takes the place of the tester's", async () => {
    const { content } = fileWith("assert.ok(divide(1, 0) > 0)");
    const outside = join(begin.world.root, "outside");
    const linked = { ...fileWith(), path: "linked/zero.test.js" };
    const rig = await run({
      config: { onDoubt: "flag" },
      before: (project) => void project.put({ "../../outside/kept": "" }),
      testing: () => [submit({ files: [fileWith(), linked] })],
      work: ({ step }) =>
        step === 1 ? [write(PATH, content), bash(`ln -s ${outside} linked`), ...HALF] : blocked("No."),
    });
    expect(rig.statuses).toEqual(["met", "unmet"]);
    expect(existsSync(join(outside, "zero.test.js"))).toBe(false);
  });

  test("work that lacks the name which the ticket gives is unmet", async () => {
    const work = ({ step }) => (step === 1 ? [write("src/divide.js", source("div", "a / b")), done()] : WHOLE);
    const rig = await run({ work });
    expect(rig.turns.find(({ step }) => step === 2).user).toContain("does not provide an export named 'divide'");
    expect(rig.statuses).toEqual(["met", "met"]);
  });

  test("a name counts as asked for when it is the goal's first word", async () => {
    const requirements = [{ text: "It gives the quotient", quote: "gives a / b", tests: ["the quotient"] }];
    const files = [{ path: PATH, content: fileWith().content.replace("{ divide }", "{ quotientOf as divide }") }];
    const work = ({ step }) => [write("src/divide.js", source(step === 1 ? "div" : "quotientOf", "a / b")), done()];
    const testing = () => [submit({ requirements, files })];
    const rig = await run({ testing, work }, "quotientOf(a, b) in src/divide.js gives a / b");
    expect([rig.stepCommits(), rig.statuses]).toEqual([[1, 2], ["met"]]);
  });

  test("what must stay is met if it passes before and after, unmet if the work breaks it, and unverified if it failed before", async () => {
    const more = `import { add } from "../src/add.js";
test("sums", () => assert.equal(add(8, 2), 10));
test("texts", () => assert.equal(add("a", "b"), "ab"));
test("wishes", () => assert.equal(add(1, 1), 3));`;
    const kept = ["sums", "texts", "wishes"].map((title) => ({ text: title, quote: "", tests: [title], keeps: true }));
    const rig = await run({
      config: { onDoubt: "flag" },
      testing: () => [submit({ requirements: [QUOTIENT, ZERO, ...kept], files: [fileWith(undefined, more)] })],
      work: ({ step }) => (step === 1 ? [write("src/add.js", source("add", "+a + +b")), ...WHOLE] : blocked("No.")),
    });
    expect(rig.statuses).toEqual(["met", "met", "met", "unmet", "unverified"]);
    expect(rig.report).toContain("Its test fails without the change too.");
  });

  test("a rollback makes the requirements pending again", async () => {
    const rig = await run();
    await rig.command("rollback", "1");
    expect(statusesIn(rig.state())).toEqual(["pending", "pending"]);
  });

  test("work that the user has skipped is not sent back to the agent", async () => {
    const plan = [{ title: "Add divide" }, { title: "Refuse zero" }];
    const rig = await run({
      plan,
      config: { onDoubt: "flag" },
      work: ({ step }) => (step === 1 ? HALF : blocked("No.")),
    });
    const end = await rig.goOn("skip");
    expect([end.phase, end.steps.length, statusesIn(end)]).toEqual(["done", 2, ["met", "unmet"]]);
  });
});

describe("what is not verified costs no attempt, and the report says why", () => {
  const FLAKY = `const { existsSync, writeFileSync } = await import("node:fs");
const seen = existsSync(process.env.TMPDIR + "/seen");
writeFileSync(process.env.TMPDIR + "/seen", "");
assert.ok(seen)`;
  const withZero = (body: string) => () => [submit({ files: [fileWith(body)] })];
  const UNVERIFIED = ["unverified", "unverified"];
  const HALF_VERIFIED = ["met", "unverified"];

  test.for([
    [
      "a test that passes whatever the code does",
      withZero("assert.ok(divide)"),
      HALF_VERIFIED,
      /pass without the change too/,
    ],
    ["a flaky test", withZero(FLAKY), HALF_VERIFIED, /"by zero" is flaky/],
    ["a test that hangs", withZero("for (;;);"), UNVERIFIED, /did not end within 4 s/],
    ["a syntax error", withZero("assert.ok(("), UNVERIFIED, /does not load: SyntaxError/],
    [
      "a package that is not installed",
      () => [submit({ files: [fileWith("", 'import "chai";')] })],
      UNVERIFIED,
      /does not load/,
    ],
    ["a package that a test loads late", withZero('await import("chai")'), HALF_VERIFIED, /does not load: .*chai/],
    [
      "a title that matches no test",
      () => [submit({ requirements: [QUOTIENT, { ...ZERO, tests: ["zero"] }] })],
      HALF_VERIFIED,
      /No test with the title "zero" ran/,
    ],
    [
      "a criterion that the tester drops",
      () => [submit({ requirements: [QUOTIENT] })],
      HALF_VERIFIED,
      /the tester wrote no test for it/,
    ],
    ["a runner that is missing", () => [submit({ command: "no-such-runner" })], UNVERIFIED, /could not be started/],
    ["results that cannot be read", () => [submit({ command: "false" })], UNVERIFIED, /cannot be read test by test/],
    [
      "an answer in prose",
      () => ["It looks fine."],
      UNVERIFIED,
      /No test checks the work against the goal\. The tester submitted no tests/,
    ],
    [
      "nothing to test",
      () => [submit({ requirements: [], files: [], command: "" })],
      UNVERIFIED,
      /found nothing that it could test/,
    ],
    [
      "a path outside the project",
      () => [submit({ files: [{ path: "../x.test.js", content: "" }] })],
      UNVERIFIED,
      /is outside the project/,
    ],
    [
      "a file that replaces the source",
      () => [submit({ files: [{ path: "src/add.js", content: "" }] })],
      UNVERIFIED,
      /that is no test/,
    ],
  ])("%s", async ([, testing, statuses, why]) => {
    const rig = await run({
      config: { checkTimeoutSeconds: 4 + (/4 s/.test(why.source) ? 0 : 60), checks: { test: "true" } },
      testing,
      work: () => HALF,
    });
    expect([rig.end.phase, rig.end.flags, rig.end.steps.map(({ attempts }) => attempts)]).toEqual(["done", [], [1]]);
    expect(rig.statuses).toEqual(statuses);
    expect(rig.report).toMatch(why);
    expect(rig.read("../x.test.js")).toBeUndefined();
  });

  test("files that are gone from the machine", async () => {
    const rig = await begin(storyWith({ testing: () => [submit({ files: [fileWith(undefined, "// Gone")] })] }));
    const { snapshot } = await rig.plan(TICKET);
    rmSync(dataHome("requirements", `${snapshot.context.tester.spec.tests.files}.json`));
    expect(statusesIn(await rig.goOn("approve"))).toEqual(UNVERIFIED);
  });
});

describe("the tester's turn", () => {
  test("the tool says what the tests did and what is left out, and the last good call stands", async () => {
    const more = 'test("sums", () => assert.equal(8 + 2, 11));';
    const sums = { text: "Sums", quote: "words that the goal lacks", tests: ["sums", "no such"] };
    const file = { path: "test/sums.test.js", content: fileWith("", more).content.replace(/.*divide.*\n/g, "") };
    const first = submit({ requirements: [QUOTIENT, sums], files: [file], command: `node --test ${file.path}` });
    const rig = await begin(
      storyWith({ testing: () => [first, submit(), submit({ files: [{ path: "/etc/x", content: "" }] })] }),
    );
    const { requirements } = await rig.plan(TICKET);
    const [tried, stored, refused] = rig.testersTurns.at(-1).results;
    expect(tried).toMatch(
      /\[failed\] sums\n[\s\S]*10 !== 11[\s\S]*\[not run\] no such[\s\S]*These tests ran: by zero, sums/,
    );
    expect(tried).toMatch(/unverified:\n- Dividing by zero[\s\S]*drop them:\n- Sums/);
    expect(stored).toMatch(/\[not loaded\] the quotient\n[\s\S]*Cannot find module/);
    expect(refused).toMatch(/^Nothing was stored/);
    expect(requirements.map(({ text }) => text)).toEqual([QUOTIENT.text, ZERO.text]);
  });

  test("the tool names a requirement whose tests pass already, and a file may be given again by its path", async () => {
    const file = { path: "test/sums.test.js", content: 'import { test } from "node:test";\ntest("sums", () => {});\n' };
    const sums = { text: "It sums", quote: "Add divide", tests: ["sums"] };
    const command = `node --test ${file.path}`;
    const calls = [
      submit({ requirements: [sums], files: [file], command }),
      submit({ requirements: [{ ...sums, keeps: true }], files: [{ path: file.path }], command }),
    ];
    const rig = await begin(storyWith({ testing: () => calls }));
    await rig.plan("Add divide");
    const [first, second] = rig.testersTurns.at(-1).results;
    expect(first).toMatch(/pass already.*\n- It sums/);
    expect([second.includes("[passed] sums"), second.includes("pass already")]).toEqual([true, false]);
  });

  test("the assumptions of all three roles lead the approval and the report", async () => {
    const rig = await begin(
      storyWith({
        testing: () => [submit({ assumptions: ["Zero by zero is open."] })],
        planning: () => planTurn([{ title: "Add divide" }], { assumptions: ["Numbers only."] }),
        work: () => [
          ...WHOLE,
          call("loop_report", { status: "done", summary: "Done.", assumptions: ["No rounding."] }),
        ],
      }),
    );
    await rig.plan(TICKET);
    await rig.sees(
      /refuses zero \(1 test\)\n.*\n- Zero by zero is open\. \(tester\)\n- Numbers only\. \(planner\)\n \n1\. Add divide/,
    );
    const { assumptions } = await rig.goOn("approve");
    expect(assumptions).toEqual(["Zero by zero is open.", "Numbers only.", "No rounding."]);
    await rig.sees(/No rounding\. \(agent, step 1\)\nGoal:/);
  });

  test("with the sandbox off, nothing of the tester's runs before the approval, which shows its command", async () => {
    const command = `touch ${begin.world.root}/ran; node --test ${PATH}`;
    const rig = await begin(storyWith({ config: { sandbox: false }, testing: () => [submit({ command })] }));
    await rig.plan(TICKET);
    await rig.sees(/run the tester's tests in a copy of the project, with no sandbox: touch/);
    expect(existsSync(join(begin.world.root, "ran"))).toBe(false);
    expect(statusesIn(await rig.goOn("approve"))).toEqual(["met", "met"]);
    expect(existsSync(join(begin.world.root, "ran"))).toBe(true);
  });

  test("with acceptance off there is no tester, and nothing is called unverified", async () => {
    const rig = await run({ config: { acceptance: false }, work: () => HALF });
    expect([rig.end.phase, rig.testersTurns, rig.statuses]).toEqual(["done", [], []]);
  });

  test("a revision goes to the tester first, with its last call", async () => {
    const rig = await run(
      {
        testing: ({ user }) => [user.includes("<user>") ? submit() : submit({ requirements: [QUOTIENT] })],
        work: ({ step }) => (step === 1 ? HALF : WHOLE),
      },
      "Add divide: divide(8, 2) is 4",
    );
    await rig.host.give({ type: "extend", steps: [{ title: "Refuse zero" }], revision: ZERO.quote });
    await rig.host.rest();
    expect(rig.testersTurns.at(-1).user).toMatch(/<earlier>[\s\S]*UNSEEN[\s\S]*<user>\nDividing by zero/);
    expect(rig.turns.at(-1).system).toContain("divide refuses zero");
    expect([rig.stepCommits(), statusesIn(rig.state())]).toEqual([
      [1, 2],
      ["met", "met"],
    ]);
  });
});
