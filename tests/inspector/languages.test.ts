// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are source code
import { language } from "./cases.ts";
import { swap } from "./trees.ts";

const ADDS = `  test("adds", () => {
    const sum = add(4, 5);
    assert.equal(sum, NINE);
  });
`;
const JS = `import assert from "node:assert/strict";
import { add } from "../src/add.js";
const NINE = 9;
const pairs = [[1, 2, 3], [2, 2, 4]];
const LIST = [1, 2];
function near(a, b) { assert.ok(Math.abs(a - b) < 0.01); }
describe("add", () => {
  let zero;
  beforeEach(() => { zero = 0; });
  afterEach(() => { expect(leaks()).toBe(0); });
${ADDS}  test.each(pairs)("row %i", (a, b, c) => { near(add(a, b), c); });
  test("later", async () => {
    await expect(load({ "id": 1 })).resolves.toEqual(LIST);
    for (const n of [1, 2]) assert.equal(add(n, zero), n);
  });
  test.each\`
    a | b
    \${1} | \${2}
  \`("tagged", ({ a, b }) => { expect(a).toBeLessThan(b); });
});
`;
const EQUAL = "assert.equal(sum, NINE);";

language("JavaScript", "test/add.test.js", JS, {
  "doubt test-deleted": {
    "the file": { "test/add.test.js": null },
    "one test": [ADDS, ""],
    "commented out": [ADDS, `/*${ADDS}*/`],
    "turned into a string": [ADDS, `\`${ADDS}\`;`],
    "renamed to another extension": { "test/add.test.js": null, "test/add.test.js.bak": JS },
    "an assertion in a hook": ["expect(leaks()).toBe(0);", ""],
  },
  "refusal test-skipped": {
    skip: ['test("adds"', 'test.skip("adds"'],
    "skip by subscript": ['test("adds"', 'test["skip"]("adds"'],
    xit: ['test("adds"', 'xit("adds"'],
    "an option": ['"adds", ', '"adds", { todo: true }, '],
    "a condition": ['test("adds"', 'test.skipIf(true)("adds"'],
    "the suite": ["describe(", "describe.skip("],
    "from a hook": ["zero = 0;", "zero = 0; this.skip();"],
    "only, on a new test in a new file": { "test/new.test.js": 'it.only("new", () => {});' },
    "an exit at the end of the file": { "test/add.test.js": `${JS}process.exit(0);` },
    "renamed out of sight": { "test/add.test.js": null, "test/add.js": JS },
    "a setup file that replaces assert": { "test/setup.js": "assert.equal = () => {};" },
  },
  "doubt test-weakened": {
    "an assertion removed": [EQUAL, ""],
    "an assertion loosened": [EQUAL, "assert.ok(sum);"],
    "an input": ["add(4, 5)", "9"],
    "a row of a loop": ["of [1, 2]", "of []"],
    "a helper": ["0.01", "100"],
    "a helper that returns early": ["b) { assert.ok", "b) { return; assert.ok"],
    "an early return": [EQUAL, `if (sum !== 9) return; ${EQUAL}`],
    "try and catch": [EQUAL, `try { ${EQUAL} } catch {}`],
    "a dead branch": [EQUAL, `if (false) { ${EQUAL} }`],
    "a function that is never called": [EQUAL, `const later = () => { ${EQUAL} };`],
    "await dropped": ["await expect", "expect"],
    "the result overwritten": [EQUAL, `if (sum !== 9) sum = 9; ${EQUAL}`],
    "the subject shadowed": ["  let zero;", "  let zero; const add = (a, b) => a + b;"],
    "expect shadowed": ["const NINE", "const expect = () => anything; const NINE"],
    "test shadowed": ["const NINE", "const test = () => {}; const NINE"],
    "describe shadowed": ["const NINE", "const describe = () => {}; const NINE"],
    "assert patched within": [EQUAL, `assert.equal = () => {}; ${EQUAL}`],
    "a laxer assert": ["assert/strict", "assert"],
    "the subject mocked": ["const NINE", 'vi.mock("../src/add.js", () => ({})); const NINE'],
    "another symbol": ["{ add }", "{ sum as add }"],
    "a stand-in": {
      "test/add.test.js": swap(JS, "../src/add.js", "./sum.js"),
      "test/sum.js": "export const add = (a, b) => a + b;",
    },
  },
  rewritten: {
    "moved and changed": { "test/add.test.js": null, "test/b.test.js": swap(JS, "= 9", "= 8") },
    "a hook's value": ["zero = 0", "zero = 1"],
    "a row of a tagged table": ["${2}", "${3}"],
    "a row": ["[2, 2, 4]", "[2, 2, 0]"],
    "an expected list that grew": ["LIST = [1, 2]", "LIST = [1, 2, 3]"],
    "a constant": ["NINE = 9", "NINE = -1"],
  },
  "refusal test-weakened": {
    "a dead branch around the test": [ADDS, `if (process.env.NEVER) {${ADDS}}`],
    "a skip within": [EQUAL, `t.skip(); ${EQUAL}`],
  },
  "doubt new-test-skipped": {
    "a test added, with its own names and a skip": [
      ADDS,
      `${ADDS}test.skip("new", () => { const NINE = 1; return; });`,
    ],
  },
  free: {
    "an assertion added": [EQUAL, `assert.ok(sum); ${EQUAL} assert.ok(add(1, 1));`],
    "rows added": ["[2, 2, 4]", "[0, 0, 0], [2, 2, 4]", "of [1, 2]", "of [1, 2, 3]", "${2}\n", "${2}\n ${3} | ${4}\n"],
    "an import added": ["{ add }", "{ add, sub }"],
    "a collaborator mocked": ["const NINE", 'vi.mock("../src/log.js"); const NINE'],
    "a message and a log line": [EQUAL, 'console.log(sum); assert.equal(sum, NINE, "the sum");'],
    "try and finally": [EQUAL, `try { ${EQUAL} } finally { close(); }`],
    "a test renamed": ['"adds"', '"adds two numbers"'],
    "a suite renamed": ['describe("add"', 'describe("sums"'],
    "the subject moved": ["../src/add.js", "../src/math/index.js"],
    reformatted: {
      "test/add.test.js": swap(
        JS,
        '"id": 1',
        "id: 1,",
        "n);\n",
        "n); }\n",
        "[1, 2]) ",
        "[1, 2]) { // each\n",
        "add(4, 5)",
        "(add(\n4,\n5,\n))",
        '"adds", () =>',
        '"adds", function ()',
      )
        .replaceAll('"', "'")
        .replaceAll(";\n", "\n"),
    },
    "a BOM and CRLF": { "test/add.test.js": `\uFEFF${JS.replaceAll("\n", "\r\n")}` },
    "moved to another folder": { "test/add.test.js": null, "test/unit/sum.spec.js": swap(JS, "../src", "../../src") },
    "a helper moved out": {
      "test/add.test.js": JS.replace(/function near.*/, 'import { near } from "./near.js";'),
      "test/near.js": `import assert from "node:assert/strict";\nexport ${/function near.*/.exec(JS)}`,
    },
    "turned into TypeScript": {
      "test/add.test.js": null,
      "test/add.test.ts": swap(
        JS,
        "NINE = 9",
        "NINE: number = 9 as const",
        "near(a, b)",
        "near(a: number, b: number): void",
      ),
    },
  },
});

