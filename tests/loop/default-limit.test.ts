// The budget of a loop for which the user has set none.
import { expect, test } from "vitest";
import { statusOf } from "../../src/loop/report/status.ts";
import { parseState } from "../../src/loop/store/state.ts";
import { direct } from "../rig/direct.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";

const world = useWorld();
const UNATTENDED = { isUnattended: true };
const STATE = ".opencode/loop-state.json";

/** The planner's one turn costs $25. */
function costlyLoop(budget?: object) {
  const project = makeProject(world, {
    ".opencode/loopcraft.json": JSON.stringify({ checks: { test: "true" }, budget }),
  });
  const rig = direct(project, [{ title: "One" }], () => {
    rig.loops.loop.send({ type: "usage", ours: true, tokens: 1, costUsd: 25 });
  });
  return { ...project, ...rig, status: async () => statusOf(await rig.rest()) };
}

test("an unattended loop says its limit and stops there, and a higher cost leaves its actions as they were", async () => {
  const rig = costlyLoop();
  expect(await rig.type("start", "Work", UNATTENDED)).toContain("stops at $20.00 or 2,000 actions");
  expect((await rig.status()).reason.code).toBe("budget");
  expect(await rig.type("budget", "maxCostUsd=100")).toMatch(/of 2000 actions.* of \$100/);
  await rig.type("resume");
  const { phase, reason } = await rig.status();
  expect([phase, reason]).toEqual(["awaiting_approval", undefined]);
});

test.for([
  ["/loop_start", undefined, "", {}, { enabled: false }],
  ["switched off in the config", { enabled: false }, "", UNATTENDED, { enabled: false }],
  ["switched off by the command", undefined, "off", UNATTENDED, { enabled: false }],
  ["switched on", { enabled: true }, "", UNATTENDED, { enabled: true, maxActions: 200, maxCostUsd: 2 }],
  ["with a flag", undefined, "", { ...UNATTENDED, limits: { enabled: true, maxCostUsd: 50 } }, { maxActions: 2000 }],
])("the default limit gives way: %s", async ([, configured, typed, flags, expected]) => {
  const rig = costlyLoop(configured);
  if (typed) await rig.type("budget", typed);
  expect(await rig.type("start", "Work", flags)).not.toContain("stops at");
  expect((await rig.status()).budget).toMatchObject(expected);
});

test("a loop that an earlier release stored gets no limit", async () => {
  const rig = costlyLoop();
  await rig.type("start", "Work", UNATTENDED);
  await rig.rest();
  const stored = JSON.parse(rig.read(STATE));
  stored.snapshot.context.spending.defaults = undefined;
  const restored = parseState(JSON.stringify(stored));
  expect([restored.keepAt, statusOf(restored).budget.enabled]).toEqual([undefined, false]);
});
