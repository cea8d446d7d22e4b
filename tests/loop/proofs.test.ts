// The proofs go by what the chart's words declare. Every guard may go either way, so they hold whatever its code does.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseChart } from "../../src/chart/chart.ts";
import { proveLoop } from "../../src/loop/proofs.ts";

const SHIPPED = readFileSync("machines/loop.md", "utf8");

function flawsWith(from: string | RegExp, to: string) {
  const text = SHIPPED.replace(from, to);
  expect(text).not.toBe(SHIPPED);
  return proveLoop(parseChart("loop.md", text))
    .map(({ message, path }) => `${message}: ${path}`)
    .join("\n");
}

test("the chart that ships has no flaw", () => expect(proveLoop(parseChart("loop.md", SHIPPED))).toEqual([]));

test("a harmless extra stage, or a state by another name, is no flaw", () => {
  const again = `target: inspecting_again }
$1
          inspecting_again:
            invoke:
              src: inspect
              onDone: [{ guard: outcome(pass), target: verifying }, "#correcting"]`;
  expect(flawsWith(/target: verifying, label: pass \}\n(.*)/, again)).toBe("");
  expect(flawsWith(/correcting/g, "sending_back")).toBe("");
});

test.for([
  [
    "attempts that are granted again at every retry",
    "target: executing, actions: tell(failure)",
    "target: executing, actions: reset_attempts",
    /for ever.*: (\w+) .*correcting \(attempts_left\) → turn_due.*→ \1$/m,
  ],
  [
    "an acceptance without the user",
    '{ guard: finding_survived, target: "#pausing", actions: because(finding) }',
    '{ guard: finding_survived, target: "#pausing", actions: accept }',
    /accept needs user_approval.*: plan_due .* → correcting \(finding_survived\) → pausing$/m,
  ],
  [
    "no final checks",
    "{ not: steps_left }, target: finishing",
    "{ not: steps_left }, target: closing",
    /conclude needs final_checked.*: plan_due .* → closing \(recorded\) → done$/m,
  ],
  [
    "no budget guards",
    /^ +- \{ guard: budget_spent.*\n/gm,
    "",
    /ask_for_plan needs within_budget.*: plan_due → drafting$/m,
  ],
  ["no watch on the cost of a turn", /^ +always: \{ guard: cost_spent.*\n/gm, "", /needs cost_watched/],
  ["no cap on actions", /^ +- \{ guard: actions_spent.*\n/m, "", /count_action needs action_left/],
  [
    "a misspelt event",
    "      action:\n",
    "      acton:\n",
    /running waits for an unknown event "acton". Did you mean "action"\?: plan_due/,
  ],
  [
    "a commit without the checks",
    "{ guard: outcome(pass), target: verifying,",
    '{ guard: outcome(pass), target: "#committing",',
    /commit_step needs checked.* → inspecting \(pass\) → committing$/m,
  ],
  [
    "a verdict that outlives a pause",
    "          - judging\n      probing:",
    "          - committing\n      probing:",
    /commit_step needs inspected/,
  ],
  [
    "a verdict that outlives a message",
    "user_message: { target: .collecting, reenter: true }",
    "user_message: { actions: tell(news) }",
    /run_checks needs inspected.*\(user_message\)/,
  ],
  [
    "a silent review that passes",
    /(target: review_delayed \}\n +- ).*/,
    '$1"#committing"',
    /commit_step needs reviewed.* → reviewing \(\w+\) → committing$/m,
  ],
  ["work without approval", "{ all: [approved, outcome(unchanged)] }", "outcome(unchanged)", /needs approved/],
  [
    "an approval of more than was read",
    "{ all: [auto_approve, outcome(plan_only)] }",
    "auto_approve",
    /approve needs nothing_unread/,
  ],
  [
    "a pause that is not taken",
    "      pause: { target: pausing, actions: because(user) }\n",
    "",
    /awaiting_approval does not always heed pause/,
  ],
  [
    "a stop that is ignored",
    "        tags: [committing]\n",
    "        tags: [committing]\n        on: { stop: {} }\n",
    /committing does not always heed stop/,
  ],
  ["attempts that are not checked", "guard: attempts_left, target: executing", "target: executing", /for ever/],
  ["judging again with no count", "target: judging, actions: count_rejudging", "target: judging", /for ever.*moved/],
  [
    "an outcome with no transition",
    /^ +- \{ target: "#pausing", actions: because\(baseline\) \}\n/m,
    "",
    /baselining has no transition for unusable/,
  ],
  [
    "an outcome that the actor never ensures",
    "outcome(missing)",
    "outcome(mising)",
    /unknown outcome "mising". Did you mean "missing"/,
  ],
  ["an error with no transition", /^ +xstate\.error.*\n/m, "", /has no transition for an error/],
])("a chart with %s fails, with its path", ([, from, to, flaw]) => expect(flawsWith(from, to)).toMatch(flaw));