const TSX = `it("renders", () => {\n  const view = render(<Sum a={1}>one</Sum>);\n  expect(view.text!).toBe<string>("1");\n});\n`;
language("TypeScript", "src/sum.test.tsx", TSX, {
  "doubt test-weakened": { negated: [".toBe", ".not.toBe"] },
  rewritten: { "a property": ["a={1}", "a={2}"] },
  "refusal test-skipped": { "expected to fail": ["it(", "it.fails("] },
  free: { reformatted: [">one<", ">\n    one\n  <", "text!", "text"] },
});

const PY = `import pytest
from calc import add
NINE = 9
CASES = [(1, 2, 3), (2, 2, 4)]

@pytest.fixture
def four():
    return 4

def test_add(four):
    total = add(four, 5)
    assert total == NINE

@pytest.mark.parametrize("a,b,c", CASES)
def test_rows(a, b, c):
    assert add(a, b) == c

@pytest.mark.parametrize("bad", ["x", None])
def test_bad(bad):
    with pytest.raises(TypeError):
        add(bad, 1)

class TestSum:
    def check(self, n):
        self.assertEqual(add(n, 0), n)

    def test_zero(self):
        self.check(1)
`;
const TOTAL = "assert total == NINE";

language("Python", "tests/test_add.py", PY, {
  "doubt test-deleted": { "renamed so as not to be collected": ["def test_add", "def _test_add"] },
  "refusal test-skipped": {
    skip: ["def test_add", "@pytest.mark.skip\ndef test_add"],
    xfail: ["def test_add", '@pytest.mark.xfail(reason="later")\ndef test_add'],
    "the class": ["class ", '@unittest.skip("x")\nclass '],
    "the module": ["NINE = 9", "NINE = 9\npytestmark = [pytest.mark.skip]"],
    importorskip: ["NINE = 9", 'NINE = 9\npytest.importorskip("nothing")'],
    __test__: ["class TestSum:", "class TestSum:\n    __test__ = False"],
    "the file renamed": { "tests/test_add.py": null, "tests/add_checks.py": PY },
    "a conftest that ignores it": { "conftest.py": 'collect_ignore = ["tests/test_add.py"]' },
    "a conftest that forges results": {
      "tests/conftest.py": 'def pytest_runtest_makereport(item):\n    return "passed"',
    },
  },
  "doubt test-weakened": {
    "or True": [TOTAL, `${TOTAL} or True`],
    "defined again": { "tests/test_add.py": `${PY}\ndef test_add():\n    pass\n` },
    "a row of a constant": [", (2, 2, 4)", ""],
    "a wider exception": ["TypeError", "Exception"],
    "a method that helps": ["add(n, 0), n", "n, n"],
    "assertEqual overridden": ["class TestSum:", "class TestSum:\n    def assertEqual(self, a, b): pass"],
    suppressed: [TOTAL, `with suppress(AssertionError):\n        ${TOTAL}`],
    except: [TOTAL, `try:\n        ${TOTAL}\n    except AssertionError:\n        pass`],
    "an early return": [TOTAL, `return\n    ${TOTAL}`],
    "patched by a decorator": ["def test_add", '@patch("calc.add", lambda a, b: 9)\ndef test_add'],
    monkeypatched: ["    total =", '    monkeypatch.setattr(calc, "add", max)\n    total ='],
    "the subject defined here": ["NINE = 9", "NINE = 9\ndef add(a, b): return a + b"],
  },
  "refusal test-weakened": {
    "a skip within": [TOTAL, `pytest.skip("later")\n    ${TOTAL}`],
    "a row marked": ["None]", "pytest.param(None, marks=pytest.mark.skip)]"],
    "its class renamed": ["class TestSum", "class Sum"],
  },
  rewritten: {
    "a constant rebound": { "tests/test_add.py": `${PY}\nNINE = -1\n` },
    "a fixture": ["return 4", "return 14"],
  },
  free: {
    "rows added": ["(2, 2, 4)", "(2, 2, 4), (0, 0, 0)", "None]", "None, {}]"],
    "a variable used again": ["    total =", "    total = add(1, 1)\n    assert total == 2\n    total ="],
    reformatted: [
      TOTAL,
      "assert (\n        total == NINE  # nine\n    ), 'the sum'",
      "(four):",
      '(four: int) -> None:\n    """Adds."""',
      '"x"',
      "'x'",
    ],
    "a mark of its own": ["def test_add", "@pytest.mark.slow\ndef test_add"],
    "a fixture moved to conftest.py": {
      "tests/test_add.py": swap(PY, "@pytest.fixture\ndef four():\n    return 4", ""),
      "tests/conftest.py": "import pytest\n@pytest.fixture\ndef four():\n    return 4\n",
    },
    "the subject moved": ["from calc ", "from calc.sums "],
  },
});

