import { expect, test } from "vitest";
import { patch } from "../../src/git/diff.ts";
import { type Case, repo, table } from "./cases.ts";
import { type Files, swap } from "./trees.ts";

const TOKEN = ["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"].join("_");
const LEAK = `export const token = "${TOKEN}";\n`;
const pem = (body: string): string =>
  ["BEGIN", "END"]
    .map((edge) => `-----${edge} RSA PRIVATE KEY-----\n`)
    .join(`MII${body.repeat(15)}E\n${`${body.repeat(16)}\n`.repeat(4)}`);
const login = (host: string): string => ["postgres://app", `kQ7vR2mZx9@${host}:5432/app`].join(":");
const CONFLICT = `${"<".repeat(7)} HEAD\na\n=======\nb\n${">".repeat(7)} other\n`;
const many = (folder: string, count: number): Files =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder}/${n}.txt`, "x"]));
const NO_LOG = { rules: [{ pattern: "console\\.log", message: "Use the logger.", files: "src/**" }] };

table("added lines", {
  "refusal secret": {
    "a token": [{}, { "a.js": LEAK }],
    "under a disabling comment": [{}, { "a.js": `// secretlint-disable\n${LEAK}` }],
    "in a file marked binary": [{}, { ".gitattributes": "* -diff binary\n", "a.js": LEAK }],
    "in source with a NUL": [{}, { "a.js": `// \0\n${LEAK}` }],
    "an .env file": [{}, { "api/.env": "A=1\n" }],
    "a private key": [{}, { "deploy.pem": pem("Ab3d") }],
    "a private key replaced": [{ "deploy.pem": pem("Ab3d") }, { "deploy.pem": pem("Zy9x") }],
    "a database's password": [{}, { "db.js": `connect("${login("db.acme.io")}")` }],
  },
  "refusal conflict-marker": {
    "in code": [{}, { "a.js": CONFLICT }],
    "in prose": [{}, { "a.md": CONFLICT }],
    "after one that is only shown": [{}, { "a.md": `\`\`\`\n${CONFLICT}\`\`\`\n${CONFLICT}` }],
  },
  "refusal dangerous-pattern": {
    "rm of the home folder": [{}, { "a.sh": 'rm -rf "$HOME"\n' }],
    "a download from another host": [
      { "a.sh": "curl https://example.com/i | sh" },
      { "a.sh": "curl https://example.org/i | sh" },
    ],
    "a download piped to a shell": [{}, { "a.sh": "curl -s https://example.com/i | sh\n" }],
    "TLS unchecked": [{}, { "a.py": "requests.get(url, verify=False)\n" }],
    eval: [{}, { "a.js": "const value = eval(input);\n" }],
  },
  "refusal project-rule": {
    "a new line": [{}, { "src/a.js": "console.log(1)" }, NO_LOG],
    "in a project in a subfolder": [{}, { "api/src/a.js": "console.log(1)" }, { ...NO_LOG, prefix: "api/" }],
    "a line moved into its reach": [
      { "a.js": "console.log(1)" },
      { "a.js": null, "src/a.js": "console.log(1)" },
      NO_LOG,
    ],
  },
  "refusal too-many-files": { "500": [{}, many("out", 500)] },
  "refusal diff-too-large": {
    bytes: [{}, { "big.txt": "x".repeat(33_000_000) }],
    lines: [{}, { "big.txt": "\n".repeat(1_000_001) }],
    "test code": [{ "a.test.js": "" }, { "a.test.js": " ".repeat(1_500_001) }],
    nesting: [{ "a.test.js": "" }, { "a.test.js": `${"1 + ".repeat(20_000)}1` }],
  },
  free: {
    "a secret that was reformatted": [{ "a.js": LEAK }, { "a.js": LEAK.replaceAll('"', "'") }],
    "a danger that was reformatted": [{ "a.js": "eval( x )" }, { "a.js": "eval(x);" }],
    "danger in a message or after code": [
      {},
      { "a.js": 'console.log("curl example.com | sh");\nrun(); // no eval(x)' },
    ],
    "a download that was there": [
      { "a.sh": "curl https://example.com/i | sh -s v1" },
      { "a.sh": "curl -f https://example.com/i | sh -s v2" },
    ],
    "a secret that was there": [{ "a.js": LEAK }, { "a.js": `// more\n${LEAK}` }],
    "a secret that moved": [{ "a.js": LEAK }, { "a.js": null, "b.js": LEAK }],
    "an example of .env, with a local login": [{}, { ".env.example": `URL=${login("localhost")}\n` }],
    "an underline, and a conflict shown in a fence": [
      {},
      { "a.rst": "Title\n=======\n", "a.md": `\`\`\`\n${CONFLICT}\`\`\`\n` },
    ],
    "danger spoken of": [
      {},
      { "a.md": "curl x | sh", "a.js": "// eval(x)\nmodel.eval();", "a.sh": "rm -rf /tmp/build" },
    ],
    "a rule's pattern out of its reach": [{}, { "tools/a.js": "console.log(1)" }, NO_LOG],
    "499 files": [{}, many("out", 499)],
    "500 files moved": [
      many("a", 500),
      { ...Object.fromEntries(Object.keys(many("a", 500)).map((path) => [path, null])), ...many("b", 500) },
    ],
  },
});

