import fc from "fast-check";
import { expect, test } from "vitest";
import { flawOf } from "../../src/loop/plan/flaws.ts";
import { fencedPlan, parsePlan } from "../../src/loop/plan/read/markdown.ts";
import { inOrder } from "../../src/loop/plan/read/order.ts";
import { tidy } from "../../src/loop/plan/steps.ts";
import { writePlan } from "../../src/loop/plan/write.ts";

const CLEAN = { baseline: "fix", steps: [{ title: "One", details: "Why", check: "npm test" }, { title: "Two" }] };

test.for([
  "- [ ] One\n  > Why\n  check: `npm test`\n- [ ] Two",
  "# Plan\n\n<!-- - not a step -->\n\n1. One\n\n   Why\n   Check: npm test\n\n2) Two\n",
  "  * [] One\n\t\tWhy\n\t\t- **check**: `npm test`\n  + Two",
])("a checklist as people type it means the same: %j", (text) => expect(parsePlan("plan.md", text)).toEqual(CLEAN));

test.for([
  ["- One\n  chek: x", 'plan.md:2: unknown key "chek". Did you mean "check"?'],
  ["- One\n\nloose words", "plan.md:3: is this a step or details?"],
  ["- [x] One", "plan.md:1: this step is ticked"],
  ["- [ ]", "plan.md:1: this step has no title."],
  ["- One\n  check: a\n  check: b", "plan.md:3: a step has one check."],
  ["baseline: maybe", 'plan.md:1: baseline is "fix" or "tolerate"'],
])("what is ambiguous is refused by line: %j", ([text, message]) =>
  expect(() => parsePlan("plan.md", text)).toThrow(message),
);

test("any plan survives its file", () => {
  const pieces = fc.constantFrom(
    "a",
    " ",
    "\n",
    "`",
    '"',
    "\\",
    "- ",
    "[x]",
    "<!--",
    "-->",
    "check: ",
    "> ",
    "#",
    "计",
    "$(x)",
    "\t",
    "\u00a0",
    "“",
    ",",
    "```",
    " (",
    "## Notes",
    "baseline: x",
    "1. ",
    "{",
    "|",
  );
  const text = fc.string({ unit: pieces, maxLength: 6 });
  const step = fc.record({
    title: text.filter((title) => title.trim() !== ""),
    details: text,
    check: text,
    changes_tests: fc.array(text, { maxLength: 2 }),
    verifies: fc.boolean(),
  });
  const plans = fc
    .record({ steps: fc.array(step, { maxLength: 4 }), baseline: fc.constantFrom("fix", "tolerate"), context: text })
    .map(tidy);
  fc.assert(
    fc.property(plans, (plan) => void expect(parsePlan("plan.md", writePlan(plan))).toEqual(plan)),
    { seed: 1, numRuns: 2000 },
  );
});

test("a list under another heading is context", () =>
  expect(parsePlan("plan.md", "- One\n\n## Out of scope\n\n- Two\n")).toEqual({
    baseline: "fix",
    steps: [{ title: "One" }],
    context: "## Out of scope\n\n- Two",
  }));

test("the last fenced plan counts", () => {
  expect(fencedPlan("```plan\n- Old\n```\nBetter:\n````Plan\n- New\n  ```\n````")).toBe("- New\n  ```\n");
});

test("a plan needs steps, at most 1,000, and something that checks the last", () => {
  const plan = (count, check?) => ({ baseline: "fix", steps: Array(count).fill({ title: "x", check }) });
  expect([flawOf(plan(1), true), flawOf(plan(1000, "true"), false)]).toEqual([undefined, undefined]);
  expect(flawOf(plan(0), true)).toContain("no steps");
  expect(flawOf(plan(1001), true)).toContain("limit is 1000");
  expect(flawOf(plan(1), false)).toContain("Nothing checks the last step");
});

test("many tasks are put in order at once, and each comes as early as its dependencies allow", () => {
  // Each even task waits for the task after it.
  const tasks = Array.from({ length: 100_000 }, (_, at) => ({ id: `${at}`, after: at % 2 ? [] : [`${at + 1}`] }));
  const started = performance.now();
  const ordered = inOrder(tasks, () => expect.unreachable());
  expect(performance.now() - started).toBeLessThan(15_000);
  expect(ordered.slice(0, 4).map(({ id }) => id)).toEqual(["1", "0", "3", "2"]);
});
