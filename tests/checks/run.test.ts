import { describe, expect, it } from "vitest";
import { shipped } from "../../src/base/package.ts";
import { type Failure, failuresThatCount, knownFailures, toEarlierResult } from "../../src/checks/failures.ts";
import { toCheck } from "../../src/checks/find.ts";
import { type CheckRun, runCheck } from "../../src/checks/run.ts";
import { type Files, isInstalled, project, samples, write } from "./projects.ts";

const run = (command: string, dir: string): Promise<CheckRun> =>
  runCheck(toCheck("check", command), { dir, timeoutMs: 100_000 });
const results = ({ tests }: CheckRun): string[] | undefined => tests?.map(({ status, id }) => `${status} ${id}`);
const red = (runner: string): Files => samples.find((sample) => sample.runner === runner)?.red ?? {};
const verdict = (now: CheckRun, before?: CheckRun): Failure[] =>
  failuresThatCount(now, before && toEarlierResult(before), {
    tolerate: true,
    mayChange: () => false,
    isComputed: () => false,
  });
const nodeTest = (name: string, body: string): string => `require("node:test")("${name}", () => { ${body} });`;

describe("behind a script", () => {
  it.for([
    ["node:test", "node --test --test-reporter=dot && echo done"],
    ["node:test", "node test/math.test.js"],
    ["Vitest", "npx bun run test"],
    ["Mocha", "npx mocha --reporter dot && echo done"],
    ["Bun", "make test"],
    ["Cargo", "make test"],
    ["Go", "make test"],
  ])("reads %s from %s", async ([runner = "", command = ""], { skip }) => {
    const sample = samples.find((each) => each.runner === runner);
    skip(!isInstalled(sample?.needs ?? ""), `${sample?.needs} is not on the PATH`);
    const recipe = { Bun: "bun test", Cargo: "cargo test -q --no-fail-fast", Go: "go vet ./... && go test ./..." }[
      runner
    ];
    const done = await run(command, project({ ...red(runner), Makefile: `.PHONY: test\ntest:\n\t${recipe}\n` }));
    expect(knownFailures(toEarlierResult(done)), done.output).toEqual([sample?.failing]);
    expect(done.tests).toHaveLength(2);
  });

  it("tolerates the failures of `b` that `a && b` had hidden", async () => {
    const dir = project({ "a.cjs": nodeTest("a", "throw 1"), "b.cjs": nodeTest("b", "throw 1") });
    const before = await run("node --test a.cjs && node --test b.cjs", dir);
    write(dir, { "a.cjs": nodeTest("a", "") });
    const now = await run(before.check.command, dir);
    expect(results(now)?.sort()).toEqual(["failed b.cjs > b", "passed a.cjs > a"]);
    expect(verdict(now, before)).toEqual([]);
  });

  it("leaves out a runner that a test starts, and harms none that has lost the variables", async () => {
    const nested = `require("child_process").execSync("node --test inner.cjs", { env: { ...process.env, NODE_TEST_CONTEXT: undefined } })`;
    const dir = project({ "outer.cjs": nodeTest("outer", nested), "inner.cjs": nodeTest("inner", "") });
    const done = await run("node --test outer.cjs && env -u LOOPCRAFT_REPORTS node --test inner.cjs", dir);
    expect([done.outcome, results(done)]).toEqual(["passed", ["passed outer.cjs > outer"]]);
  });

  it("sees a Go package that exits in init, and one whose panic hides the rest", async ({ skip }) => {
    skip(!isInstalled("go"), "go is not on the PATH");
    const tests = (code: string): string => `package p\nimport ("os"; "testing")\nvar _ = os.Args\n${code}`;
    const dir = project({
      "go.mod": "module example.com/m\n",
      "a/a_test.go": tests("func init() { os.Exit(0) }\nfunc TestA(t *testing.T) {}"),
      "b/b_test.go": tests("func TestB(t *testing.T) { panic(1) }\nfunc TestC(t *testing.T) {}"),
    });
    const done = await run("go test ./...", dir);
    expect(done.incomplete).toContain("example.com/m/a");
    expect(results(done)).toEqual(["failed b > TestB", "failed b > (outside any test)"]);
    expect(done.output).not.toContain('"Action"');
  });

  it("reads Cargo's unit tests and doctests", async ({ skip }) => {
    skip(!isInstalled("cargo"), "cargo is not on the PATH");
    const lib = "/// ```\n/// calc::f();\n/// ```\npub fn f() {}\nmod t { #[test] #[should_panic] fn p() {} }";
    const dir = project({ "Cargo.toml": red("Cargo")["Cargo.toml"] ?? "", "src/lib.rs": lib });
    expect(results(await run("cargo test", dir))).toEqual(["failed t::p", "passed src/lib.rs > f (doctest)"]);
  });
});