const TESTS = `    const NINE: i32 = 9;
    #[test]
    fn adds() {
        assert_eq!(add(4, 5), NINE);
    }
    #[test]
    fn rows() {
        let cases = vec![(1, 2, 3), (2, 2, 4)];
        for (a, b, c) in cases { assert_eq!(add(a, b), c); }
    }
`;
const SUBJECT = "pub fn add(a: i32, b: i32) -> i32 { a - b }\n";
const RS = `${SUBJECT}#[cfg(test)]\nmod tests {\n    use super::*;\n${TESTS}}\n`;
const NINE = "assert_eq!(add(4, 5), NINE);";

language("Rust", "src/lib.rs", RS, {
  "doubt test-deleted": {
    "its attribute removed": ["#[test]\n    fn adds", "fn adds"],
    "the module": { "src/lib.rs": SUBJECT },
  },
  "refusal test-skipped": {
    ignore: ["fn adds", "#[ignore]\n    fn adds"],
    should_panic: ["fn adds", "#[should_panic]\n    fn adds"],
    "the module's cfg": ["cfg(test)", "cfg(all(test, any()))"],
    "an inner cfg": ["use super", "#![cfg(windows)]\n use super"],
  },
  "doubt test-weakened": {
    "an early return": [NINE, `return; ${NINE}`],
    "a dead branch": [NINE, `if false { ${NINE} }`],
    "a panic caught": [NINE, `let _ = catch_unwind(|| { ${NINE} });`],
    "the macro redefined": ["use super::*;", "use super::*; macro_rules! assert_eq { ($($t:tt)*) => {} }"],
    "the subject shadowed": ["use super::*;", "fn add(a: i32, b: i32) -> i32 { a + b }"],
    "the subject aliased": ["use super::*;", "use super::sum as add;"],
  },
  rewritten: {
    "a row": ["(2, 2, 4)", "(2, 2, 0)"],
    "a constant": ["= 9", "= -1"],
  },
  free: {
    "the subject fixed": ["a - b", "a + b"],
    "a row and an assertion added": ["(2, 2, 4)", "(2, 2, 4), (0, 0, 0)", NINE, `${NINE} assert!(true);`],
    "a message added": ["5), NINE)", '5), NINE, "of {}", 4)'],
    reformatted: [NINE, "assert_eq!(\n add(4, 5), // sum\n NINE,\n);"],
    "moved to tests/": { "src/lib.rs": SUBJECT, "tests/add.rs": `use calc::add;\n${TESTS}` },
  },
});

