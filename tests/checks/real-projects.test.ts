import { describe, expect, test } from "vitest";
import { shipped } from "../../src/base/package.ts";
import { isReadable } from "../../src/checks/failures.ts";
import { findChecks, toCheck } from "../../src/checks/find.ts";
import { runCheck } from "../../src/checks/run.ts";
import { type Files, isInstalled, project } from "./projects.ts";

const run = (command: string, files: Files) =>
  runCheck(toCheck("test", command), { dir: project(files), timeoutMs: 200_000 });

test.skipIf(!isInstalled("ctest"))(
  "CTest's suite is found before a Makefile's `test`, and read test by test",
  async () => {
    const dir = project({
      Makefile: "test:\n\t@echo a demonstration\n",
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(calc NONE)
enable_testing()
add_test(NAME passes COMMAND true)
add_test(NAME fails COMMAND sh -c "echo 3 is not 9; exit 1")
`,
    });
    const checks = await findChecks(dir);
    expect(checks.map(({ name }) => name)).toEqual(["ctest"]);
    expect((await runCheck(checks[0], { dir, timeoutMs: 200_000 })).tests).toMatchObject([
      { name: "passes", status: "passed" },
      { name: "fails", status: "failed", message: expect.stringContaining("3 is not 9") },
    ]);
  },
);

test.for(["npm run lint", "cd . && sh lint.sh a && sh lint.sh b"])(
  "an old error hides no later one in `%s`",
  async (command) => {
    const dir = project({
      "package.json": JSON.stringify({ scripts: { lint: "sh lint.sh a && sh lint.sh 'b'" } }),
      "lint.sh": 'echo "$1.js:1:1: it is wrong"; exit 1',
    });
    const { lint } = await runCheck({ name: "lint", command, kind: "lint" }, { dir, timeoutMs: 200_000 });
    expect(lint.map(({ file }) => file)).toEqual(["a.js", "b.js"]);
  },
);

test("Turborepo runs and reports a task that it has cached", async () => {
  const dir = project({
    "package.json": JSON.stringify({ name: "all", packageManager: "npm@10.0.0", workspaces: ["packages/*"] }),
    "turbo.json": '{"tasks": {"test": {}}}',
    ".gitignore": "node_modules\n.turbo\n",
    "packages/a/package.json": '{"name": "a", "scripts": {"test": "node --test"}}',
    "packages/a/a.test.mjs": 'import test from "node:test";\ntest("holds", () => {});\n',
  });
  const options = { dir, timeoutMs: 200_000, env: { TURBO_TELEMETRY_DISABLED: "1" } };
  const check = toCheck("test", "node_modules/.bin/turbo run test");
  await runCheck(check, options);
  expect((await runCheck(check, options)).tests).toMatchObject([{ file: "packages/a/a.test.mjs", status: "passed" }]);
});

test("Nx runs and reports a project that it has cached", async () => {
  const dir = project({
    "package.json": JSON.stringify({ name: "all", workspaces: ["packages/*"] }),
    "nx.json": '{"targetDefaults": {"test": {"cache": true}}, "neverConnectToCloud": true, "analytics": false}',
    ".gitignore": "node_modules\n.nx\n",
    "packages/a/package.json": '{"name": "a", "scripts": {"test": "node --test"}}',
    "packages/a/a.test.mjs": 'import test from "node:test";\ntest("holds", () => {});\n',
  });
  const command = "node_modules/.bin/nx run-many -t test";
  const cached = await runCheck(toCheck("test", `export NX_SKIP_NX_CACHE=false; ${command} && ${command}`), {
    dir,
    timeoutMs: 200_000,
  });
  expect(cached.output).toMatch(/from the cache/);
  const { tests } = await runCheck(toCheck("test", command), { dir, timeoutMs: 200_000 });
  expect(tests).toMatchObject([{ file: "packages/a/a.test.mjs", status: "passed" }]);
});

const TWO_PYTESTS = { "test_a.py": "def test_a():\n    assert False\n\n\ndef test_b():\n    assert False\n" };
const twoFiles = (header: string, fails = 'it("fails", () => { throw new Error("wrong"); });\n') => ({
  "package.json": "{}",
  "test/a.test.js": header + fails,
  "test/b.test.js": header + fails,
});

const TWO_UNITTESTS = {
  "test_a.py": `import unittest
class A(unittest.TestCase):
    def test_a(self): self.fail()
    def test_b(self): self.fail()
`,
};
const phpunitThatStops = (config: string, folder: string) => ({
  [config]: `<phpunit stopOnFailure="true"><testsuites><testsuite name="all"><directory>${folder}</directory></testsuite></testsuites></phpunit>`,
  "tests/CalcTest.php": `<?php
class CalcTest extends PHPUnit\\Framework\\TestCase {
  function testA() { $this->fail(); }
  function testB() { $this->fail(); }
}`,
});
const failingPackage = (name: string) => ({
  [`packages/${name}/package.json`]: JSON.stringify({ name, scripts: { test: "node --test" } }),
  [`packages/${name}/a.test.mjs`]:
    'import test from "node:test";\ntest("fails", () => { throw new Error("wrong"); });\n',
});
const PNPM_WORKSPACE = {
  "package.json": "{}",
  "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
  ...failingPackage("a"),
  ...failingPackage("b"),
};

test.for<[string, string, Files]>([
  ["python3", "python3 -m unittest -v --failfast", TWO_UNITTESTS],
  ["make", "make test", { ...TWO_UNITTESTS, Makefile: "test:\n\tpython3 -m unittest -vf\n" }],
  ["phpunit", "phpunit", phpunitThatStops("phpunit.xml.dist", "tests")],
  ["phpunit", "phpunit --testdox -c tests/all.xml", phpunitThatStops("tests/all.xml", ".")],
  ["npx", "node_modules/.bin/pnpm -r --workspace-concurrency=1 test", PNPM_WORKSPACE],
  ["pytest", "pytest", { ...TWO_PYTESTS, "pytest.ini": "[pytest]\naddopts = -x\n" }],
  ["pytest", "pytest -xq", TWO_PYTESTS],
  ["npx", "npx jest --bail -i", twoFiles("")],
  ["npx", "npx vitest run --bail 1 --no-file-parallelism", twoFiles('import { it } from "vitest";\n')],
  ["npx", "npx mocha", { ...twoFiles(""), ".mocharc.json": '{"bail": true}' }],
  ["rspec", "rspec --fail-fast", { "spec/a_spec.rb": "RSpec.describe(1) { it('a') { raise }; it('b') { raise } }" }],
  [
    "go",
    "go test -failfast ./...",
    {
      "go.mod": "module calc\n",
      "a_test.go":
        'package a\nimport "testing"\nfunc TestA(t *testing.T) { t.Fail() }\nfunc TestB(t *testing.T) { t.Fail() }\n',
    },
  ],
])("an old failure hides no later test from %s in `%s`", async ([program, command, files], { skip }) => {
  if (!isInstalled(program)) skip();
  const { tests, output } = await run(command, files);
  expect(
    tests?.map(({ status }) => status),
    output,
  ).toEqual(["failed", "failed"]);
});

test.skipIf(!isInstalled("pytest"))("a pytest that cannot be made to go on has no failure to tolerate", async () => {
  const result = await run("PYTHONPATH=src pytest -x", TWO_PYTESTS);
  expect([result.outcome, isReadable(result)]).toEqual(["failed", false]);
});

test.skipIf(!isInstalled("phpunit"))("nor has a PHPUnit whose config names paths above its own folder", async () => {
  const result = await run("phpunit -c config", phpunitThatStops("config/phpunit.xml", "../tests"));
  expect([result.outcome, isReadable(result)]).toEqual(["failed", false]);
});

test.skipIf(!isInstalled("phpunit"))("such a config is left alone if it does not stop PHPUnit", async () => {
  const files = phpunitThatStops("config/phpunit.xml", "../tests");
  files["config/phpunit.xml"] = files["config/phpunit.xml"].replace("true", "false");
  const { tests } = await run("phpunit --testdox -c config", files);
  expect(tests.map(({ status }) => status)).toEqual(["failed", "failed"]);
});

test.skipIf(!isInstalled("phpunit"))("a PHPUnit that is made to go on names the project's own files", async () => {
  const { tests, runners } = await run("phpunit", phpunitThatStops("phpunit.xml", "tests"));
  expect([tests.map(({ file }) => file), runners]).toEqual([["tests/CalcTest.php", "tests/CalcTest.php"], 1]);
});

test.skipIf(!isInstalled("python3"))(
  "a unittest that is made to go on still loads the user's sitecustomize",
  async () => {
    const dir = project({
      "site/sitecustomize.py": "import builtins\nbuiltins.ANSWER = 42\n",
      "test_a.py": TWO_UNITTESTS["test_a.py"].replace(/self.fail\(\)\n$/, "self.assertEqual(ANSWER, 42)\n"),
    });
    const options = { dir, timeoutMs: 200_000, env: { PYTHONPATH: `${dir}/site` } };
    const { tests } = await runCheck(toCheck("test", "python3 -m unittest -vf"), options);
    expect(tests.map(({ status }) => status)).toEqual(["failed", "passed"]);
  },
);

test.skipIf(!isInstalled("phpunit"))("PHPUnit is found, and read test by test", async () => {
  const dir = project({
    "phpunit.xml.dist":
      '<phpunit><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>',
    "tests/CalcTest.php": `<?php
class CalcTest extends PHPUnit\\Framework\\TestCase {
  function testFails() { $this->assertSame(9, 3); }
  function testAdds() { $this->assertSame(3, 1 + 2); }
  function testWaits() { $this->markTestSkipped(); }
}`,
  });
  const [check] = await findChecks(dir);
  const command = `${check.command} --stop-on-failure`;
  expect((await runCheck({ ...check, command }, { dir, timeoutMs: 200_000 })).tests).toMatchObject([
    { id: "tests/CalcTest.php > CalcTest > testFails", status: "failed", message: expect.stringContaining("to 9") },
    { name: "CalcTest > testAdds", status: "passed" },
    { name: "CalcTest > testWaits", status: "skipped" },
  ]);
});

describe("dotnet test", () => {
  /** The parts that matter of a report that the SDK 10.0 wrote. */
  const trx = (results: string) => `\uFEFF<?xml version="1.0" encoding="utf-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>${results}</Results>
<TestDefinitions>${[1, 2, 3].map((id) => `<UnitTest id="${id}"><TestMethod className="Shop.CalcTests" /></UnitTest>`).join("")}</TestDefinitions>
<ResultSummary outcome="Failed" /></TestRun>`;
  const PASSED = '<UnitTestResult testId="1" testName="Shop.CalcTests.Adds" outcome="Passed" />';
  const read = (report: string) => run('cp report "$VSTestResultsDirectory/a.trx"; exit 1', { report });

  test("is found for a solution", async () => {
    expect(await findChecks(project({ "Shop.sln": "" }))).toMatchObject([{ command: "dotnet test", kind: "test" }]);
  });

  test("is read test by test", async () => {
    const { tests } = await read(
      trx(`${PASSED}<UnitTestResult testId="2" testName="Waits" outcome="NotExecuted" />
<UnitTestResult testId="3" testName="Fails" outcome="Failed"><Output><ErrorInfo><Message>3 is not 9</Message></ErrorInfo></Output></UnitTestResult>`),
    );
    expect(tests).toMatchObject([
      { name: "Shop.CalcTests > Adds", status: "passed" },
      { name: "Shop.CalcTests > Waits", status: "skipped" },
      { name: "Shop.CalcTests > Fails", status: "failed", message: "3 is not 9" },
    ]);
  });

  test("has not passed if its run was aborted", async () => {
    expect((await read(trx(PASSED))).incomplete).toContain("ended before");
  });
});

test.skipIf(!isInstalled("go"))("`go test -cover` passes with a package that has no tests", async () => {
  const { outcome, incomplete } = await run("go test -cover ./...", {
    "go.mod": "module calc\n\ngo 1.21\n",
    "cmd/main.go": 'package main\n\nfunc main() { println("calc") }\n',
  });
  expect([outcome, incomplete]).toEqual(["passed", undefined]);
});

test.for([
  ["an option that it no longer has", { baseUrl: "." }, "export const a = 1;", false],
  ["a syntax error", {}, "export const a = (;", false],
  ["a type error", {}, 'export const a: number = "";', true],
])("whether tsc's old errors can be tolerated after %s", async ([, compilerOptions, code, isTolerable]) => {
  const files = { "tsconfig.json": JSON.stringify({ compilerOptions }), "a.ts": code };
  const result = await run(`${shipped("node_modules/.bin/tsc")} --noEmit`, files);
  expect([result.outcome, isReadable(result)], result.output).toEqual(["failed", isTolerable]);
});