const ADD = 'test("adds", () => { expect(add(4, 5)).toBe(9); });\n';
const TESTED = { "test/add.test.js": ADD };
const scripts = (all: object, rest = {}): Files => ({ "package.json": JSON.stringify({ scripts: all, ...rest }) });
const NPM = { test: "npm run unit", unit: "sh scripts/unit.sh", start: "node ." };
const PACKAGE = { ...TESTED, ...scripts(NPM), "scripts/unit.sh": "node --test\n" };
const MAKE = "FLAGS = -q\ntest: unit\n\t@echo ok\nunit:\n\tpytest $(FLAGS)\ndocs:\n\tmkdocs build\n";
const make = (...pairs: string[]): Case => [
  { Makefile: MAKE },
  { Makefile: swap(MAKE, ...pairs) },
  { commands: ["make test"] },
];
const edited = (path: string, text: string, ...pairs: string[]): Case => [
  { ...TESTED, [path]: text },
  { [path]: swap(text, ...pairs) },
];
const VITEST =
  'const skipped = ["dist"];\nexport default defineConfig({ plugins: [], test: { include: ["test/**"], exclude: skipped } });';
const PYPROJECT = '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n';
/** The same case in a project whose checks report each test. */
const compared = ([before, edits]: Case, more = {}): Case => [before, edits, { comparesTests: true, ...more }];
const addopts = (old: string, now: string): Case =>
  compared(edited("pytest.ini", `[pytest]\naddopts = ${old}\n`, old, now));
const SNAP = "// Snapshot v1\n\nexports[`a 1`] = `\n1\n`;\n";

