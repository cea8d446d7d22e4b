// Plans that people and other tools write.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readPlan, readPlanFile } from "../../src/loop/plan/read/file.ts";
import { useWorld } from "../rig/use-world.ts";
import { writeAll } from "../rig/world.ts";

const world = useWorld();

function saved(text: string | Buffer, name = "PLAN.md") {
  const file = join(mkdtempSync(join(world.root, "plan-")), name);
  writeFileSync(file, text);
  return file;
}
const read = (text: string | Buffer, name?: string) => readPlan(saved(text, name));
const titles = (text: string, name?: string) => read(text, name).steps.map(({ title }) => title);
const json = (data: unknown) => read(JSON.stringify(data, null, 1), "tasks.json");

const SHAPES = {
  "ids and marks in phases": `# Tasks: Shop\n\n## Format\n\n- **[P]**: parallel\n\n## Phase 1: Setup\n\n- [X] T001 Add users\n\n**Checkpoint**: it starts.\n\n## Phase 2\n\n- [ ] T002 [P] [US1] Add carts\n- [ ] **T003** Add orders (depends on T002)\n\n## Validation Checklist\n\n- [ ] All contracts have tests\n`,
  "numbered boxes with parts": `- [x] 1. Add users\n  - [ ]* 1.1 Test them\n- [-] 2. Add carts\n  - [ ] 2.1 The model\n- [ ] 3. Add orders\n\n## Notes\n\n- A star is optional\n`,
  "parts that are not indented": `- [x] 1. Add users\n- [x] 1.1 The model\n- [x] 2. Add carts\n- [ ] 2.1 The model\n- [ ] 3. Add orders\n`,
  "numbered groups": `## 1. People\n\n- [x] 1.1 Add users\n\n## 2. Things\n\n- [ ] 2.1 Add carts\n- [ ] 2.2 Add orders\n`,
  "a heading for each task": `# Shop\n\n## Validation Commands\n\n- \`npm test\`\n\n### Task 1: Add users\n- [x] write\n\n### Task 2: Add carts\n- [x] write\n- [ ] test\n\n### Task 3 — Add orders\n#### Step 1: Write\n- [ ] write\n`,
  "code inside code": `### Task 1: Add users ✅\n\n### Task 2: Add carts\n\n\`\`\`markdown\n## Use\n\`\`\`sh\nrun\n\`\`\`\n\`\`\`\n\n### Task 3: Add orders\n\n\`\`\`js\n// ### Task 4: no\n\`\`\`\n`,
  "numbered headings": `## Design decisions\n\n### 1. Use SQL\n\n## Approach\n\n### 1. Add users (done)\n\n### 2. Add carts\n\n- In src/\n\n### 3. Add orders\n\nAs carts.\n\n## Verification\n\n1. Run it\n`,
  "phases, of which one has parts": `## Phase 1: Add users\n\n**Status:** Complete\n\n## Phase 2: Add carts\n\nSoon.\n\n### 2a. Model\n\n## Phase 3: Add orders\n`,
  "tables with a status": `# Tasks\n\n## Phase 1\n\n| # | Task | Status |\n|---|---|---|\n| 1 | Add users | ✅ Done |\n\n## Phase 2\n\n| ID | Task | Owner | Status |\n|:--|---|---|--:|\n| T2 | Add carts | web | 🚧 In progress |\n| T3 | Add refunds | | Blocked |\n| T4 | Add orders | | |\n`,
  "a table of progress above the tasks": `| Task | Description | Status |\n|---|---|---|\n| 1 | People | Complete |\n| 2 | Carts | Not started |\n\n### Task 1: Add users\n\n### Task 2: Add carts\n\n### Task 3: Add orders\n`,
  tags: `<objective>Sell</objective>\n<tasks>\n<task type="auto" status="done">\n<name>Task 1: Add users</name>\n</task>\n<task type="auto">\n  <name>Task 2: Add carts</name>\n  <action>Use a Map<string, Cart>\n- [ ] no task</action>\n</task>\n<task type="checkpoint:human-verify">\n<what-built>Carts</what-built>\n</task>\n<task type="auto"><name>Task 3: Add orders</name></task>\n</tasks>\n`,
  "tasks that go on under Verification": `## Work\n\n- [x] Task 1: Add users\n- [ ] Task 2: Add carts\n\n## Verification\n\n- [ ] Task 3: Add orders\n`,
  "a table above checkboxes that are criteria": `## Tasks\n\n| Task | Status |\n|---|---|\n| Add users | Done |\n| Add carts | To do |\n| Add orders | To do |\n\n## Exit criteria\n\n- [ ] A buyer can pay\n`,
  "a table with a caption, a dependency and a list beside it": `| ID | Milestone | Needs | Deps | Status |\n|---|---|---|---|---|\n| | **Spring** | | | |\n| A-1 | Add users | | | Done |\n| A-2 | Add orders | | B-2 | Open |\n| B-2 | Add carts | | A-1 | Open |\n\n## Team\n\n- Ada\n`,
  "numbered chapters, of which one is the plan": `# Shop\n\n## 1. Purpose\n\nTo sell.\n\n## 2. Storage\n\n- One file\n\n## 3. Execution plan\n\n1. ~~Add users~~\n2. Add carts\n3. Add orders\n\n## 4. Risks\n\nFew.\n`,
  "phases beside numbered remarks": `## Work\n\n### Phase 1: People ✅\n\n#### 1.1 Add users\n\n### Phase 2: Things\n\n#### 2.1 Add carts\n\n#### 2.2 Add orders\n\n## Pitfalls\n\n### 1. Rounding\n\nUse cents.\n`,
  "a plain list in a finished phase": `## Phase 1: People (done)\n\n- Add users\n\n## Phase 2: Things\n\n- Add carts\n- Add orders\n`,
  "a phase that is named like context": `## Phase 1: Things\n\n- [x] Add users\n- [ ] Add carts\n\n## Phase 2: Order validation\n\n- [ ] Add orders\n`,
  "tasks that are put off": `- [x] Add users\n- [ ] Add carts\n- [ ] Add coupons (deferred)\n- [ ] Add orders\n\n## Blocked\n\n- [ ] Add refunds\n`,
  "a doubled list marker": `- - [x] Add users\n- [ ] Add carts\n- - [ ] Add orders\n`,
  "a checklist with a hyphen in its name": `## Work\n\n- [x] Add users\n- [ ] Add carts\n- [ ] Add orders\n\n## Go-live checklist\n\n- [ ] The shop is fast\n`,
  "criteria under a French heading": `## Travail\n\n- [x] Add users\n- [ ] Add carts\n- [ ] Add orders\n\n## Critères de recette\n\n- [ ] Le panier est rapide\n`,
  "criteria under a long heading": `- [x] Add users\n- [ ] Add carts\n- [ ] Add orders\n\n## Success criteria for the launch\n\n- [ ] It is fast\n`,
  "statuses with remarks": `| Task | Status |\n|---|---|\n| Add users | Done (no new files) |\n| Add carts | 60% complete |\n| Add orders | Not implemented |\n`,
  "a status under each heading": `## Task 1: Add users\nStatus: ✅\n## Task 2: Add carts\n### Model\nStatus: done\n## Task 3: Add coupons\n**Status:** Deferred\n## Task 4: Add orders\n`,
  "a finished mark with a date": `## Task 1: Add users (completed 2 May)\n## Task 2: Add carts\n## Task 3: Add orders\n`,
  "a phase that is put off": `## Recently completed\n- Add users\n## Phase 1\n- [ ] Add carts\n- [ ] Add orders\n## Phase 2: Coupons (deferred)\n- [ ] Add codes\n`,
  "a ticked task with an open part": `- [x] Add users\n  - [ ] Avatars (deferred)\n- [x] Add carts\n  - [x] The model\n  - [ ] The page\n-- [ ] Add orders\n`,
  "a list that sums up the sections": `## Week 1: People\n- [x] Add users\n- [ ] Add carts\n## Week 2\n- [ ] Add orders\n## Where we are\n- [ ] Week 1: half way\n- [ ] Week 2\n`,
  "a checklist under a Korean heading": `## 할 일\n- [x] Add users\n- [ ] Add carts\n- [ ] Add orders\n## 배포 전 체크리스트\n- [ ] 백업\n`,
  "phases with an emoji": `## 🌱 Phase 1: Add users ✅\n\nSoon.\n\n## 🛒 Phase 2: Add carts\n\nSoon.\n\n## ⚙️ Phase 3: Add orders\n`,
  "a task that is struck through after its marks": `- [ ] T001 [US1] [moved] ~~Add users~~\n- [ ] T002 Add carts\n- [ ] T003 Add orders\n`,
  "marks with a reason": `- [ ] Add users — done (by Ada)\n- [ ] Add carts\n- [ ] Add orders\n## Coupons — DEFERRED (no budget)\n- [ ] Add codes\n`,
  "a failing test in a tag": `<task status="done"><name>Add users</name></task>\n<task><name>Write a failing test of totals</name></task>\n<task><name>Add carts</name></task>\n<task><name>Add orders</name></task>\n`,
  "a summary after a phase": `## Phase 1\n- [x] Add users\n- [ ] Add carts\n## Phase 1 in short\nWe sell.\n## Phase 2\n- [ ] Add orders\n`,
  "a status under each item": `- Add users\n  - Status: fixed\n- Add carts\n- Add coupons\n  - Status: postponed\n- Add orders\n`,
  "a plain list of progress": `## Phase 1: Add users\nSoon.\n## Phase 2: Add carts\n## Phase 3: Add orders\n## So far\n1. **Phase 1** — **COMPLETE**\n`,
  "a table of the phases' progress": `| Phase | Status |\n|---|---|\n| Phase 1: People | Done |\n| Phase 2 | Open |\n\n## Phase 1: Add users\n## Phase 2: Add carts\n## Phase 3: Add orders\n`,
  "an order that agrees": `## Task 1: Add users ✅\n## Task 2: Add carts\n## Task 3: Add orders\n## Build order\n1. Task 2\n2. Task 3\n`,
  "a title that looks like a task": `# PR #12 Shop\n### Task 1: Add users ✅\n### Task N-1: Add carts\n### Task N: Add orders\n`,
  "a title with a number": `# 007. Shop\n## Phase 1: Add users ✅\n## Pages\n### Phase 2: Add carts\n## Phase 3: Add orders\n`,
  "an optional task": `- [x] 1. Add users\n- [ ] 2. Add carts\n- [ ]* 3. Add fuzzing\n- [ ] 4. Add orders\n`,
  "an issue": `---\nlabels:\n  - bug\n---\n## Problems\n\n- It is slow\n\n## Tasks\n\n- [x] Add users\n- [ ] Add carts\n- [ ] Add orders\n\n## Acceptance criteria\n\n- [ ] It is fast\n\nOut of scope:\n- [ ] Refunds\n`,
  "a TODO with a done list": `TODO\n====\n\n* Add carts\n* Add orders\n\nDone\n----\n\n* Add users\n`,
  "a chat's answer": "Here you are:\n\n```markdown\n1. ~~Add users~~\n2. Add carts\n3. Add orders\n```\n",
  "typed in haste": "#Plan\n-[x]Add users\n-Add carts\n\n* * *\n\n1.Add orders\n",
  "from a word processor": "☑ Add users\n–\u00a0Add\u00a0carts\n\u00a0\u00a0\u00a0\u00a0with care\n•\tAdd orders\n",
};

