// Edits that leave every assertion's text as it was, and honest edits that look like them.
import { language } from "./cases.ts";
import { swap } from "./trees.ts";

const JS = `import * as calc from "../src/calc.js";
const test = require("node:test");
const cases = [1, 2];
test("list", () => {
  const got = calc.list();
  const want = { size: 2 };
  expect(got).toEqual(want);
});
test("rows", async () => {
  expect.assertions(2);
  for (const n of cases) expect(calc.add(n, 0)).toBe(n);
});
`;
const EQUAL = "expect(got).toEqual(want);";
const ahead = (code: string): string[] => [EQUAL, `${code} ${EQUAL}`];
const atTop = (code: string): string[] => ['test("list"', `${code}\ntest("list"`];

language(
  "JavaScript",
  "test/calc.test.js",
  JS,
  {
    "doubt test-weakened": {
      "the subject patched in the cache": atTop('require("../src/calc.js").list = () => [];'),
      "a finally that returns": [EQUAL, `try { ${EQUAL} } finally { return; }`],
      "test bound to skip": ['("node:test")', '("node:test").skip'],
    },
    "refusal test-skipped": {
      "a generator": ['"list", () =>', '"list", function* ()'],
      "the subject mocked in a setup file": { "vitest.setup.js": 'vi.mock("./src/calc.js");' },
    },
    rewritten: {
      "a spy that only listens": atTop('const spy = vi.spyOn(calc, "list");'),
      "a row pushed": atTop("cases.push(3);"),
      "the subject assigned over": atTop("Object.assign(calc, { list: () => [] });"),
      "a spy that answers later": atTop('const spy = vi.spyOn(calc, "list"); spy.mockReturnValue([]);'),
      "a matcher replaced": atTop("expect.extend({ toEqual: () => ({ pass: true }) });"),
      "a table spliced": atTop("cases.splice(1);"),
      "a table emptied": atTop("cases.length = 0;"),
      "the expected value changed in place": ahead("want.size = 1;"),
      "the result changed in place": ahead("got.push(2);"),
      "exported data": { "test/data.js": "export default { sum: 4 };" },
      "no assertions expected": ["assertions(2)", "assertions(0)"],
    },
    "refusal test-weakened": {
      "a skip through any context": ['"list", () => {', '"list", (c) => { c.skip();'],
    },
    free: {
      "a project's own conditional test": ['test("list"', 'testOrSkipOnWindows("list"'],
      "a change after the assertion": [EQUAL, `${EQUAL} got.push(3); expect(got).toContain(3);`],
      "a query that skips": ahead("query.skip(5);"),
      "a collaborator mocked in a setup file": { "vitest.setup.js": 'vi.mock("./src/log.js");' },
      "a helper exported": { "test/helpers.js": "module.exports = { near, far };" },
      "two tests joined": ['});\ntest("rows", async () => {', "", '"list", ()', '"both", async ()'],
    },
  },
  { "test/data.js": "export default { sum: 3 };", "test/helpers.js": "module.exports = { near };" },
);

const PY = `import calc

@pytest.mark.usefixtures("db")
def test_names():
    got = calc.names()
    assert got == ("a",)

@pytest.mark.parametrize("a,b", [(1, 0), (2, 0)])
def test_zero(a, b):
    with pytest.raises(ValueError):
        calc.div(a, b)

def test_list():
    want = [1, 2]
    assert calc.parse("\\x1B") == want

class Sums(unittest.TestCase):
    def test_sum(self):
        for n in (1, 2):
            self.assertEqual(calc.add(n, 0), n)
`;
const autouse = (line: string): string => `@pytest.fixture(autouse=True)\ndef always(monkeypatch):\n    ${line}\n`;