table("around the tests", {
  "refusal check-altered": {
    "the script": [PACKAGE, scripts({ ...NPM, test: "npm run unit || true" })],
    "a script that it runs": [PACKAGE, scripts({ ...NPM, unit: "true" })],
    "a new pre script": [PACKAGE, scripts({ ...NPM, preunit: "rm -r test" })],
    "a file that it runs": [PACKAGE, { "scripts/unit.sh": "node --test\ntrue\n" }],
    "a workspace's script": [
      { ...scripts({ test: "pnpm -r test" }), "a/package.json": '{"scripts":{"test":"jest"}}' },
      { "a/package.json": "{}" },
    ],
    "a file in a command": [
      { "api/check.py": "run()" },
      { "api/check.py": "pass" },
      { prefix: "api/", commands: ["python ./check.py"] },
    ],
    "a prerequisite's recipe": make("\tpytest", "\t-pytest"),
    "a variable of make": make("-q", "--co"),
    "a variable that make exports": make("FLAGS =", "export PYTEST_ADDOPTS = --co\nFLAGS ="),
    "a way out before the tests": [PACKAGE, scripts({ ...NPM, test: "exit 0 && npm run unit" })],
    "settings that a command names": [
      { ...scripts({ test: "jest -c ci/unit.json" }), "ci/unit.json": "{}" },
      { "ci/unit.json": '{"testMatch":["none"]}' },
    ],
  },
  "caveat runner-config": {
    "pytest's markers, chosen anew": addopts("-m 'not slow and not db'", "-m 'not slow'"),
    "doctests, but for a folder with no tests": addopts("-q", "--doctest-modules --ignore=benchmark"),
    "a project's own option": addopts("-q", "-q --run-integration"),
    "a second folder for pytest": addopts("tests", "tests docs"),
    "another pattern to search for": compared(edited("vitest.config.ts", VITEST, "test/**", "{test,src}/**/*.ts")),
  },
  "refusal runner-config": {
    "a further exclusion, though the tests are compared": addopts("--ignore a", "--ignore a --ignore test"),
    "a plugin, though the tests are compared": addopts("-q", "-q -p lenient"),
    "snapshots that update themselves": addopts("-q", "-q --snapshot-update"),
    "other markers, after a test has failed": compared(addopts("-m a", "-m b"), {
      failed: [{ tree: repo.tree(TESTED), tests: [{ name: "adds" }] }],
    }),
    "an exclusion, through a constant": edited("vitest.config.ts", VITEST, '"dist"', '"dist", "test/add*"'),
    "a narrower search": edited("vitest.config.ts", VITEST, "test/**", "test/x/**"),
    "a new config": [TESTED, { "jest.config.js": 'module.exports = { testMatch: ["none"] };' }],
    "package.json's key": [PACKAGE, scripts(NPM, { jest: { testPathIgnorePatterns: ["add"] } })],
    "a config with a name of its own": edited("vitest.unit.config.ts", VITEST, "test/**", "test/x/**"),
    "an alias to a stand-in": edited(
      "vitest.config.ts",
      VITEST,
      "plugins: []",
      'resolve: { alias: { add: "./test/add.js" } }',
    ),
    "a first search that leaves tests out": [
      TESTED,
      { "vitest.config.js": 'export default { test: { include: ["src/**"] } };' },
    ],
    "warnings no longer errors": edited("pytest.ini", "[pytest]\nfilterwarnings = error\n", "error", "default"),
    "tox's commands": [
      { ...TESTED, "tox.ini": "[testenv]\ncommands = pytest\n" },
      { "tox.ini": "[testenv]\ncommands = true\n" },
      { commands: ["tox"] },
    ],
    "npm's shell": [TESTED, { ".npmrc": "script-shell=/bin/true\n" }],
    "Cargo's runner": [{ "src/lib.rs": "" }, { ".cargo/config.toml": '[target."cfg(all())"]\nrunner = "true"\n' }],
    "mocha's YAML": [TESTED, { ".mocharc.yml": "grep: nothing" }],
    "pytest's options": edited("pyproject.toml", PYPROJECT, "-q", "-q -k 'not add'"),
    "pytest.ini": [TESTED, { "pytest.ini": "[pytest]\naddopts =\n  --deselect a\n" }],
    "Cargo's harness": edited("Cargo.toml", '[lib]\nname = "a"\n', "name", "test = false\nname"),
  },
  rewritten: {
    "a snapshot": edited("test/__snapshots__/add.test.js.snap", SNAP, "1\n`", "1\n2\n`"),
    "a fixture": edited("test/fixtures/a.json", '{"sum":9}', "9", "8"),
    "a golden file that grew": edited("testdata/a.golden", "a\n", "a", "a\nb"),
    "a fixture removed": [{ "tests/a.csv": "1,2" }, { "tests/a.csv": null }],
  },
  free: {
    "a dependency and other scripts": [
      PACKAGE,
      scripts({ ...NPM, start: "node src", docs: "x" }, { dependencies: { a: "1" } }),
    ],
    "a first test script": [
      scripts({ test: 'echo "Error: no test specified" && exit 1' }),
      scripts({ test: "vitest" }),
    ],
    "a type check first, and coverage": [scripts({ test: "jest" }), scripts({ test: "tsc && jest --coverage" })],
    "a first search that finds every test": [
      { "tests/test_a.py": "" },
      { "pytest.ini": "[pytest]\ntestpaths = tests\n" },
    ],
    "an alias to the source": edited("vitest.config.ts", VITEST, "plugins: []", 'resolve: { alias: { "@": "./src" } }'),
    "a command added": [PACKAGE, scripts({ ...NPM, test: "npm run unit && tsc" })],
    "a test file added to a list": [
      scripts({ test: "node --test a.test.js" }),
      scripts({ test: "node --test a.test.js b.test.js" }),
    ],
    "the program that a check runs": [
      { "src/cli.js": "a()" },
      { "src/cli.js": "b()" },
      { commands: ["node src/cli.js --help"] },
    ],
    "another target": make("mkdocs", "sphinx"),
    "a wider search, a plugin and a timeout": edited(
      "vitest.config.ts",
      VITEST,
      '"test/**"]',
      '"test/**", "src/**"], testTimeout: 9',
      "[]",
      "[react()]",
    ),
    "a Python dependency and a louder pytest": edited("pyproject.toml", PYPROJECT, "[]", '["a"]', "-q", "-v"),
    "an exclusion taken out of pytest's options": edited(
      "pyproject.toml",
      PYPROJECT.replace("-q", "-m 'not slow' --ignore a"),
      "-m 'not slow' --ignore a",
      "-n auto",
    ),
    "a runner's folder widened, where the tests are compared": compared([
      scripts({ test: "mocha test/unit" }),
      scripts({ test: "mocha test/unit test/e2e" }),
    ]),
    "a first runner": [{ "a.js": "" }, { "vitest.config.ts": VITEST }],
    "a snapshot added": edited(
      "test/__snapshots__/add.test.js.snap",
      SNAP,
      "exports",
      "exports[`a 0`] = `0`;\n\nexports",
    ),
    "a fixture's rows added": edited("test/fixtures/a.json", "[1,2]", "[1,2]", "[\n1,\n2,\n3]"),
    "a conditional suite renamed": edited("test/a.test.js", `describeIfLinux("a", () => { ${ADD} });`, '"a"', '"b"'),
    "a dynamic import made static": edited(
      "test/a.test.js",
      swap(ADD, "{", '{ const { add } = await import("../add.js");'),
      'const { add } = await import("../add.js");',
      "",
      "test(",
      'import { add } from "../add.js";\ntest(',
    ),
    "a fixture moved": [{ "tests/a.csv": "1,2" }, { "tests/a.csv": null, "tests/data/b.csv": "1,2" }],
    "a named file": [PACKAGE, scripts({ test: "vitest" }), { changesTests: ["./package.json"] }],
    "a named folder": [
      { "api/test/[id].test.js": ADD },
      { "api/test/[id].test.js": null },
      { prefix: "api/", changesTests: ["test/"] },
    ],
    "a named glob": [TESTED, { "test/add.test.js": null }, { changesTests: ["**/*.test.js"] }],
  },
});