describe.for(Object.entries(SHAPES))("%s", ([, text]) => {
  test("has two tasks to do, and one finished", () =>
    expect(read(text)).toMatchObject({ steps: [{ title: "Add carts" }, { title: "Add orders" }], finished: 1 }));
  test("means the same with a BOM, CRLF and a comment", () =>
    expect(read(`\ufeff${text.replaceAll("\n", "\r\n")}\r\n<!--\r\n- [ ] No\r\n-->`)).toEqual(read(text)));
});

test("what is under a task is its details, and the rest is context", () =>
  expect(
    read(
      "# Shop\n\n**Goal:** Sell.\n\n### Task 1: Add carts\n\n- [ ] write\n\n```py\nif a:\n\n  b\n```\n\n## Out of scope\n\n- Refunds\n",
    ),
  ).toEqual({
    goal: "# Shop\n\nSell.",
    baseline: "fix",
    steps: [{ title: "Add carts", details: "- [ ] write\n```py\nif a:\n\n  b\n```" }],
    context: "# Shop\n\n**Goal:** Sell.\n\n## Out of scope\n\n- Refunds",
    finished: 0,
  }));

test.for([
  ["- 404 page\n- 2.0 release\n- S3 upload", ["404 page", "2.0 release", "S3 upload"]],
  ["- SHOP-71 Add carts\n- SHOP-75 Add orders", ["SHOP-71 Add carts", "SHOP-75 Add orders"]],
  ["## Phase 1\n- One\n## Phase 2\n- [ ] Two", ["One", "Two"]],
  ["---\n- One\n---\n- Two `<!-- x -->`", ["One", "Two `<!-- x -->`"]],
  ["- [ ] T001 One (depends on T002)\n- [ ] T002 Two", ["Two", "One"]],
] as const)("%j has the steps %j", ([text, expected]) => expect(titles(text)).toEqual(expected));

