import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, done, GREEN, RED, source, steps, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { until } from "../rig/world.ts";

const begin = useDirect();
const FIX = [{ title: "Fix add" }];

test("a false done is sent back with the wrong value, and never committed", async () => {
  const work = ({ attempt }) => [
    write("src/add.js", source("add", attempt === 1 ? "a * b" : "a + b")),
    done("All pass."),
  ];
  const rig = await begin({ files: RED, plan: FIX, work });
  expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 2 });
  expect(
    rig.turns.find(({ attempt, step, phase }) => phase === "executing" && step === 1 && attempt === 2).user,
  ).toMatch(/add of 8 and 2[\s\S]*16/);
  expect(rig.git("log", "-p")).not.toContain("a * b");
});

test("an empty folder gets a repository, and a check that appears is announced", async () => {
  const rig = await begin({
    files: {},
    before: ({ dir }) => rmSync(join(dir, ".git"), { recursive: true }),
    plan: [{ title: "Set up", check: "npm test" }],
    work: () => [...Object.entries(GREEN).map(([name, text]) => write(name, text)), write("node_modules/x/i.js", "")],
  });
  expect((await rig.run()).phase).toBe("done");
  expect(rig.git("ls-files").split("\n")).toEqual(["ARCHITECTURE.md", ...Object.keys(GREEN)]);
  await rig.sees(/A new check was found.*npm test/);
});

test("a missing ARCHITECTURE.md is asked for once, and then named at approval", async () => {
  const rig = await begin({ planning: () => [call("loop_plan", { steps: steps(1) })] });
  expect([(await rig.plan()).phase, rig.attempts]).toEqual(["awaiting_approval", { 0: 2 }]);
  await rig.sees(/! ARCHITECTURE.md is missing/);
});

test("an edited plan that cannot be read is refused by line, and the fixed one is what runs", async () => {
  const rig = await begin();
  await rig.plan();
  rig.put({ ".opencode/loop-plan.md": "- [ ] Mine\n  chek: true\n" });
  expect((await rig.command("approve")).text).toMatch(/loop-plan.md:2: unknown key "chek". Did you mean "check"/);
  expect(rig.state().phase).toBe("awaiting_approval");
  rig.put({ ".opencode/loop-plan.md": "\uFEFF\r\n* Mine, 减法\r\n" });
  expect((await rig.goOn("approve")).steps).toMatchObject([{ title: "Mine, 减法", status: "done" }]);
});

test("stop ends the loop, leaves the files, and makes room for a new one", async () => {
  const rig = await begin({ work: () => [write("src/half.js", "//\n"), { hang: true }] });
  await rig.approve();
  await until("the agent has written", () => rig.turns.at(-1).round === 1 && rig.attempts[1]);
  expect(await rig.command("start", "Another")).toMatchObject({
    refused: true,
    text: expect.stringContaining("/loop_stop"),
  });
  expect((await rig.command("stop")).text).toMatch(/has stopped[\s\S]*Step 1: Not finished/);
  expect(rig.git("status", "--porcelain")).toBe("?? src/half.js");
  expect((await rig.plan("Another")).goal).toBe("Another");
});
