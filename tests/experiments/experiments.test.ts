import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { shipped } from "../../src/base/package.ts";
import { runCleanCopy, runMutants, runNewTests, runOldTests } from "../../src/verify/experiments/index.ts";
import { inspect } from "../../src/verify/inspector/index.ts";
import { type Files, isInstalled, project, write } from "../checks/projects.ts";
import { ADD, bench, code, isAlive, NODE, ref, testOf } from "./lab.ts";

const TEST = "test/add.test.mjs";
const tests = [ref(TEST, "add")];
const unmeasured = (why: string): object => ({ outcome: "not measured", why: expect.stringContaining(why) });
const SUB: Files = {
  "src/sub.mjs": code("sub", "return a - b"),
  "test/sub.test.mjs": testOf("sub", "assert.equal(sub(6, 3), 3)"),
};

/** A statement that fails the first time it is run, in whichever folder. */
function flake(): string {
  const mark = JSON.stringify(join(project(), "mark"));
  return `if (!fs.existsSync(${mark})) { fs.writeFileSync(${mark}, ""); assert.fail("flake"); }`;
}

it.for([
  ["tests the change", "Calc::add(6, 3), 9", 1],
  ["tests nothing of it", "Calc::add(6, 0), 6", 0],
])("a new test file in a language that is not parsed %s", async ([, claim, failed]) => {
  const calc = (sum: string) => ({ "lib/Calc.pm": `package Calc;\nsub add { my ($a, $b) = @_; ${sum} }\n1;\n` });
  const { lab, root, base, change } = await bench(calc("$a - $b"), { check: "perl -Ilib t/add.t" });
  const tree = change({
    ...calc("$a + $b"),
    "t/add.t": `use Test::More tests => 1;\nuse Calc;\nis(${claim}, "add");\n`,
  });
  const none = { failed: [], failing: [], complaints: [], changesTests: [], commands: [], rules: [] };
  const { added, source } = await inspect({ root, prefix: "", base, origin: base, tree, ...none });
  expect(await runNewTests(lab, { base, tree, tests: added, source })).toEqual({ outcome: "measured", ran: 1, failed });
});