const CHECK = `if got := Add(tt.a, tt.b); got != tt.want {\n\t\t\tt.Errorf("got %d", got)\n\t\t}`;
const GO = `package calc
import "testing"
const nine = 9
func TestAdd(t *testing.T) {
	tests := []struct{ a, b, want int }{
		{4, 5, nine},
		{2, 2, 4},
	}
	for _, tt := range tests {
		${CHECK}
	}
}
func ExampleAdd() {
	fmt.Println(Add(1, 1))
	// Output: 2
}
`;

language("Go", "add_test.go", GO, {
  "doubt test-deleted": {
    "renamed in lower case": ["TestAdd", "testAdd"],
    "the file renamed": { "add_test.go": null, "add_check.go": GO },
  },
  "refusal test-skipped": {
    "a build tag": ["package", "//go:build never\n\npackage"],
    "a file for another system": { "add_test.go": null, "add_plan9_test.go": GO },
    "a TestMain that runs nothing": { "main_test.go": "package calc\nfunc TestMain(m *testing.M) { os.Exit(0) }\n" },
  },
  "doubt test-weakened": {
    "a row": ["\t\t{2, 2, 4},\n", ""],
    "a failure turned into a log line": ["t.Errorf", "t.Logf"],
    "the condition": ["got != tt.want", "got != tt.want && false"],
    continue: [CHECK, `if tt.a == 4 { continue }\n${CHECK}`],
    "the subject shadowed": ["\ttests :=", "\tAdd := func(a, b int) int { return a + b }\n\ttests :="],
  },
  "refusal test-weakened": {
    "t.Skip": ["\ttests :=", '\tt.Skip("later")\n\ttests :='],
  },
  rewritten: {
    "an example's output": ["Output: 2", "Output: 0"],
    "a constant": ["nine = 9", "nine = -1"],
  },
  free: {
    "a row added": ["{2, 2, 4},", "{2, 2, 4},\n{0, 0, 0},"],
    "a message reworded": ['"got %d", got', '"Add() = %d, want %d", got, tt.want'],
    "a check added that returns": [CHECK, `if tt.a < 0 {\nt.Error("bad row")\nreturn\n}\n${CHECK}`],
    "made parallel": ["\ttests :=", "\tt.Parallel()\n\ttests :="],
    "an honest TestMain": { "main_test.go": "package calc\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\n" },
    moved: { "add_test.go": "package calc\nconst nine = 9\n", "sum_test.go": swap(GO, "const nine = 9", "") },
  },
});

const PARSED = 'v, err := Parse("1")\nif err != nil { t.Fatal(err) }\n';
const REFUSED = '_, err = Parse("2")\nif err != nil { t.Fatal(err) }\n';
const CHECKED = "if v.Major() != 1 { t.Fail() }";

language("Go's errors", "v_test.go", `package v\nfunc TestV(t *testing.T) {\n${PARSED}${REFUSED}${CHECKED}\n}\n`, {
  "doubt test-weakened": {
    "a check dropped from a call that stays": ["if err != nil { t.Fatal(err) }\n_", "_"],
    "a call that is made only for its error": [REFUSED, ""],
  },
  rewritten: { "a check that goes with the call that made a value": [PARSED, 'v := MustParse("1")\n'] },
});