test("only a checkpoint, or a task whose parts are all done, need change no file", () => {
  const text =
    "- [ ] Checkpoint - all tests pass\n- [ ] Validate addresses\n- [ ] Verify signatures\n- [ ] Carts\n  - [x] Model";
  expect(read(text).steps.map(({ verifies }) => verifies)).toEqual([true, undefined, undefined, true]);
});

test.for([
  ["check:\n    `a b`", { check: "a b" }],
  ["check:\n  ```sh\n  a\n  b\n  ```", { check: "a && b" }],
  ["- check:\n    - `a`\n    - `b`", { check: "a && b" }],
  ["check: `a` (slow)", { check: "a" }],
  ["check: grep\u00a0–quiet “a b” 'it’s'", { check: `grep --quiet "a b" 'it’s'` }],
  ["changes_tests:\n    - a.js\n    - `b.js`\n  Why", { changes_tests: ["a.js", "b.js"], details: "Why" }],
  ["changes_tests:\n  - a.js\n  check: b", { changes_tests: ["a.js"], check: "b" }],
  ["```yaml\n  check: true\n  ```", { details: "```yaml\ncheck: true\n```" }],
] as const)("under a step, %j", ([under, step]) =>
  expect(read(`- One\n  ${under}\n`).steps).toEqual([{ title: "One", ...step }]),
);