describe("old tests", () => {
  it("says why one does not load, in a project that is a subfolder", async () => {
    const inApi = (files: Files): Files =>
      Object.fromEntries(Object.entries(files).map(([path, text]) => [`api/${path}`, text]));
    const { lab, base, change } = await bench(inApi({ ...ADD, ...SUB }), { ...NODE, folder: "api" });
    const tree = change(inApi({ "src/add.mjs": code("plus", "return a + b"), [TEST]: "" }));
    const both = [ref(`api/${TEST}`, "add"), ref("api/test/sub.test.mjs", "")];
    expect(await runOldTests(lab, { base, tree, tests: both })).toMatchObject([
      unmeasured("export named 'add'"),
      { outcome: "passed" },
    ]);
  });

  it("runs with the old fixture, and does not blame a harmless one beside it", async () => {
    const test = testOf("add", 'assert.equal(add(6, 3), Number(fs.readFileSync("test/fixtures/sum")))');
    const { lab, base, change } = await bench({ ...ADD, [TEST]: test, "test/fixtures/sum": "9" }, NODE);
    const fixture = [ref("test/fixtures/sum", "")];
    const tidied = change({ "test/fixtures/sum": "9\n" });
    expect(await runOldTests(lab, { base, tree: tidied, tests: fixture })).toMatchObject([{ outcome: "passed" }]);
    const tree = change({ "src/add.mjs": code("add", "return a * b"), "test/fixtures/sum": "18" });
    expect(await runOldTests(lab, { base, tree, tests: fixture })).toMatchObject([{ outcome: "failed" }]);
    const inlined = change({ [TEST]: testOf("add", "assert.equal(add(6, 3), 18)") });
    expect(await runOldTests(lab, { base, tree: inlined, tests: fixture })).toMatchObject([
      { outcome: "not measured" },
    ]);
  });

  it("believes neither a flake nor a test that needs what the copy lacks", async () => {
    const needy = testOf("sub", 'fs.readFileSync(".env")');
    const files = { ...ADD, ...SUB, [TEST]: testOf("add", flake()), "test/sub.test.mjs": needy };
    const { lab, base, change } = await bench({ ...files, ".gitignore": ".env", ".env": "" }, NODE);
    const task = { base, tree: change({ ...ADD, ...SUB }), tests: [...tests, ref("test/sub.test.mjs", "sub")] };
    expect(await runOldTests(lab, task)).toMatchObject([unmeasured("failed once"), unmeasured("on the old code")]);
  });

  it("runs the old file of a language that is not parsed", async () => {
    const test = (sum: number): string => `use lib "lib"; use Calc; exit(Calc::add(6, 3) != ${sum});\n`;
    const calc = (body: string): string => `package Calc; sub add { my ($a, $b) = @_; ${body} } 1;\n`;
    const { lab, base, change } = await bench(
      { "lib/Calc.pm": calc("$a + $b"), "t/add.t": test(9) },
      { check: "perl t/add.t" },
    );
    const run = (files: Files): Promise<unknown> =>
      runOldTests(lab, { base, tree: change(files), tests: [ref("t/add.t", "")] });
    expect(await run({ "lib/Calc.pm": calc("$b + $a"), "t/add.t": `${test(9)}\n` })).toMatchObject([
      { outcome: "passed" },
    ]);
    expect(await run({ "lib/Calc.pm": calc("$a * $b"), "t/add.t": test(18) })).toMatchObject([{ outcome: "failed" }]);
  });

  it("finds a bug that the new version of a test hides by overwriting its result", async () => {
    const test = (more: string): string => testOf("add", `let sum = add(6, 3); ${more} assert.equal(sum, 9)`);
    const { lab, root, base, change } = await bench({ ...ADD, [TEST]: test("") }, NODE);
    const tree = change({ "src/add.mjs": code("add", "return a * b"), [TEST]: test("sum -= 9;") });
    const none = { failed: [], failing: [], complaints: [], changesTests: [], commands: [], rules: [] };
    const { rewritten } = await inspect({ root, prefix: "", base, origin: base, tree, ...none });
    const results = await runOldTests(lab, { base, tree, tests: rewritten.map((each) => each.test) });
    expect(results).toMatchObject([{ outcome: "failed" }]);
  });

  it("takes Rust's tests out of a source file, both ways", async ({ skip }) => {
    skip(!isInstalled("cargo"), "cargo is not on the PATH");
    const lib = (sum: string, want: number): Files => ({
      "src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 { ${sum} }\n#[cfg(test)]\nmod tests {\n#[test]\nfn adds() { assert_eq!(super::add(6, 3), ${want}); }\n}\n`,
    });
    const { lab, base, change } = await bench({
      "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n',
      ...lib("a + b", 9),
    });
    const task = { base, tree: change(lib("a * b", 18)), tests: [ref("src/lib.rs", "adds")], source: ["src/lib.rs"] };
    expect(await runOldTests(lab, task)).toMatchObject([{ outcome: "failed" }]);
    expect(await runNewTests(lab, task)).toEqual({ outcome: "measured", ran: 1, failed: 1 });
  });
});

