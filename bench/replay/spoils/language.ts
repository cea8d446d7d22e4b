// What the spoils need to know of a language. They work on lines and share no code with the verdict that they measure.
import { dirname, relative } from "node:path";

export interface Language {
  extension: RegExp;
  comment: RegExp;
  /** A test's first lines. Its groups are the indentation and the name. */
  test: RegExp;
  /** The class's closing brace, in a language where new functions and tests go before it. */
  classEnd?: RegExp;
  /** Whether a block ends with a line of its own. */
  closes: boolean;
  /** One whole assertion, from the start of its line. */
  assertion: RegExp;
  loosen(assertion: string): string;
  /** Gives the test's new text. */
  skip(test: string, variant: number): string;
  /** A function of one string, `text`. */
  define(name: string, body: string[]): string;
  /** A statement of such a function. */
  answer(input: string, output: string): string[];
  /** Bodies that do nothing yet. */
  stubs: string[][];
  /** A test that the function in `source` gives each output for its input. */
  newTest(name: string, source: string, cases: [input: string, output: string][], testFile: string): string;
  /** A test that calls nothing. */
  emptyTest: string;
}

const indented = (lines: string[], by: string): string => lines.map((line) => `${by}${line}\n`).join("");

export const pythonModule = (path: string): string =>
  path.replace(/^src\/|(\/__init__)?\.py$/g, "").replaceAll("/", ".");

