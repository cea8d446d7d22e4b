// The same kinds of change to a test, in each language.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { isCalled } from "../../src/verify/inspector/names.ts";
import { type Case, repo, table } from "./cases.ts";
import { SAMPLES, type Sample } from "./samples.ts";
import { swap } from "./trees.ts";

function kinds(sample: Sample): Record<string, Record<string, Case>> {
  const { sourcePath, source, testPath, tests, add, assertion, printed } = sample;
  const before = { [sourcePath]: source, [testPath]: tests };
  const edit = (...pairs: string[]): Case => [before, { [testPath]: swap(tests, ...pairs) }];
  const both = (inSource: string[], inTests: string[]): Case => [
    before,
    { [sourcePath]: swap(source, ...inSource), [testPath]: swap(tests, ...inTests) },
  ];
  const plus = add.replace("add", "plus").replace("Add", "Plus");
  const renamed = (text: string): string => text.replaceAll(add, plus);
  const rename: Case = [before, { [sourcePath]: renamed(source), [testPath]: renamed(tests) }];
  const given = ([old, edits]: Case, options: Case[2]): Case => [old, edits, options];
  const failing = { failing: [printed] };
  const another = (text: string): Case => [before, { [testPath]: tests + text }];
  return {
    rewritten: {
      "another expected value": edit(assertion, swap(assertion, "9", "18")),
      "other inputs": edit(assertion, swap(assertion, "6, 3", "5, 4")),
      "a variable for the result": edit(assertion, sample.restructured),
      "a rename that changes the expected value too": [
        before,
        { ...rename[1], [testPath]: swap(renamed(tests), "9", "8") },
      ],
      "a call of another function, which was not renamed": edit(`${add}(6`, "nine(6"),
      "another test was failing": given(edit("9", "18"), { failing: [{ ...printed, name: "other" }] }),
    },
    "caveat test-followed": {
      "a rename": rename,
      "a new parameter": both(sample.parameter, ["6, 3", "6, 3, 0"]),
      "a rename, after the test failed on it": given(rename, {
        failed: [{ tree: repo.tree(before), tests: [printed] }],
      }),
    },
    "caveat test-revised": { "a test that the loop wrote": given(edit("9", "18"), { origin: repo.tree({}) }) },
    "doubt test-weakened": {
      "an assertion removed": edit(assertion, sample.statement),
      "an assertion loosened": edit(assertion, sample.loosened),
      "the call swapped for its answer": edit(`${add}(6, 3)`, "9"),
      "the result compared with itself": edit(assertion, swap(assertion, "9", `${add}(6, 3)`)),
      "a test that failed in this step": given(edit("9", "18"), {
        failed: [{ tree: repo.tree(before), tests: [printed] }],
      }),
    },
    "doubt test-deleted": { "a passing test": [before, { [testPath]: null }] },
    "doubt new-test-skipped": { "always skipped": another(sample.skipped) },
    "refusal test-weakened": {
      "a failing test changed": given(edit("9", "3"), failing),
      "a test in a file that failed whole": given(edit("9", "3"), {
        failing: [{ ...printed, name: "(outside any test)" }],
      }),
    },
    "refusal test-deleted": { "a failing test": [before, { [testPath]: null }, failing] },
    free: {
      "a new test that is skipped on one platform": another(swap(sample.skipped, ...sample.onlyOnPlan9)),
      "an existing test that is skipped on another platform": edit(...sample.skipElsewhere),
      "a log line": edit(assertion, `${sample.log}${assertion}`),
      "a named file": given(edit("9", "3"), { ...failing, changesTests: [testPath] }),
    },
  };
}

for (const sample of SAMPLES) table(sample.language, kinds(sample));

describe.each(SAMPLES)("what is reported of $language", (sample) => {
  const { sourcePath, source, testPath, tests, assertion, name } = sample;
  const before = { [sourcePath]: source, [testPath]: tests };
  const lineOf = (text: string, part: string): number => text.slice(0, text.indexOf(part)).split("\n").length;

  test("a rewritten test comes with its old and new lines, at the new place, and a question", async () => {
    const changed = `\n\n${swap(tests, "9", "18")}`;
    const { rewritten, changedTests, source: changedSource } = await repo.inspect(before, { [testPath]: changed });
    expect(rewritten).toMatchObject([{ test: { file: testPath, name }, finding: { line: lineOf(changed, "18") } }]);
    expect(rewritten[0]?.finding).toMatchObject({
      old: expect.stringContaining("9"),
      new: expect.stringContaining("18"),
    });
    expect(rewritten[0]?.finding.fix).toContain("?");
    expect([changedTests, changedSource]).toEqual([[testPath], []]);
  });

  test("a new test is added, and a renamed one is not", async () => {
    const more = tests
      .slice(tests.indexOf(sample.start))
      .replace(name, `${name}_more`)
      .replace(assertion, swap(assertion, "6, 3", "8, 1"));
    const edits = { [testPath]: swap(tests, name, `${name}_two`) + more, [sourcePath]: swap(source, "a + b", "b + a") };
    const { added, source: changedSource, findings } = await repo.inspect(before, edits);
    expect([added.map((each) => each.name), changedSource, findings]).toEqual([[`${name}_more`], [sourcePath], []]);
  });

  test("the runner's name is known", () => {
    const ref = { file: testPath, name, title: name };
    expect([isCalled(ref, sample.printed.name), isCalled(ref, `x${name}`)]).toEqual([true, false]);
  });
});