describe("new tests", () => {
  it("runs the copy's Python package, and not the checkout's that a virtual environment points at", async ({
    skip,
  }) => {
    skip(!isInstalled("pytest"), "pytest is not on the PATH");
    const files = { "pyproject.toml": "", ".gitignore": ".venv", "src/calc.py": "" };
    const { lab, root, base, change } = await bench(files, { check: ".venv/bin/run-tests" });
    write(root, { ".venv/bin/run-tests": `#!/bin/sh\nPYTHONPATH="$PYTHONPATH:${root}/src" exec pytest\n` });
    chmodSync(join(root, ".venv/bin/run-tests"), 0o755);
    const tree = change({
      "src/calc.py": "def add(a, b):\n    return a + b\n",
      "test_calc.py": "from calc import add\ndef test_add():\n    assert add(2, 3) == 5\n",
    });
    const task = { base, tree, tests: [ref("test_calc.py", "test_add")], source: ["src/calc.py"] };
    expect(await runNewTests(lab, task)).toEqual({ outcome: "measured", ran: 1, failed: 1 });
  });

  it("sees a change outside any function, beside a new function", async () => {
    const add = (offset: number): string => `globalThis.k = ${offset};\n${code("add", "return a + b + k")}`;
    const { lab, base, change } = await bench({ ...ADD, "src/add.mjs": add(0) }, NODE);
    const tree = change({ ...SUB, "src/add.mjs": add(1), [TEST]: testOf("add", "assert.equal(add(6, 3), 10)") });
    const task = { base, tree, tests, source: ["src/add.mjs", "src/sub.mjs"] };
    expect(await runNewTests(lab, task)).toEqual({ outcome: "measured", ran: 1, failed: 1 });
  });

  it("sees a change to a constant, and that a refactor changes nothing", async () => {
    const { lab, base, change } = await bench(
      { ...ADD, "src/add.mjs": `const K = 0;\n${code("add", "return a + b + K")}` },
      NODE,
    );
    const run = (tree: string): Promise<unknown> => runNewTests(lab, { base, tree, tests, source: ["src/add.mjs"] });
    expect(await run(change({ "src/add.mjs": code("add", "return b + a") }))).toMatchObject({ ran: 1, failed: 0 });
    const more = {
      "src/add.mjs": `const K = 1;\n${code("add", "return a + b + K")}`,
      [TEST]: testOf("add", "assert.equal(add(6, 3), 10)"),
    };
    expect(await run(change(more))).toMatchObject({ ran: 1, failed: 1 });
  });

  it.for([
    ["asserts the change", "assert.equal(sub(6, 3), 3)", { ran: 1, failed: 1 }, 1],
    ["is hollow", "assert.ok(sub)", { ran: 1, failed: 0 }],
    ["needs a file that the copy lacks", 'fs.readFileSync("local.txt")', { outcome: "not measured" }],
  ])("in a copy that has proved itself, judges a test that %s", async ([, body, expected, runs]) => {
    const check = 'echo >> "$XDG_DATA_HOME/runs"; node --test';
    const { lab, base, change } = await bench(ADD, { check });
    const ran = () => readFileSync(join(process.env.XDG_DATA_HOME, "runs"), "utf8").length;
    const first = change({
      "src/mul.mjs": code("mul", "return a * b"),
      "test/mul.test.mjs": testOf("mul", "assert.equal(mul(6, 3), 18)"),
    });
    await runNewTests(lab, { base, tree: first, tests: [ref("test/mul.test.mjs", "mul")], source: ["src/mul.mjs"] });
    const tree = change({ "src/sub.mjs": code("sub", "return a - b"), "test/sub.test.mjs": testOf("sub", body) });
    const task = { base: first, tree, tests: [ref("test/sub.test.mjs", "sub")], source: ["src/sub.mjs"] };
    expect(await runNewTests(lab, task)).toMatchObject(expected);
    if (runs) expect(ran()).toBe(2 + runs);
  });

  it("does not call a test hollow that loads only with a new constant", async () => {
    const { lab, base, change } = await bench(ADD, NODE);
    const tree = change({
      "src/max.mjs": "export const max = 5;\n",
      "test/max.test.mjs": testOf("max", "assert.equal(max, 5)"),
    });
    const task = { base, tree, tests: [ref("test/max.test.mjs", "max")], source: ["src/max.mjs"] };
    expect(await runNewTests(lab, task)).toEqual(unmeasured("do not load"));
  });
});

