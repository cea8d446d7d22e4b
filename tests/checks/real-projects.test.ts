import { expect, test } from "vitest";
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

test.skipIf(!isInstalled("pytest"))("`-x` in pytest's config hides no later test", async () => {
  const { tests } = await run("pytest", {
    "pytest.ini": "[pytest]\naddopts = -x\n",
    "test_a.py": "def test_a():\n    assert False\n\n\ndef test_b():\n    assert False\n",
  });
  expect(tests.map(({ status }) => status)).toEqual(["failed", "failed"]);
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
