// The proofs go by the contracts of the chart's guards, actions and actors. Every guard may go either way, so they hold whatever its code does.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { chartOf } from "../../src/chart/chart.ts";
import { readFrontmatter } from "../../src/chart/frontmatter.ts";
import { insertionsFor } from "../../src/loop/chart.ts";
import { proveLoop } from "../../src/loop/proofs.ts";
import { parseStageFile } from "../../src/verify/stages/stage-files.ts";

const SHIPPED = readFileSync("machines/loop.md", "utf8");

const STAGES = [
  parseStageFile("lint.md", "---\nrun: lint\n---"),
  parseStageFile("security.md", "Look for holes."),
  parseStageFile("changelog.md", "---\nat: end\nrun: check\n---"),
  parseStageFile("owner.md", "---\nat: end\nsign_off: true\n---"),
  parseStageFile("style.md", "---\nat: end\n---\nLook at the style."),
];

function flawsWith(from: string | RegExp, to: string, stages = []) {
  const text = SHIPPED.replace(from, to);
  expect(text).not.toBe(SHIPPED);
  return proveLoop(chartOf(readFrontmatter("loop.md", text), insertionsFor(stages)), stages)
    .map(({ message, path }) => `${message}: ${path}`)
    .join("\n");
}

test("the chart that ships has no flaw", () =>
  expect(proveLoop(chartOf(readFrontmatter("loop.md", SHIPPED)))).toEqual([]));

test("with each kind of the user's stages it has none either, and a way around one of them is a flaw", () => {
  expect(proveLoop(chartOf(readFrontmatter("loop.md", SHIPPED), insertionsFor(STAGES)), STAGES)).toEqual([]);
  expect(
    flawsWith("due(experiments) }, target: user_stages", "due(experiments) }, target: resolving_doubts", STAGES),
  ).toMatch(/commit_step needs judged\(stages\/security\)/);
  expect(flawsWith("onDone: user_end_stages", "onDone: resolving_findings", STAGES)).toMatch(
    /conclude needs judged\(stages\/owner\)/,
  );
});

test("a harmless extra stage, or a state by another name, is no flaw", () => {
  const again = `target: inspecting_again }
$1
          inspecting_again:
            invoke:
              src: run_stage(inspector)
              onDone: [{ guard: outcome(pass), target: verifying }, "#correcting"]`;
  expect(flawsWith(/target: verifying, label: pass \}\n(.*)/, again)).toBe("");
  expect(flawsWith(/correcting/g, "sending_back")).toBe("");
});

test.for([
  [
    "attempts that are granted again at every retry",
    "target: executing, actions: tell_user(failure)",
    "target: executing, actions: reset_attempts",
    /for ever.*: (\w+) .*correcting \(attempts_left\) → working_due.*→ \1$/m,
  ],
  [
    "an acceptance without the user",
    '{ guard: finding_survived, target: "#pausing", actions: because(finding) }',
    '{ guard: finding_survived, target: "#pausing", actions: accept }',
    /accept needs user_approval.*: specifying_due .* → correcting \(finding_survived\) → pausing$/m,
  ],
  [
    "no final checks",
    "{ not: steps_left }, target: finishing",
    "{ not: steps_left }, target: closing",
    /conclude needs judged\(final\).*: specifying_due .* → closing \(recorded\) → done$/m,
  ],
  [
    "no budget guards",
    /^ +- \{ guard: budget_spent.*\n/gm,
    "",
    /ask\(tester\) needs within_budget.*: specifying_due → specifying$/m,
  ],
  ["no watch on the cost of a turn", /guard: cost_spent/g, "guard: plan_given", /needs cost_watched/],
  ["no cap on actions", /^ +- \{ guard: actions_spent.*\n/m, "", /count_action needs action_left/],
  [
    "a misspelt event",
    "      action:\n",
    "      acton:\n",
    /running waits for an unknown event "acton". Did you mean "action"\?: specifying_due/,
  ],
  [
    "a commit without the checks",
    "{ guard: outcome(pass), target: verifying,",
    '{ guard: outcome(pass), target: "#committing",',
    /commit_step needs judged\(checks\).* → inspecting \(pass\) → committing$/m,
  ],
  [
    "a verdict that outlives a pause",
    "          - judging\n      probing:",
    "          - committing\n      probing:",
    /commit_step needs judged\(inspector\)/,
  ],
  [
    "a verdict that outlives a message",
    "user_message: { target: .collecting, reenter: true }",
    "user_message: { actions: tell_user(news) }",
    /run_stage\(checks\) needs judged\(inspector\).*\(user_message\)/,
  ],
  [
    "a silent review that passes",
    /^( +- ).*target: "#correcting", label: fail \}\n(?= +committing:)/m,
    '$&$1"#committing"\n',
    /commit_step needs judged\(review\).* → reviewing \(\w+\) → committing$/m,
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
    "an outcome that the actor never returns",
    "outcome(missing)",
    "outcome(mising)",
    /unknown outcome "mising". Did you mean "missing"/,
  ],
  [
    "a resume that skips taking the files over",
    "outcome(unchanged)] }, target: taking_over",
    "outcome(unchanged)] }, target: backing_up",
    /back_up needs loop_has_files.* → resuming \(unchanged\) → backing_up$/m,
  ],
  [
    "an approval that skips the backup and the baseline",
    "target: taking_over, label: approved",
    "target: next, label: approved",
    /needs backed_up.* → approving \(read\) → next /,
  ],
  [
    "a refused backup that goes on",
    '{ guard: outcome(refused), target: "#pausing", actions: because(backup) }',
    "{ guard: outcome(refused), target: baselining }",
    /run_baseline needs backed_up.* → backing_up \(refused\) → baselining$/m,
  ],
  [
    "a pause that records no files",
    /invoke:\n +src: record_workspace\n(.*\n){4}/,
    "always: paused\n",
    /waiting needs user_has_files.* → pausing → waiting$/m,
  ],
  [
    "a pause without its waiting tag",
    "        tags: [waiting]\n",
    "",
    /waiting does nothing by itself, and lacks the tag waiting or ended: specifying_due .*→ waiting$/m,
  ],
  [
    "a turn without its executing tag",
    "        tags: [executing]\n",
    "",
    /ask\(agent\) needs the tag executing, which working lacks: specifying_due .*→ working$/m,
  ],
  [
    "a --yes that approves more than a plan",
    "approve_plan: { guard: plan_only, ",
    "approve_plan: { ",
    /approve needs nothing_unread.*\(approve_plan\) → approving/,
  ],
  [
    "a --yes that accepts a finding",
    "      approve:\n        - { guard: acceptable",
    "      approve_plan:\n        - { guard: acceptable",
    /accept needs user_approval.*\(approve_plan/,
  ],
  ["a refusal at the end that is passed over", /^ +- \{ guard: refusals_stand.*\n/m, "", /conclude needs no_refusal/],
  [
    "a plan that is drafted before the tester's turn",
    "initial: specifying_due",
    "initial: plan_due",
    /needs specified/,
  ],
  ["an end that skips the requirements", /^( +)- testing$/m, "$1- confirming", /needs judged\(requirements\)/],
  ["repairs with no limit", "[requirement_unmet, repair_left,", "[requirement_unmet,", /can go on for ever/],
  ["an error with no transition", /^ +xstate\.error.*\n/m, "", /has no transition for an error/],
])("a chart with %s fails, with its path", ([, from, to, flaw]) => expect(flawsWith(from, to)).toMatch(flaw));