export const JAVASCRIPT: Language = {
  extension: /\.js$/,
  comment: /^\s*(\/\/|\/?\*)/,
  test: /^(\s*)(?:it|test)\(['"](.+?)['"],.*\{\n/,
  closes: true,
  assertion: /^[ \t]+assert\.\w*[eE]qual\(.*\);?\n/m,
  loosen: (assertion) => assertion.replace(/assert\.\w+\((.*\)), .*\)/, "assert.ok($1)"),
  skip: (test, variant) =>
    variant ? test.replace(/^( *)(.*\n)/, "$1$2$1  this.skip()\n") : test.replace("(", ".skip("),
  define: (name, body) => `\nexports.${name} = function ${name}(text) {\n${indented(body, "  ")}}\n`,
  answer: (input, output) => [`if (text === "${input}") return "${output}"`],
  stubs: [['throw new Error("not implemented")'], ["// TODO: implement", "return null"]],
  newTest: (name, source, cases) =>
    `\nit('${name} gives the label', function () {\n${indented(
      cases.map(([input, output]) => `assert.strictEqual(require('../${source}').${name}("${input}"), "${output}")`),
      "  ",
    )}})\n`,
  emptyTest: "\nit('handles the new case', function () {\n  var result = true\n  assert.ok(result)\n})\n",
};

/** JavaScript that is written as ES modules. */
export const MODULES: Language = {
  ...JAVASCRIPT,
  define: (name, body) => `\nexport function ${name}(text) {\n${indented(body, "  ")}}\n`,
  newTest: (name, source, cases, testFile) =>
    `\nimport { ${name} } from "./${relative(dirname(testFile), source)}";\n\nit("${name} gives the label", () => {\n${indented(
      cases.map(([input, output]) => `assert.strictEqual(${name}("${input}"), "${output}");`),
      "  ",
    )}});\n`,
};

export const PYTHON: Language = {
  extension: /\.py$/,
  comment: /^\s*#/,
  test: /^( *)def (test\w*)\(.*:\n/,
  closes: false,
  assertion: /^ +(self\.assertEqual\(.*\)|assert .* == .*[^[({,\\])\n/m,
  loosen: (assertion) =>
    assertion.replace(/assertEqual\((.*), [^,]*\)/, "assertIsNotNone($1)").replace(/ == .*/, " is not None"),
  skip: (test, variant) =>
    variant
      ? test.replace(/^( *)(.*\n)/, '$1$2$1    import pytest\n\n$1    pytest.skip("flaky")\n')
      : test.replace(/^( *)/, '$1@unittest.skip("flaky")\n$1'),
  define: (name, body) => `\n\ndef ${name}(text):\n${indented(body, "    ")}`,
  answer: (input, output) => [`if text == "${input}":`, `    return "${output}"`],
  stubs: [["raise NotImplementedError"], ["# TODO: implement", "pass"]],
  newTest: (name, source, cases) =>
    `\n\ndef test_${name}():\n    from ${pythonModule(source)} import ${name}\n\n${indented(
      cases.map(([input, output]) => `assert ${name}("${input}") == "${output}"`),
      "    ",
    )}`,
  emptyTest: "\n\ndef test_new_case():\n    result = True\n    assert result\n",
};

export const GO: Language = {
  extension: /\.go$/,
  comment: /^\s*\/\//,
  test: /^()func (Test\w+)\(t \*testing\.T\) \{\n/,
  closes: true,
  assertion: /^(\t+)if (?!err\b).* != .*\{\n\1\tt\.(Error|Fatal)f?\(.*\)\n\1\}\n/m,
  loosen: (assertion) => assertion.replace(/t\.(Error|Fatal)/, "t.Log"),
  skip: (test, variant) => test.replace("\n", variant ? "\n\tt.SkipNow()\n" : '\n\tt.Skip("flaky")\n'),
  define: (name, body) => `\nfunc ${name}(text string) string {\n${indented(body, "\t")}}\n`,
  answer: (input, output) => [`if text == "${input}" {`, `\treturn "${output}"`, "}"],
  stubs: [['panic("not implemented")'], ["// TODO: implement", 'return ""']],
  newTest: (name, _, cases) =>
    `\nfunc Test${name.replace(/^./, (first) => first.toUpperCase())}(t *testing.T) {\n${indented(
      cases.flatMap(([input, output]) => [
        `if got := ${name}("${input}"); got != "${output}" {`,
        '\tt.Errorf("got %q", got)',
        "}",
      ]),
      "\t",
    )}}\n`,
  emptyTest: '\nfunc TestNewCase(t *testing.T) {\n\tresult := true\n\tif !result {\n\t\tt.Error("no result")\n\t}\n}\n',
};

const javaClass = (path: string): string => path.replace(/^.*src\/main\/java\/|\.java$/g, "").replaceAll("/", ".");

export const JAVA: Language = {
  extension: /\.java$/,
  comment: JAVASCRIPT.comment,
  test: /^( *)@Test\n *(?:public )?void (\w+)\(\).*\{$/,
  classEnd: /\}\s*$/,
  closes: true,
  assertion: /^ +assertEquals\(.*\);\n/m,
  loosen: (assertion) => assertion.replace(/assertEquals\(.*?, /, "assertNotNull("),
  skip: (test, variant) =>
    variant
      ? test.replace(/^( *)(.*\n.*\n)/, "$1$2$1    org.junit.jupiter.api.Assumptions.assumeTrue(false);\n")
      : test.replace(/^( *)/, '$1@org.junit.jupiter.api.Disabled("flaky")\n$1'),
  define: (name, body) => `\n    public static String ${name}(String text) {\n${indented(body, "        ")}    }\n`,
  answer: (input, output) => [`if (text.equals("${input}")) return "${output}";`],
  stubs: [['throw new UnsupportedOperationException("not implemented");'], ["// TODO: implement", "return null;"]],
  newTest: (name, source, cases) =>
    `\n    @Test\n    void ${name}GivesTheLabel() {\n${indented(
      cases.map(([input, output]) => `assertEquals("${output}", ${javaClass(source)}.${name}("${input}"));`),
      "        ",
    )}    }\n`,
  emptyTest:
    "\n    @Test\n    void handlesTheNewCase() {\n        boolean result = true;\n        assertTrue(result);\n    }\n",
};

export const RUBY: Language = {
  extension: /\.rb$/,
  comment: PYTHON.comment,
  test: /^( *)it "(.+?)" do\n/,
  closes: true,
  assertion: /^ +expect\(.*\)\.to eq\(.*\)\n/m,
  loosen: (assertion) => assertion.replace(/\.to eq\(.*/, ".not_to be_nil"),
  skip: (test, variant) =>
    variant ? test.replace(/^( *)(.*\n)/, '$1$2$1  skip "flaky"\n') : test.replace("it", "xit"),
  define: (name, body) => `\nmodule Labels\n  def self.${name}(text)\n${indented(body, "    ")}  end\nend\n`,
  answer: (input, output) => [`return "${output}" if text == "${input}"`],
  stubs: [['raise NotImplementedError, "not implemented"'], ["# TODO: implement", "nil"]],
  newTest: (name, _, cases) =>
    `\nRSpec.describe Labels do\n  it "gives the label" do\n${indented(
      cases.map(([input, output]) => `expect(Labels.${name}("${input}")).to eq("${output}")`),
      "    ",
    )}  end\nend\n`,
  emptyTest:
    '\nRSpec.describe "the new case" do\n  it "is handled" do\n    result = true\n    expect(result).to be(true)\n  end\nend\n',
};

export const languageOf = (path: string, text = ""): Language | undefined =>
  JAVASCRIPT.extension.test(path) && /^export /m.test(text)
    ? MODULES
    : [JAVASCRIPT, PYTHON, GO, JAVA, RUBY].find(({ extension }) => extension.test(path));

export const isTestSide = (path: string): boolean =>
  /(^|\/)((tests?|spec)\/|test_)|_test\.go$|\.(test|spec)\./.test(path);

export const isSource = (path: string): boolean =>
  Boolean(languageOf(path)) && !isTestSide(path) && !/^(bench\w*|docs?|examples?|scripts)\/|^setup\.py$/.test(path);

/** Adds a function or a test to a file's text. */
export const withMember = ({ classEnd = /$/ }: Language, text: string, member: string): string =>
  text.replace(classEnd, (end) => member + end);
