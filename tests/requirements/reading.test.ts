import { describe, expect, test } from "vitest";
import { criteriaIn, quotesOf } from "../../src/loop/requirements/criteria.ts";
import { withTitle } from "../../src/verify/requirements/titles.ts";

describe("a ticket's own criteria", () => {
  test.for([
    ["under a heading", "# Goal\n\n- not this\n\n## Acceptance criteria\n\n- one\n- two\n\n## Notes\n\n- nor this"],
    ["under bold text", "Text\n**Acceptance Criteria:**\n* one\n* two\n**Notes**\n* not this"],
    ["under a label", "Done when:\n1. one\n2) two\n\nNotes:\n- not this"],
    ["under an underlined heading", "Definition of Done\n---\n- [x] one\n- [ ] two"],
    ["after an introduction", "**Acceptance criteria**\n\nIt is done if:\n\n- one\n- two"],
    ["under lower headings", "## ✅ 3. ACCEPTANCE CRITERIA\n### API\n- one\n### Page\n- two\n## Other\n- not this"],
    ["with a BOM and CRLF", "\ufeff## Requirements\r\n\r\n• one\r\n\r\n• two\r\n"],
    ["nested under a label", "## Criteria\n- Errors:\n  - one\n\t- two"],
    ["as checkboxes anywhere", "- [x] I searched the tracker\n\nText\n\n- [ ] one\n- plain\n1. [ ] two"],
    ["beside code and comments", "## AC\n<!--\n- a hint\n-->\n- one\n\n```md\n- [ ] code\n```\n- two"],
    ["before a code block that is never closed", "## AC\n- one\n- two\n```\n- [ ] code"],
  ])("%s", ([, goal]) => expect(criteriaIn(goal)).toEqual(["one", "two"]));

  test("a wrapped item is one criterion, and a paragraph after the list is none", () => {
    const goal = "## Acceptance criteria\n\n1. Dividing by zero\n   throws a\nRangeError\n\nThanks!";
    expect(criteriaIn(goal)).toEqual(["Dividing by zero throws a RangeError"]);
  });

  test.for([
    [["dividing  by zero\nthrows a RangeError"], 1],
    [["- Dividing by zero throws a `RangeError`. Also this."], 1],
    [["Dividing by zero", "RangeError"], 2],
    [["zero"], 0],
    [[""], 0],
  ])("the quotes %j stand for a criterion %i times", ([quotes, count]) =>
    expect(quotesOf("Dividing by zero throws a `RangeError`.", quotes)).toHaveLength(count),
  );
});

test.for([
  ["by zero", "divide > by zero", true],
  ["divide by zero", "divide > by zero", true],
  ["divide", "divide > by zero", true],
  ["zero", "divide > by zero", false],
  ["test_zero", "TestDivide::test_zero[0.0]", true],
  ["tests/test_divide.py::TestDivide::test_zero", "TestDivide::test_zero", true],
  ["TestDivide.test_zero", "pkg.tests::TestDivide::test_zero", true],
  ["test_zero", "TestDivide::test_zero_twice", false],
  ["TestDivide/by zero", "TestDivide/by_zero", true],
  ["by zero", "TestDivide/by_zero", true],
])("whether the title %j stands for the test %j: %s", ([title, name, isSame]) =>
  expect(withTitle([{ file: "tests/test_divide.py", name }], title).length > 0).toBe(isSame),
);