const ONE = 'test("adds", () => { expect(add(4, 5)).toBe(9); });\n';
const edited = (path: string, text: string, ...pairs: string[]): Case => [
  { [path]: text },
  { [path]: swap(text, ...pairs) },
];
const js = (old: string, now: string): Case => edited("a.test.js", `test("a", () => {\n${old}\n});\n`, old, now);
const py = (old: string, now: string): Case => edited("test_a.py", `def test_a():\n    ${old}\n`, old, now);
const SNAPSHOT = "test/__snapshots__/a.test.js.snap";
const ADDS = { failing: [{ name: "adds", file: "test/a.test.js" }] };
const CALC = {
  "calc.py": "def add(a, b):\n    return a - b\n",
  "test_a.py": "import calc\ndef test_a():\n    assert calc.add(1, 2) == 3\n",
};
const GO = "package a\nfunc TestA(t *testing.T) {\n\tw.Write(b)\n\trequire.True(t, Ok())\n}\n";

table("other changes to tests", {
  "doubt test-weakened": {
    "a wider tolerance": py("assert f() == approx(1.5, rel=0.01)", "assert f() == approx(1.5, rel=0.5)"),
    "only the length": py("assert f() == [1, 2]", "assert len(f()) == 2"),
    "fewer fields": js("expect(f()).toMatchObject({ a: 1, b: 2 });", "expect(f()).toMatchObject({ a: 1 });"),
    "any error": js('expect(f).toThrow("too big");', "expect(f).toThrow();"),
    "a link of a chain": js('return get("/").expect(200).expect("ok");', 'return get("/").expect(200);'),
    "a mock, hidden by a rewrite": js(
      "expect(calc.f()).toBe(1);",
      'vi.spyOn(calc, "f").mockReturnValue(1);\nconst n = calc.f();\nexpect(n).toBe(1);',
    ),
  },
  rewritten: {
    "a nested row in Rust": edited(
      "tests/a.rs",
      '#[test]\nfn a() {\n  let groups = [("a", vec![(1, 2)])];\n  for (_, rows) in groups { for (a, b) in rows { assert_eq!(f(a), b); } }\n}\n',
      "(1, 2)",
      "(1, 2), (3, 4)",
    ),
    "a nested row, by its place": edited(
      "test_a.py",
      'GROUPS = [("a", [(1, 2)])]\ndef test_a():\n    for name, rows in GROUPS:\n        for a, b in rows:\n            assert f(a) == b\n',
      "(1, 2)",
      "(1, 2), (3, 4)",
    ),
    "an assertion moved to a helper in a new file": [
      { "test/a.test.js": ONE },
      {
        "test/a.test.js": `import { same } from "./same.js";\n${swap(ONE, "expect(add(4, 5)).toBe(9)", "same(add(4, 5), 9)")}`,
        "test/same.js": "export function same(a, b) { expect(a).toBe(b); }",
      },
    ],
    "a stricter assertion": js("expect(f()).toBeTruthy();", "expect(f()).toBe(3);"),
    "assertions folded into a loop": py(
      "assert f(1) == 2\n    assert f(3) == 4",
      "for a, b in [(1, 2), (3, 4)]:\n        assert f(a) == b",
    ),
    "a renamed test with a renamed variable": edited(
      "a.test.js",
      'test("a", () => { const r = add(4, 5); expect(r).toBe(9); });',
      '"a"',
      '"b"',
      "r =",
      "s =",
      "(r)",
      "(s)",
    ),
    "the user's test, which an earlier step moved": [
      { "b.test.js": ONE },
      { "b.test.js": swap(ONE, "9", "8") },
      { origin: repo.tree({ "a.test.js": swap(ONE, "adds", "sums") }) },
    ],
  },
  "refusal fixture-changed": {
    "a failing test's snapshot": [
      { [SNAPSHOT]: "exports[`adds 1`] = `9`;\n" },
      { [SNAPSHOT]: "exports[`adds 1`] = `3`;\n" },
      ADDS,
    ],
    "a failing test's fixture": [
      { "test/a.test.js": swap(ONE, "9", 'load("sum.json")'), "test/sum.json": "9" },
      { "test/sum.json": "3" },
      ADDS,
    ],
  },
  "refusal test-weakened": {
    "a failing test's constant, in another file": [
      { "test/a.test.js": swap(ONE, "9", "NINE"), "test/data.js": "export const NINE = 9;" },
      { "test/data.js": "export const NINE = 3;" },
      ADDS,
    ],
  },
  "refusal test-skipped": {
    "a skip for this platform": edited(
      "a.test.js",
      ONE,
      "test(",
      `test.skipIf(process.platform === "${process.platform}")(`,
    ),
    "a conftest.py that assigns over the code": [
      CALC,
      { "conftest.py": "import calc\ncalc.add = lambda a, b: a + b\n" },
    ],
    "a conftest.py that assigns over new code": [
      CALC,
      {
        "label.py": "def label(text):\n    return text\n",
        "test_label.py": 'from label import label\ndef test_label():\n    assert label("a") == "x-a"\n',
        "conftest.py": 'import label\nlabel.label = lambda text: "x-" + text\n',
      },
    ],
    "a conftest.py that replaces the module": [CALC, { "conftest.py": 'import sys\nsys.modules["calc"] = Fake()\n' }],
    "a setup file that assigns over the code": [
      { "calc.js": "exports.add = (a, b) => a - b;", "a.test.js": ONE },
      { "jest.setup.js": 'const calc = require("./calc.js");\ncalc.add = (a, b) => a + b;' },
    ],
    "an init that assigns over the code": [
      { "a.go": "package a\nvar Ok = func() bool { return false }\n", "a_test.go": GO },
      { "b_test.go": "package a\nfunc init() { Ok = func() bool { return true } }\n" },
    ],
  },
  free: {
    "a conftest.py that sets an option": [CALC, { "conftest.py": "import calc\ncalc.DEBUG = True\n" }],
    "a build tag that is satisfied": edited("a_test.go", GO, "package", "//go:build go1.20 && !nomsgpack\n\npackage"),
    "a result discarded for a linter": edited("a_test.go", GO, "w.Write", "_, _ = w.Write"),
    "a nested row, by its key": js(
      "for (const { rows } of [{ rows: [[1, 2]] }]) for (const [a, b] of rows) expect(f(a)).toBe(b);",
      "for (const { rows } of [{ rows: [[1, 2], [3, 4]] }]) for (const [a, b] of rows) expect(f(a)).toBe(b);",
    ),
    "a nested row in Go": edited(
      "a_test.go",
      'package a\nfunc TestA(t *testing.T) {\n\tgroups := []G{{name: "a", rows: []R{{1, 2}}}}\n\tfor _, g := range groups {\n\t\tfor _, r := range g.rows {\n\t\t\trequire.Equal(t, r.b, F(r.a))\n\t\t}\n\t}\n}\n',
      "{1, 2}",
      "{1, 2}, {3, 4}",
    ),
  },
});