test.for([
  ["- One\n  check:\n- Two", ":2: this check has no command"],
  ["### Task 1: A\n\n```js\na\n\n### Task 2: B\n", ":3: this code block is never closed"],
  ["## A\n- One\n\nSo.\n\n## B\n- Two", ":7: are the steps in this list, or in the one on line 2?"],
  ["- [ ] T001 A (depends on T002)\n- [ ] T002 B (depends on T001)", ":1: this task is in a cycle of dependencies"],
  ["- Add carts\nAdd orders\n- Add bills", ":2: is this a step or details?"],
  ["- [ ] 1.1 Add carts\n- [x] 1.1 Add carts\n- [ ] 1.2 Add orders", ":2: this task is also on line 1"],
  ["## 1. Введение\n\nТекст.\n\n## 2. Корзина\n\nТекст.", ":1: is this heading a step or a chapter?"],
  ["## Web\n### 1. Carts\n### 2. Orders\n## Pitfalls\n### 1. Rounding", ":5: do the steps begin here, or on line 2?"],
  ["## 1. Add carts\n## 2. Add orders\n## Extras\n- [ ] Coupons", ":4: is this a step, like line 1?"],
  ["## Phase 1: Carts\n\nSoon.\n\n## Next steps\n- [ ] Ask Ada", ":6: is this a step, like line 1?"],
  ["## Phase 1\n- [ ] Carts\n## Phase 2\n\nSoon.\n\n- Orders", ":3: is this a step, like line 2?"],
  ["- [ ] Carts\n\n## Speed\n\n- Add an index\n\nThat is all.", ":5: is this a step, like line 1?"],
  [
    "| ID | Task | Status |\n|---|---|---|\n| SHOP-4 | Carts | Open |\n| SHOP-4 | Carts, at last | Done |",
    ":4: this task is also on line 3",
  ],
  ["| Area | Status |\n|---|---|\n| Carts | Open |\n\n- Ada\n- Bo", ":3: are the steps in this table, or in the list"],
  [
    "| Task | Status |\n|---|---|\n| A | Open |\n| B | Open |\n\n- [ ] C",
    ":3: are the steps in this table, or in the list",
  ],
  [
    "| Story | Status |\n|---|---|\n| Buy | Open |\n\n| Task | Status |\n|---|---|\n| Carts | Open |",
    ":5: are the steps in this table, or in the one on line 1?",
  ],
  ["## Phase 1\n### Task 1: Carts\n## Phase 2\n- [ ] Orders", ":4: is this a step, like line 2?"],
  ["## Praca\n- [ ] 1.1 Koszyk\n- [ ] 1.2 Kasa\n## Odbiór\n- [ ] Sklep działa", ":5: is this a step or a criterion?"],
  ["## Today\n- [ ] Carts\n## Suppliers\n- Acme", ":4: is this a step? Other steps have checkboxes"],
  [
    "## Screens\n### 1. Cart\nA list.\n### 2. Till\nA form.\n## Steps\n1. Add carts",
    ":2: is this heading a step or a chapter?",
  ],
  ["- Keep it small\n\n- [ ] 1. Carts\n- [ ] 2. Orders", ":1: is this a step? Other steps have checkboxes"],
  ["## Phase 1\n- [ ] Carts\n## Phase 2: Orders\nA buyer pays.", ":3: is this a step, like line 2?"],
  ["## Task 1: Carts\n## At the till\n- [ ] Orders", ":3: is this a step, like line 1?"],
  ["## Urgent 1: Add carts\n## Rollout\n### Phase 1: Staging\n### Phase 2: Live", ":1: is this a step, like line 3?"],
  ["## Milestone 1: Carts\n## Milestone 2: Till\n## Phase 5: Spring", ":3: do the steps begin here"],
  ["## Wishes\n### Web\n- Carts\n\nSo.\n## Sprint 1: Demo\nSoon.", ":6: is this heading the only step?"],
  ["## Work\n- [ ] Add carts\n## Release gates\n- [ ] A fast till", ":4: is this a step or a criterion?"],
  [
    "## Work\n- [ ] Add carts\n## By May\n- [ ] The till works\n- [ ] Prices checked",
    ":4: is this a step or a criterion?",
  ],
  ["## Owners\n- Ada\n## Phase 1\n- Carts\n- Orders", ":2: is this a step or a criterion?"],
  ["## Phase 1: Success criteria\nFast.\n## Phase 2: Carts", ":1: is this a step or a criterion?"],
  ["- [ ] Add carts\n- [ ] Add coupons (moved to the next release)", ':2: is this still to do? It says "moved"'],
  ["## Coupons [parked]\n- [ ] Add codes", ':1: is this still to do? It says "parked"'],
  ["- [ ] Add carts\n- [S] Add coupons", ":2: is this still to do?"],
  ["## Task 1: Carts\n## Task 2: Till\n## Implementation order\n1. Task 2\n2. Task 1", ":5: this is not the order"],
  ["| Key | Status |\n|---|---|\n| SHOP-4 | Open |\n\n- [ ] Carts\n- [ ] Till", ":3: are the steps in this table"],
  ["| To do | Doing | Done |\n|---|---|---|\n| Carts | Till | Users |\n\n- Ada", ":1: are the steps on this board?"],
  [
    "## Map\n- Numbers are stable\n- [ ] 1. Carts\n- [ ] 2. Till\n## More\n- [ ] A\n- [ ] B",
    ":2: is this a step? Other",
  ],
  ["## 1. Meta\n\nVender.\n\n## 2. Pantallas\n\nDos.", ":1: is this heading a step or a chapter?"],
  [
    "## 1. Carts\n- [ ] A model\n## 2. Till\n- [ ] A page\n## 3. Tax\n- [ ] A rate\n## 4. Bills\nBy post.",
    ":7: is this a step, like line 2?",
  ],
  ["# Shop\n\n| Area | Status |\n|---|---|\n| Carts | Open |", ":3: are the steps in this table? Name its column"],
  ["Only words.", ":1: The plan has no steps."],
  ["- [x] One", "nothing is left to do"],
  ["- a\n".repeat(1001), "the limit is 1000"],
  [Buffer.from("- One\n- café", "latin1"), ":2: this is not UTF-8"],
  [Buffer.from("- One", "utf16le"), ":1: this is not UTF-8"],
] as const)("refused: %#", ([text, message]) => expect(() => readPlanFile(saved(text))).toThrow(message));