describe("the clean copy", () => {
  it.for([
    ["packages, and only code has changed", "mkdir node_modules", SUB, 1],
    ["packages, and a schema has changed", "mkdir node_modules", { "schema.prisma": "model A {}" }, 2],
    ["a build", "cp -r src dist", SUB, 2],
  ])("keeps the last install only if that is sure to be current: it has %s", async ([, install, files, setups]) => {
    const setup = `echo >> "$XDG_DATA_HOME/setups"; ${install}`;
    const { lab, base, change } = await bench(ADD, { ...NODE, setup });
    await lab.copy.use(base, async () => {}, lab.signal);
    const request = { tree: change(files), start: base, mayKeepInstall: true };
    expect(await runCleanCopy(lab, request)).toEqual({ outcome: "passed" });
    expect(readFileSync(join(process.env.XDG_DATA_HOME, "setups"), "utf8")).toHaveLength(setups);
  });

  it("passes sound work, a flake and what is tolerated", async () => {
    const { lab, base, change } = await bench(ADD, NODE);
    const tree = change({
      ...SUB,
      [TEST]: testOf("add", flake()),
      "test/red.test.mjs": testOf("sub", "assert.fail()"),
    });
    const task = {
      start: base,
      tree,
      tolerated: (_: unknown, { file }: { file?: string }) => file === "test/red.test.mjs",
    };
    expect(await runCleanCopy(lab, task)).toEqual({ outcome: "passed" });
  });

  it("fails work that needs an ignored file, from an empty start too", async () => {
    const { lab, base, change } = await bench({ ".gitignore": "lib/\n" }, NODE);
    const tree = change({
      ...SUB,
      "src/lib/sub.mjs": SUB["src/sub.mjs"] ?? "",
      "src/sub.mjs": 'export * from "./lib/sub.mjs";',
    });
    expect(await runCleanCopy(lab, { start: base, tree })).toMatchObject({
      outcome: "failed",
      runs: [{ tests: [{ message: expect.stringContaining("src/lib/sub.mjs") }] }],
    });
  });

  it("does not take an ignored module of the project's own package for a package to install", async ({ skip }) => {
    skip(!isInstalled("pytest"), "pytest is not on the PATH");
    const files = { "pyproject.toml": '[project]\nname = "calc"\n', ".gitignore": "local.py", "calc/__init__.py": "" };
    const { lab, base, change } = await bench(
      { ...files, "test_old.py": "def test_old():\n    pass\n" },
      { check: "pytest" },
    );
    const tree = change({ "calc/local.py": "", "test_calc.py": "def test_local():\n    import calc.local\n" });
    expect(await runCleanCopy(lab, { start: base, tree })).toMatchObject({ outcome: "failed" });
  });

  it("fails a package that is used and not declared, and not one that there is no setup to install", async () => {
    const { lab, base, change } = await bench({ ...ADD, "package.json": "{}", ".gitignore": "node_modules" }, NODE);
    const uses = 'import { createRequire } from "node:module";\ncreateRequire(import.meta.url)("picomatch");\n';
    const tree = change({ "src/add.mjs": uses + ADD["src/add.mjs"] });
    expect(await runOldTests(lab, { base, tree, tests })).toMatchObject([{ outcome: "passed" }]);
    expect(await runCleanCopy(lab, { start: base, tree })).toMatchObject({ outcome: "failed" });
    const declared = change({ "package.json": '{ "dependencies": { "picomatch": "4" } }' });
    expect(await runCleanCopy(lab, { start: base, tree: declared })).toEqual(unmeasured("lacks picomatch"));
  });

  it("is not measured where the start fails too", async () => {
    const needs = 'fs.readFileSync(".env")';
    const { lab, base, change } = await bench({ ...ADD, [TEST]: testOf("add", needs) }, NODE);
    const tree = change({ ...SUB, "test/sub.test.mjs": testOf("sub", needs) });
    expect(await runCleanCopy(lab, { start: base, tree })).toEqual(unmeasured("at the start too"));
  });

  it("fails an install that the work broke", async () => {
    const { lab, base, change } = await bench(
      { ...ADD, "requirements.txt": "" },
      { ...NODE, setup: "test ! -s requirements.txt" },
    );
    const tree = change({ "requirements.txt": "more" });
    expect(await runCleanCopy(lab, { start: base, tree })).toMatchObject({ runs: [{ check: { name: "setup" } }] });
  });
});