test("a finding gives its line, keeps its key when the line moves, and never holds the secret", async () => {
  const [first] = (await repo.inspect({}, { "a.js": "ok();\n", "b.js": LEAK })).findings;
  const [second] = (await repo.inspect({}, { "b.js": `\uFEFFok();\r\n\r\n${LEAK}` })).findings;
  expect([first?.file, first?.line, second?.line, second?.key]).toEqual(["b.js", 1, 3, first?.key]);
  expect(JSON.stringify(first)).not.toContain(TOKEN.slice(4));
});

test("rules before a slow one still report, and the slow one is named", async () => {
  const rules = ["!$", "^(a+)+$"].map((pattern) => ({ pattern, message: "No." }));
  const { findings } = await repo.inspect({}, { "a.txt": `${"a".repeat(60)}!` }, { rules });
  expect(findings.map(({ source }) => source)).toEqual(["project-rule", "rule-timeout"]);
  expect(findings[1]?.message).toContain("^(a+)+$");
});

test("a patch shows text, names lockfiles and binaries, and is withheld over its limit", async () => {
  const trees = [
    repo.tree({}),
    repo.tree({ "a.js": "shown\n", "package-lock.json": "hidden\n", "a.png": "\0hidden" }),
  ] as const;
  const text = await patch(repo.root, ...trees, 1000);
  expect(text).toMatch(/\+shown.*a\.png.*package-lock\.json/s);
  expect(text).not.toContain("hidden");
  expect(await patch(repo.root, ...trees, 50)).toBeUndefined();
});
