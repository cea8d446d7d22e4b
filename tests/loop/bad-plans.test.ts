import { expect, test } from "vitest";
import { honest, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { planTurn } from "../rig/story.ts";

const begin = useDirect();
const TYPED = "#!/bin/sh\nhead -1 \"$1\" | grep -q '^feat' || { echo 'it needs a type'; exit 1; }\n";

test.for([
  ["Confirm that it subtracts", /is a sentence/],
  ["node smoke.js | tail", /because of `\| tail`/],
] as const)("the check %j goes back to the planner", async ([check, told]) => {
  const rig = await begin({
    planning: ({ attempt }) => planTurn([{ title: "Add subtract", ...(attempt < 2 && { check }) }]),
  });
  expect(await rig.plan()).toMatchObject({ phase: "awaiting_approval" });
  expect(rig.turns[1].results.at(-1)).toMatch(told);
  expect(rig.turns[2].user).toMatch(told);
});

test("a title that the commit-msg hook refuses goes back, as prepare-commit-msg leaves it", async () => {
  const rig = await begin({
    before: ({ put }) =>
      put({
        ".git/hooks/commit-msg": TYPED,
        ".git/hooks/prepare-commit-msg": `#!/bin/sh\nsed 's/^Add/feat: add/' "$1" > "$1.new" && mv "$1.new" "$1"\n`,
      }),
    planning: ({ user }) => planTurn([{ title: user.includes("it needs a type") ? "Add subtract" : "Subtract" }]),
  });
  expect((await rig.run()).phase).toBe("done");
  expect([rig.attempts[0], rig.git("log", "-1", "--format=%s")]).toEqual([2, "feat: add subtract"]);
});

test("what the planner cannot mend, or the user wrote, is a warning at approval", async () => {
  const rig = await begin({ config: { maxAttempts: 2 }, before: ({ put }) => put({ ".git/hooks/commit-msg": TYPED }) });
  await rig.plan();
  await rig.sees(/! A step's title .* refuses "Add subtract"[\s\S]*it needs a type/);
  rig.put({ ".opencode/loop-plan.md": "- feat: subtract\n  check: npm test || true\n" });
  await rig.goOn("resume");
  await rig.sees(/! The check of step 1, `npm test \|\| true`, passes even when/);
});

test("a check that cannot start is not the agent going in circles", async () => {
  const rig = await begin({
    plan: [{ title: "Add subtract", check: "no-such-runner src" }],
    work: (turn) => [write("note.txt", `${turn.attempt}`), ...honest(turn)],
  });
  expect((await rig.run()).reason).toEqual({
    code: "check",
    message: expect.stringMatching(/cannot start[\s\S]*no-such-runner/),
  });
});