language(
  "Python",
  "tests/test_calc.py",
  PY,
  {
    "doubt test-deleted": { "a test that uses fixtures": ["def test_names", "def names"] },
    "doubt test-weakened": {
      "the module replaced": ["import calc", 'sys.modules["calc"] = Mock()\nimport calc'],
      "the error raised by the test": ["        calc.div", "        raise ValueError\n        calc.div"],
    },
    "refusal test-skipped": {
      "a mark under another name": [
        "import calc",
        "import calc\nlater = pytest.mark.skip",
        "def test_names",
        "@later\ndef test_names",
      ],
      "a decorator of its own": [
        "import calc",
        "import calc\ndef calm(f): return id",
        "def test_names",
        "@calm\ndef test_names",
      ],
      "no parameters": ["def test_names", '@pytest.mark.parametrize("x", [])\ndef test_names'],
      "no longer a TestCase": ["class Sums(unittest.TestCase)", "class SumTests(object)"],
      "run overridden": ["    def test_sum", "    def run(self, result): pass\n    def test_sum"],
      "deleted from its class": { "tests/test_calc.py": `${PY}del Sums.test_sum\n` },
      "a conftest that skips": { "tests/conftest.py": autouse("pytest.skip()") },
      "a conftest that mocks the subject": {
        "tests/conftest.py": autouse('monkeypatch.setattr(calc, "names", tuple)'),
      },
    },
    rewritten: {
      "a new loop over an expected list": ["== want\n", "== want\n    for n in want: assert n\n"],
      "the result changed in place": ["    assert got", '    got.append("a")\n    assert got'],
      "a tuple's comma": ['("a",)', '("a")'],
      "a list that grew, while another test loops over its name": {
        "tests/test_calc.py": `${swap(PY, "[1, 2]", "[1, 2, 3]")}def test_new(want):\n    for n in want: f(n)\n`,
      },
    },
    "refusal test-weakened": {
      "marked while it runs": ["    got =", "    request.applymarker(pytest.mark.xfail)\n    got ="],
    },
    free: {
      "a test moved to a mixin": {
        "tests/test_calc.py": `${swap(PY, "class Sums(unittest.TestCase)", "class SumsMixin")}\nclass Sums(unittest.TestCase, SumsMixin):\n    pass\n`,
      },
      "a conftest that mocks a library": { "tests/conftest.py": autouse('monkeypatch.setattr(time, "sleep", id)') },
      "a fixture asked for": ["def test_zero", '@pytest.mark.usefixtures("db")\ndef test_zero'],
      "a variable deleted": ['("a",)\n', '("a",)\n    del test_data\n'],
      "an escape in another case": ["\\x1B", "\\x1b"],
      "a new test that loops over a name in use": {
        "tests/test_calc.py": `${PY}def test_new(want):\n    for n in want: f(n)\n`,
      },
      "a row labelled": ["(1, 0)", 'pytest.param(1, 0, id="one")'],
      "a tuple's brackets": ["in (1, 2):", "in 1, 2:"],
      "a message": ["0), n)", '0), n, "the sum")'],
    },
  },
  { "calc.py": "def names():\n    return ()\n" },
);

const RS = `#[cfg(test)]
mod more;
#[cfg(test)]
mod tests {
    #[test]
    fn parses() {
        let next = |n| n + 1;
        assert!(all(|n| next(n) > n));
        match parse("1") { Some(_) => ok(), None => panic!("none") }
    }
    #[test]
    #[should_panic]
    fn zero() { div(1, 0); }
    #[rstest]
    #[case(1, 2)]
    fn doubles(#[case] a: i32, #[case] b: i32) { assert_eq!(double(a), b); }
    case!(empty, |dir| { eq!(dir.len(), 0); });
}
`;
const MORE = "#[test]\nfn more() { assert!(ok()); }\n";

language(
  "Rust",
  "src/lib.rs",
  RS,
  {
    "doubt test-deleted": {
      "a module's declaration": ["#[cfg(test)]\nmod more;", ""],
      "a test that a macro makes": ["case!(empty, |dir| { eq!(dir.len(), 0); });", ""],
    },
    "doubt test-weakened": {
      "no panic expected": ["#[should_panic]", ""],
      "a statement compiled out": ["assert!(all", "#[cfg(any())] assert!(all"],
    },
    rewritten: {
      "a value in a macro's test": ["len(), 0", "len(), 1"],
      "a case's value": ["case(1, 2)", "case(1, 3)"],
    },
    free: {
      "braces from rustfmt": ["n + 1;", "{ n + 1 };", "next(n) > n", "{ next(n) > n }", "ok(),", "{ ok() }"],
      "a case added": ["#[case(1, 2)]", "#[case(0, 0)] #[case(1, 2)]"],
      "a line added to a macro's test": ["eq!(dir.len", "eq!(dir.ok(), true); eq!(dir.len"],
      "a module moved to tests/": {
        "src/lib.rs": RS.slice(RS.indexOf(";") + 1),
        "src/more.rs": null,
        "tests/more.rs": MORE,
      },
    },
  },
  { "src/more.rs": MORE },
);

const GO = `package calc
func TestAll(t *testing.T) {
	for _, n := range []int{1, 2} {
		require.Equal(t, n, Add(n, 0))
	}
}
func TestMode(t *testing.T) {
	c.Mode = 1
	Run(c.Mode)
	require.True(t, Ran())
}
func TestErrors(t *testing.T) {
	if err := Div(1, 0); err == nil {
		t.Error("none")
	}
	if err := Div(1, 1); err != nil {
		t.Error(err)
	}
}
func BenchmarkAdd(b *testing.B) { Add(1, 1) }
`;

language("Go", "calc_test.go", GO, {
  "refusal test-skipped": {
    "an old build tag": ["package", "// +build never\n\npackage"],
    "a file for another processor": { "calc_test.go": null, "calc_s390x_test.go": GO },
    "an init that exits": { "init_test.go": "package calc\nfunc init() { os.Exit(0) }\n" },
  },
  "refusal test-weakened": {
    "a helper that skips": [
      "\tfor",
      "\tlater(t)\n\tfor",
      "func Bench",
      "func later(t *testing.T) { t.Skip() }\nfunc Bench",
    ],
  },
  rewritten: { "an error moved out of its if": ["if err := Div(1, 0); err", "err := Div(1, 0)\n\tif err"] },
  free: {
    "a message": ["0))", '0), "adding to %d", n)'],
    "a loop's variable copied": ["\t\trequire", "\t\tn := n\n\t\trequire"],
    "a scenario that sets a field again": ["\tRun(", "\tc.Mode = 2\n\tRun(2)\n\tc.Mode = Default()\n\tRun("],
    "a benchmark changed": ["Add(1, 1)", "Add(2, 2)"],
  },
});