test.for(["Complete the till", "Skip to the basket", "Show the label `(done)` in green", "Add tests (60% complete)"])(
  "%j has no status",
  (title) => expect(titles(`- [ ] ${title}`)).toEqual([title]),
);

test("a long item may wrap to the margin", () =>
  expect(titles("- Add carts, which keep what a buyer has chosen until the\nnext visit\n- Add orders")).toHaveLength(
    2,
  ));

test("a tick in the loop's own file is refused", () =>
  expect(() => read("- [x] One\n- [ ] Two", "loop-plan.md")).toThrow(":1: this step is ticked"));

describe("JSON", () => {
  test("stories come by priority, with their criteria", () =>
    expect(
      json({
        description: "Sell",
        userStories: [
          { title: "Orders", priority: 10, passes: false },
          { title: "Users", priority: 1, passes: true },
          { title: "Carts", priority: 2, description: "For buyers.", acceptanceCriteria: ["It adds"], notes: "" },
        ],
      }),
    ).toMatchObject({
      goal: "Sell",
      steps: [{ title: "Carts", details: "For buyers.\nAcceptance criteria:\n- It adds" }, { title: "Orders" }],
      finished: 1,
    }));

  test("a task comes after those that it depends on, whatever its priority", () => {
    const tasks = [
      { id: 1, title: "Last", priority: "low" },
      { id: 2, title: "First", priority: "medium", subtasks: [{ title: "Part", status: "pending", details: "How" }] },
      { id: 3, title: "Second", priority: "high", dependencies: ["2", 99] },
      { id: 4, title: "Never", status: "cancelled" },
    ];
    expect(json({ master: { tasks } })).toMatchObject({
      steps: [{ title: "First", details: "- [ ] Part\n  How" }, { title: "Second" }, { title: "Last" }],
      finished: 0,
      dropped: 1,
    });
  });

  test("the next task is the most urgent one that waits for no other", () => {
    const tasks = [
      { id: 1, title: "Carts", priority: "medium" },
      { id: 2, title: "Orders", priority: "medium" },
      { id: 3, title: "Launch", priority: "high", dependencies: [2] },
    ];
    expect(json({ tasks }).steps).toEqual([{ title: "Carts" }, { title: "Orders" }, { title: "Launch" }]);
  });

  test("of several tags, the one in use counts, and else the user is asked", () => {
    const tags = { master: { tasks: [{ title: "A" }] }, next: { tasks: [{ title: "B" }] } };
    expect(() => json(tags)).toThrow(/:10: several tags have tasks to do: master, next/);
    writeAll(world.root, { "tm/tasks/tasks.json": JSON.stringify(tags), "tm/state.json": '{"currentTag":"next"}' });
    expect(readPlan(join(world.root, "tm/tasks/tasks.json")).steps).toEqual([{ title: "B" }]);
  });

  test("a status may be a flag, and an unknown status is refused by its line", () => {
    const tasks = [
      { title: "A", completed: true },
      { title: "B", status: "skipped" },
      { title: "C", status: "not_started" },
    ];
    expect(json({ tasks })).toMatchObject({ steps: [{ title: "C" }], finished: 1, dropped: 1 });
    expect(() => json({ tasks: [{ title: "A", status: "purple" }] })).toThrow(/:5: 0.status/);
  });

  test("a task with no title is refused by its line", () =>
    expect(() => json({ tasks: [{ title: "A" }, { id: 2 }] })).toThrow(/:6: 1.title/));
});