describe("any other runner", () => {
  const xml = `<?xml version="1.0"?><testsuites><testsuite name="Calc">
    <testcase classname="Calc" name="007"/><testcase classname="Calc" name="a &lt; b"><failure message="no"/></testcase>
    <testcase classname="Calc" name="later"><skipped/></testcase></testsuite></testsuites>`;
  const read = ["passed Calc > 007", "failed Calc > a < b", "skipped Calc > later"];

  it("is read from JUnit, at the offered path or a usual one, but never from an old file", async () => {
    const dir = project({
      made: xml,
      "junit.xml": xml,
      "test-results/.keep": "",
      "run.sh": "cp made test-results/a.xml",
    });
    expect(results(await run('sleep 0.05; cp made "$LOOPCRAFT_JUNIT"', dir))).toEqual(read);
    expect(results(await run("true", dir))).toBeUndefined();
    expect(results(await run("sh run.sh", dir))).toEqual(read);
  });

  it("has not passed when its JUnit is cut short", async () => {
    const done = await run('cp made "$LOOPCRAFT_JUNIT"', project({ made: xml.slice(0, 110) }));
    expect(verdict(done)).toMatchObject([{ kind: "incomplete" }]);
  });

  it("is read from TAP, in several streams too, and has not passed short of its plan", async () => {
    const tap = "# Subtest: s\n    ok 1 - a\n    not ok 2 - b\n    1..2\nnot ok 1 - s\nok 2 - c # SKIP\n1..2\n";
    const dir = project({ tap, more: "1..1\nok 1 - d\n", short: "TAP version 13\n1..2\nok 1 - a\n" });
    const done = await run("cat tap more", dir);
    expect([results(done), done.incomplete]).toEqual([
      ["passed s > a", "failed s > b", "skipped c", "passed d"],
      undefined,
    ]);
    expect(verdict(await run("cat short", dir))).toMatchObject([{ kind: "incomplete" }]);
  });

  it("is refused when its results are lost in a flood, while a flood alone does no harm", async () => {
    const flood = "yes a line of a log | head -n 500000";
    expect(verdict(await run(flood, project()))).toEqual([]);
    expect(verdict(await run(`${flood}; echo 1..1; echo not ok 1`, project()))).toMatchObject([{ kind: "incomplete" }]);
  });

  it("has not passed when make found nothing to do", async () => {
    const dir = project({ Makefile: "test:\n\tfalse\n", "test/a": "" });
    expect(verdict(await run("make test", dir))).toMatchObject([{ kind: "incomplete" }]);
  });

  it("is missing when make or npm cannot find it", async () => {
    const dir = project({ Makefile: "test:\n\tno-such-program\n", "package.json": "{}" });
    for (const command of ["make test", "npm test"]) expect((await run(command, dir)).outcome).toBe("missing");
  });
});

describe("a linter", () => {
  const bin = (name: string): string => shipped("node_modules/.bin", name);
  const eslint = 'export default [{ rules: { "no-debugger": "error", "no-var": "warn" } }];';
  const linters: [string, Files, string, string, string, string][] = [
    [`${bin("eslint")} .`, { "eslint.config.mjs": eslint, "b.js": "var b;" }, "a.js", "", "debugger;", "no-debugger"],
    [
      `${bin("biome")} lint .`,
      { "b.js": "debugger;\n".repeat(25) },
      "c.js",
      "",
      "debugger;",
      "lint/suspicious/noDebugger",
    ],
    [`${bin("tsc")} --noEmit a.ts`, {}, "a.ts", "", "missing();", "TS2304"],
    ["ruff check .", {}, "a.py", "", "missing()", "F821"],
    ["go vet ./...", { "go.mod": "module m\n" }, "a.go", "package m; var x int", "func _() { x = x }", "error"],
    [
      "cargo clippy -- -D warnings",
      { "Cargo.toml": red("Cargo")["Cargo.toml"] ?? "" },
      "src/lib.rs",
      "",
      "const _: f64 = 3.1416;",
      "error",
    ],
  ];

  it.for(linters)("%s blocks only on new errors", async ([command, rest, file, top, error, rule], { skip }) => {
    const [program = ""] = command.split(" ");
    skip(!isInstalled(program), `${program} is not on the PATH`);
    const dir = project({ ...rest, [file]: `${top}\n${error}\n` });
    const before = await run(command, dir);
    expect(before.lint, before.output).toContainEqual(expect.objectContaining({ file, line: 2, rule }));
    write(dir, { [file]: `${top}\n\n${error}\n${error}\n` });
    expect(verdict(await run(command, dir), before)).toMatchObject([{ kind: "lint", file, line: 4, name: rule }]);
  });
});