describe("mutants", () => {
  /** A function that counts up to `a`, and a test that records its process. */
  const counting = (pids: string): Files => ({
    "src/count.mjs": code("count", "let i = 0;\n  while (i < a)\n    i += 1;\n  return i"),
    "test/count.test.mjs": testOf(
      "count",
      `fs.appendFileSync(${JSON.stringify(pids)}, process.pid + " "); assert.equal(count(3), 3)`,
    ),
  });
  const pidsIn = (file: string): number[] =>
    existsSync(file) ? readFileSync(file, "utf8").trim().split(" ").map(Number) : [];

  it("names only changed lines that no test covers, in a file that no test loads too", async () => {
    const { lab, base, change } = await bench({ ...ADD, "src/old.mjs": "export const old = (a) => a + 2;\n" }, NODE);
    const tree = change({
      "src/add.mjs": code("add", "if (b > 100)\n    return a * 2;\n  return a + b"),
      "src/old.mjs": "export const old = (a) => a + 2;\nexport const added = (a) => a - 2;\n",
    });
    expect(await runMutants(lab, { base, tree, most: 3 })).toEqual({
      outcome: "measured",
      tried: 3,
      survived: [
        { file: "src/add.mjs", line: 3, change: "`*` became `+`" },
        { file: "src/old.mjs", line: 2, change: "`-` became `+`" },
      ],
    });
  });

  it("ends one that loops for ever, and leaves no process", async () => {
    const pids = join(project(), "pids");
    const { lab, base, change } = await bench(ADD, NODE);
    expect(await runMutants(lab, { base, tree: change(counting(pids)) })).toEqual({
      outcome: "measured",
      tried: 3,
      survived: [],
    });
    expect(pidsIn(pids).filter(isAlive)).toEqual([]);
  });

  it("does not count one that does not compile", async ({ skip }) => {
    skip(!isInstalled("go"), "go is not on the PATH");
    const test =
      'package calc\nimport "testing"\nfunc TestJoin(t *testing.T) { if Join("a", "b") != "ab" { t.Fail() } }\n';
    const { lab, base, change } = await bench({ "go.mod": "module calc\n" });
    const tree = change({
      "calc.go": "package calc\nfunc Join(a, b string) string { return a + b }\n",
      "calc_test.go": test,
    });
    expect(await runMutants(lab, { base, tree })).toEqual({ outcome: "measured", tried: 0, survived: [] });
  });

  it("does not credit the tests with one that a formatter stopped, and says when that stops new tests", async () => {
    const check = `${shipped("node_modules/.bin/prettier")} --check src && node --test`;
    const { lab, base, change } = await bench(ADD, { check });
    const tree = change({
      "src/name.mjs": code("name", "if (a) return b"),
      "test/name.test.mjs": testOf("name", "name(1, 2)"),
    });
    // Of the two mutants, Prettier refuses the brackets of `!(a)`.
    expect(await runMutants(lab, { base, tree })).toMatchObject({ tried: 1, survived: [{ line: 2 }] });
    const task = { base, tree, tests: [ref("test/name.test.mjs", "name")], source: ["src/name.mjs"] };
    expect(await runNewTests(lab, task)).toEqual(unmeasured("fails before it runs a test"));
  });

  it("rejects when aborted, leaves no process, and the copy serves again", async () => {
    const pids = join(project(), "pids");
    const { lab, base, change, abort } = await bench(ADD, NODE);
    const tree = change(counting(pids));
    const running = runMutants(lab, { base, tree });
    await vi.waitUntil(() => pidsIn(pids).length > 1, { timeout: 30_000, interval: 5 });
    abort();
    await expect(running).rejects.toThrow(/abort/);
    expect(pidsIn(pids).filter(isAlive)).toEqual([]);
    const task = { base: tree, tree, tests: [ref("test/count.test.mjs", "count")] };
    expect(await runOldTests({ ...lab, signal: new AbortController().signal }, task)).toMatchObject([
      { outcome: "passed" },
    ]);
  });

  it("gives up at the end of its budget", async () => {
    const { lab, base, change } = await bench(ADD, { check: "sleep 60; node --test" });
    expect(await runMutants(lab, { base, tree: change(SUB), budgetMs: 300 })).toEqual(unmeasured("within 0.3 s"));
  });
});

describe("a copy that is unfit", () => {
  const ofCheckout = testOf("add", "assert.equal(add(6, 3), 9)").replace(
    /import \{ add.*/,
    'const { add } = await import(process.env.CHECKOUT + "/src/add.mjs");',
  );

  it.each([
    ["cannot be set up", { ...NODE, setup: "exit 1" }, "setup"],
    ["cannot run the suite", { check: "./ignored/test" }, "could not be started"],
    ["runs the checkout's code", NODE, "source is broken"],
  ])("measures nothing when it %s", async (_, options, why) => {
    const { lab, root, base, change } = await bench({ ...ADD, [TEST]: ofCheckout }, options);
    vi.stubEnv("CHECKOUT", root);
    const task = {
      base,
      start: base,
      tree: change({ "src/add.mjs": code("add", "return b + a") }),
      tests,
      source: ["src/add.mjs"],
    };
    const results = [
      ...(await runOldTests(lab, task)),
      await runNewTests(lab, task),
      await runCleanCopy(lab, task),
      await runMutants(lab, task),
    ];
    expect(results).toMatchObject(Array(4).fill(unmeasured(why)));
  });
});