describe("a task that writes a failing test is joined to the work that makes it pass", () => {
  test("at the end of the next section, if the tests have a section of their own", () => {
    const { steps } = read(
      "### Tests for User Story 1\n\n> Write these tests FIRST, ensure they FAIL before implementation\n\n- [ ] T001 Contract test for carts\n- [ ] T002 Integration test for carts\n\n### Implementation for User Story 1\n\n- [ ] T003 Create the model\n- [ ] T004 Implement the endpoint\n\n### Polish\n\n- [ ] T005 Add unit tests\n",
    );
    expect(steps.map(({ title }) => title)).toEqual(["Create the model", "Implement the endpoint", "Add unit tests"]);
    expect(steps[1].details).toMatch(/Contract test for carts[\s\S]*Integration test for carts/);
  });

  test.for([
    [
      "- [ ] Write a failing test\n- [ ] Run the test to see it fail\n- [ ] Fix the sum\n- [ ] Add docs\n",
      ["Fix the sum", "Add docs"],
    ],
    [
      "- [ ] 1. Write bug condition exploration test\n  - This test MUST FAIL on unfixed code\n- [ ] 2. Write preservation tests\n- [ ] 3. Fix the sum\n",
      ["Write preservation tests", "Fix the sum"],
    ],
    [
      "- [ ] Fix the failing tests\n- [ ] Add a test that fails on bad input\n- [ ] Add docs\n",
      ["Fix the failing tests", "Add a test that fails on bad input", "Add docs"],
    ],
    [
      "### Tests for carts\n- [ ] A test of totals\n### Implementation for carts\n- [ ] The model\n- [ ] The route\n",
      ["The model", "The route"],
    ],
    ["We work by TDD.\n\n- [ ] Write tests for totals\n- [ ] Implement totals\n", ["Implement totals"]],
    ["- [ ] Write tests for totals\n- [ ] Implement taxes\n", ["Write tests for totals", "Implement taxes"]],
    ["- [ ] Add docs\n- [ ] Write a failing test\n", ["Add docs", "Write a failing test"]],
  ])("in a list: %j", ([text, wanted]) => expect(titles(text)).toEqual(wanted));
});

test("a row whose status is unknown, and a tag that is never closed, are refused with their line", () => {
  expect(() => read("| Task | Status |\n|---|---|\n| Add carts | Purple |\n")).toThrow(/:3: is "Purple" done/);
  expect(() => read("<task>\n<name>A</name>\n</task>\n<task>\n<name>B</name>\n")).toThrow(
    /:4: this <task> is never closed/,
  );
});

test("Task Master's blocked tasks are left out, with all that depends on them, and a finished tag runs no other", () => {
  const task = (id: number, status: string, dependencies = []) => ({ id, title: `T ${id}`, status, dependencies });
  const tasks = [
    task(1, "deferred"),
    task(2, "pending", [1]),
    task(3, "pending", [2]),
    task(4, "blocked"),
    task(5, "pending"),
  ];
  expect(json({ master: { tasks } })).toMatchObject({ steps: [{ title: "T 5" }], dropped: 4 });
  const tags = { master: { tasks: [task(1, "done")] }, next: { tasks: [task(1, "pending")] } };
  expect(() => json(tags)).toThrow(/the tag master is finished, and others have tasks to do: next/);
});