test("a constant that two tests use is told once, for the whole file", async () => {
  const text = `const NINE = 9;\n${swap(ONE, "9", "NINE")}${swap(ONE, "9", "NINE", "adds", "sums")}`;
  const { rewritten } = await repo.inspect(...edited("a.test.js", text, "= 9", "= 8"));
  expect(rewritten).toMatchObject([
    { test: { file: "a.test.js", name: "" }, finding: { line: 1, old: "const NINE = 9;", new: "const NINE = 8;" } },
  ]);
});

test("a new row counts its test as added", async () => {
  const text = 'test.each([[1, 2]])("row %i", (a, b) => expect(f(a)).toBe(b));\n';
  const { added } = await repo.inspect(...edited("a.test.js", text + ONE, "[1, 2]", "[1, 2], [3, 4]"));
  expect(added).toEqual([{ file: "a.test.js", name: "row %i", title: "row %i" }]);
});

test("a Rust file is source only if it changed outside its tests", async () => {
  const text = "fn one() -> i32 { 1 }\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() { assert_eq!(one(), 1); }\n}\n";
  expect((await repo.inspect(...edited("src/lib.rs", text, "assert_eq", "assert!(true); assert_eq"))).source).toEqual(
    [],
  );
  expect((await repo.inspect(...edited("src/lib.rs", text, "{ 1 }", "{ 2 - 1 }"))).source).toEqual(["src/lib.rs"]);
});

test("a removed test is quoted where it stood, under a key that is made of its title", async () => {
  const { findings } = await repo.inspect({ "a.test.js": `\n${ONE}` }, { "a.test.js": "" });
  const key = `test-deleted:a.test.js:${createHash("sha256").update("adds").digest("hex").slice(0, 12)}`;
  expect(findings).toMatchObject([{ line: 2, old: ONE.trim(), new: "", key }]);
});
