import { expect, test } from "vitest";
import { bash, call } from "../rig/calculator.ts";
import { useOpenCode } from "../rig/loop.ts";
import { until } from "../rig/world.ts";
import { HALF, QUOTIENT, statusesIn, storyWith, submit, TICKET, WHOLE, ZERO } from "./division.ts";

const begin = useOpenCode();

test("only the tester has loop_spec, it can only read, and its work outlives a kill", async () => {
  let isStuck = true;
  const rig = await begin(
    storyWith({
      config: { models: { plan: "scripted/two" } },
      work: ({ step }) =>
        isStuck ? [{ hang: true }] : step === 1 ? [bash(`grep -rsa "UN"SEEN ${rig.world.root}; true`), ...HALF] : WHOLE,
    }),
  );
  await rig.plan(TICKET);
  await rig.command("approve");
  await until("the step has begun", () => rig.attempts[1]);
  await rig.crash();
  isStuck = false;
  const end = await rig.goOn("resume");
  expect([rig.stepCommits(), statusesIn(end)]).toEqual([
    [1, 2],
    ["met", "met"],
  ]);
  expect(rig.testersTurns.map(({ model }) => model)).toEqual(["two", "two"]);
  expect(rig.testersTurns[0].tools.filter((tool) => !["read", "grep", "glob", "list"].includes(tool))).toEqual([
    "loop_spec",
  ]);
  expect(rig.turns.flatMap(({ tools }) => tools)).not.toContain("loop_spec");
  expect(rig.turns.map(({ everything }) => everything).join()).not.toContain("UNSEEN");
  expect(end.snapshot.context.tester.spent.tokens).toBe(2200);
});

test("an answer at approval reaches the tester before the planner", async () => {
  const testing = ({ user }) => [submit({ requirements: user.includes("<user>") ? [QUOTIENT, ZERO] : [QUOTIENT] })];
  const rig = await begin(storyWith({ testing }));
  await rig.plan("Add divide: divide(8, 2) is 4");
  await rig.user.say(ZERO.quote);
  await until("the new proposal", () => rig.state().phase === "awaiting_approval" && rig.attempts[0] === 2);
  expect(rig.turns.find(({ user }) => user.includes(ZERO.quote)).system).toContain(ZERO.text);
  await rig.sees(/- divide refuses zero \(1 test\)/);
});

test("a tester that never ends is stopped at half of the budget, and the loop goes on", async () => {
  const testing = () => Array.from({ length: 100 }, (_, n) => call("read", { filePath: `src/${n}.js` }));
  const rig = await begin(storyWith({ config: { budget: { enabled: true, maxActions: 16 } }, testing }));
  await rig.plan(TICKET);
  const end = await rig.goOn("approve");
  expect([end.phase, statusesIn(end)]).toEqual(["done", ["unverified", "unverified"]]);
  await rig.sees(/The tester reached its limit/);
});
