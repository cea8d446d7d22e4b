import { expect, it } from "vitest";
import { findChecks, missingRuntime, toCheck } from "../../src/checks/find.ts";
import { findSetup } from "../../src/checks/setup.ts";
import { type Files, project } from "./projects.ts";

const scripts = (scripts: Files, rest: object = {}): Files => ({
  "package.json": JSON.stringify({ scripts, ...rest }),
});

it.each<[string, Files, string[]]>([
  ["an empty folder", {}, []],
  ["a package.json that is not JSON", { "package.json": "oops" }, []],
  ["npm's placeholder", scripts({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [
    "the usual scripts",
    scripts({ test: "jest --watchAll=false", build: "tsc", "type-check": "tsc --noEmit", lint: "eslint ." }),
    ["npm run lint", "npm run type-check", "npm run build", "npm test"],
  ],
  [
    "scripts that watch or fix",
    scripts({ test: "jest --watch", "test:ci": "jest", lint: "eslint --fix .", build: "tsc -w" }),
    ["npm run test:ci"],
  ],
  ["a pnpm lockfile", { ...scripts({ test: "vitest" }), "pnpm-lock.yaml": "" }, ["pnpm test"]],
  ["Bun as the manager", scripts({ test: "vitest" }, { packageManager: "bun@1.5.0" }), ["bun run test"]],
  ["ESLint with no script", { ...scripts({}), "eslint.config.js": "" }, ["node_modules/.bin/eslint ."]],
  ["Python with no tests", { "pyproject.toml": "[project]" }, []],
  ["a virtual environment", { "tests/unit/test_a.py": "", ".venv/bin/pytest": "" }, [".venv/bin/pytest"]],
  [
    "uv with ruff",
    { "pyproject.toml": "[tool.ruff]\n[tool.pytest.ini_options]", "uv.lock": "" },
    ["uv run ruff check --no-fix .", "uv run pytest"],
  ],
  ["pytest.toml", { "pytest.toml": "[pytest]" }, ["pytest"]],
  [
    "a uv workspace with pytest as an extra",
    {
      "pyproject.toml":
        '[project.optional-dependencies]\ngpu = ["torch"]\ndev = ["pytest>=8"]\n[tool.uv.workspace]\n[tool.pytest.ini_options]',
      "uv.lock": "",
    },
    ["uv run --all-packages --extra dev pytest"],
  ],
  ["a Cargo workspace", { "Cargo.toml": "[workspace]" }, ["cargo test --workspace"]],
  ["Go with a Makefile", { "go.mod": "", Makefile: "test:\n\tgo test ./..." }, ["go test ./..."]],
  ["a Makefile alone", { Makefile: "test: build\n\t./run" }, ["make test"]],
])("finds the checks of %s", async (_, files, commands) => {
  expect((await findChecks(project(files))).map(({ command }) => command)).toEqual(commands);
});

it.each([
  ["style", "npx eslint tests", "lint"],
  ["lint", "./check.sh", "lint"],
  ["step", "cd web && tsc --noEmit", "types"],
  ["lint", "eslint . && vitest run", "test"],
  ["lint", "eslint . && ./smoke.sh", "other"],
])("takes %s: %s for a check of kind %s", (name, command, kind) => {
  expect(toCheck(name, command).kind).toBe(kind);
});

it("installs with the package manager that the project names, beside a stale lockfile", () => {
  const files = {
    "package.json": '{ "packageManager": "pnpm@10.0.0" }',
    "package-lock.json": "",
    "pnpm-lock.yaml": "",
  };
  expect(findSetup(project(files))).toMatch(/^pnpm install/);
});

it("names a runtime that is not on the PATH, but not a script that a step may write", async ({ onTestFinished }) => {
  const dir = project({ "bin/npm": "" });
  const { PATH } = process.env;
  onTestFinished(() => {
    process.env.PATH = PATH;
  });
  process.env.PATH = "bin";
  const missing = ["cargo test", "npm test", "./smoke.sh"].map((command) => missingRuntime(toCheck("x", command), dir));
  expect(await Promise.all(missing)).toEqual(["cargo", undefined, undefined]);
});
