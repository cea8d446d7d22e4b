import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { delimiter, dirname, join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { z } from "zod";
import { variables } from "../base/variables.ts";
import type { Config } from "../config/config.ts";

export interface Check {
  name: string;
  command: string;
  kind: "test" | "lint" | "types" | "other";
}

/** A project's top folder: its names, and the text of a file in it, which is empty if there is none. */
interface Folder {
  dir: string;
  has: (name: RegExp) => boolean;
  text: (...names: string[]) => Promise<string>;
}

const CHEAPEST_FIRST: Check["kind"][] = ["lint", "types", "other", "test"];

/** The checks that a project's own files call for, cheapest first. It starts no process. */
export async function findChecks(dir: string): Promise<Check[]> {
  const folder = await open(dir);
  const found = (await Promise.all([javascript, python, compiled].map((find) => find(folder)))).flat();
  // A Makefile's target mostly wraps the runner that was found already.
  if (!found.some(({ kind }) => kind === "test")) found.push(...(await make(folder)));
  return found.sort((a, b) => CHEAPEST_FIRST.indexOf(a.kind) - CHEAPEST_FIRST.indexOf(b.kind));
}

/** The config's checks, else those that the project has now or had before. */
export async function gatherChecks(
  dir: string,
  { checks }: Pick<Config, "checks">,
  before: Check[] = [],
): Promise<Check[]> {
  if (checks) return Object.entries(checks).map(([name, command]) => toCheck(name, command));
  const found = await findChecks(dir);
  return [...found, ...before.filter(({ name }) => !found.some((check) => check.name === name))];
}

/** In order: a linter's own name outweighs the word "test" among its arguments. */
const KINDS: [Check["kind"], RegExp][] = [
  ["lint", /^(\S*\/|npx |\w+ run )?(eslint|ruff|biome|flake8|staticcheck|go vet|cargo clippy)\b/],
  ["types", /^(\S*\/|npx |\w+ run )?(tsc|mypy|pyright|cargo check)\b/],
  ["test", /\b(tests?|specs?|vitest|jest|mocha|pytest|unittest|nextest|rspec|tox|e2e)\b/i],
  ["lint", /lint\b/i],
  ["types", /\b(types|type-?check)\b/i],
];

/** A linter's old errors are always tolerated, so a chain that also does something else is never taken for one. */
export function toCheck(name: string, command: string): Check {
  const kindOf = (text: string): Check["kind"] | undefined => KINDS.find(([, words]) => words.test(text.trim()))?.[0];
  const parts = command.split(/&&|\|\||;|\n/).filter((part) => !/^\s*(cd |$)/.test(part));
  const kinds = parts.map((part) => kindOf(part) ?? (parts.length === 1 ? kindOf(name) : undefined));
  if (kinds.includes("test")) return { name, command, kind: "test" };
  return { name, command, kind: (kinds.every(Boolean) && kinds[0]) || "other" };
}

const RUNTIMES = /^(node|npm|npx|pnpm|yarn|bunx?|deno|python3?|pytest|uv|poetry|ruff|cargo|go|make|mvn|gradle|dotnet)$/;

/** The runtime that a check starts with, if it is not on the PATH. A project's own script may yet be written. */
export async function missingRuntime(check: Check, dir: string): Promise<string | undefined> {
  const [program = ""] = check.command.trim().split(/\s+/);
  return RUNTIMES.test(program) && !onPath(program, dir) ? program : undefined;
}

export function onPath(program: string, dir: string, path: string = variables().PATH ?? ""): boolean {
  return path.split(delimiter).some((folder) => existsSync(resolve(dir, folder, program)));
}

async function open(dir: string): Promise<Folder> {
  const names = await readdir(dir);
  const read = (name: string): Promise<string> => readFile(join(dir, name), "utf8").catch(() => "");
  return {
    dir,
    has: (pattern) => names.some((name) => pattern.test(name)),
    text: async (...wanted) => (await Promise.all(wanted.map(read))).join("\n"),
  };
}

const Manifest = z
  .object({ scripts: z.record(z.string(), z.string()).catch({}), packageManager: z.string().catch("") })
  .catch({ scripts: {}, packageManager: "" });

const SCRIPTS: [string, Check["kind"], string[]][] = [
  ["lint", "lint", ["lint", "lint:check", "lint:ci", "eslint"]],
  ["typecheck", "types", ["typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"]],
  ["build", "other", ["build"]],
  ["test", "test", ["test", "test:ci", "test:run", "test:unit", "tests"]],
];

/** npm's placeholder, and scripts that change files or never end. */
const UNFIT =
  /no test specified|--(watch(All)?|fix|write|apply|ui)(?![\w-]|[= ]false)|\b(tsc|jest|mocha|rollup)\b[^&|;]* -w\b|\b(nodemon|(vitest|vite|next|webpack) (watch|dev|serve))(?!\S)/;

async function javascript(folder: Folder): Promise<Check[]> {
  const { scripts, packageManager } = Manifest.parse(parse(await folder.text("package.json")));
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? managerAbove(folder.dir);
  const checks = SCRIPTS.flatMap(([name, kind, spellings]): Check[] => {
    const script = spellings.find((each) => scripts[each]?.trim() && !UNFIT.test(scripts[each]));
    // `bun test` is Bun's own runner, not the script.
    const run = script === "test" && manager !== "bun" ? "" : "run ";
    return script ? [{ name, command: `${manager} ${run}${script}`, kind }] : [];
  });
  const eslint = join("node_modules", ".bin", "eslint");
  const unscripted = !checks.some(({ kind }) => kind === "lint") && existsSync(join(folder.dir, eslint));
  if (unscripted && folder.has(/^(eslint\.config\.|\.eslintrc)/)) {
    checks.push({ name: "eslint", command: `${eslint} .`, kind: "lint" });
  }
  return checks;
}

const LOCKS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };

/** A workspace keeps its lockfile above its packages. */
function managerAbove(dir: string): string {
  const has = (name: string): boolean => existsSync(join(dir, name));
  if (has("package-lock.json")) return "npm";
  const manager = Object.entries(LOCKS).find(([lock]) => has(lock))?.[1];
  return manager ?? (has(".git") || dirname(dir) === dir ? "npm" : managerAbove(dirname(dir)));
}

async function python(folder: Folder): Promise<Check[]> {
  const config = await folder.text("pyproject.toml", "setup.cfg", "tox.ini");
  const checks: Check[] = [];
  if (
    /^\[(tool[.:])?pytest/m.test(config) ||
    folder.has(/^(pytest\.ini|conftest\.py)$/) ||
    (await hasPyTests(folder))
  ) {
    checks.push({ name: "pytest", command: inEnvironment(folder, "pytest"), kind: "test" });
  }
  const ruff = inEnvironment(folder, "ruff");
  const configured = /^\[tool\.ruff/m.test(config) || folder.has(/^\.?ruff\.toml$/);
  if (configured && (ruff !== "ruff" || onPath(ruff, folder.dir))) {
    checks.push({ name: "ruff", command: `${ruff} check --no-fix .`, kind: "lint" });
  }
  return checks;
}

async function hasPyTests({ dir, has }: Folder): Promise<boolean> {
  const test = /(^|\/)(test_\w*|\w+_test)\.py$/;
  const list = (name: string): Promise<string[]> => readdir(join(dir, name), { recursive: true }).catch(() => []);
  return has(test) || (await Promise.all(["tests", "test"].map(list))).flat().some((name) => test.test(name));
}

function inEnvironment({ dir, has }: Folder, tool: string): string {
  const inside = [".venv", "venv"].map((venv) => join(venv, "bin", tool));
  const installed = inside.find((path) => existsSync(join(dir, path)));
  if (installed) return installed;
  if (has(/^uv\.lock$/)) return `uv run ${tool}`;
  return has(/^poetry\.lock$/) ? `poetry run ${tool}` : tool;
}

async function compiled({ has, text }: Folder): Promise<Check[]> {
  const checks: Check[] = [];
  const cargo = /^\[workspace\]/m.test(await text("Cargo.toml")) ? "cargo test --workspace" : "cargo test";
  if (has(/^Cargo\.toml$/)) checks.push({ name: "cargo", command: cargo, kind: "test" });
  if (has(/^go\.mod$/)) checks.push({ name: "go", command: "go test ./...", kind: "test" });
  return checks;
}

async function make({ text }: Folder): Promise<Check[]> {
  const hasTarget = /^test\s*:(?!=)/m.test(await text("GNUmakefile", "Makefile", "makefile"));
  return hasTarget ? [{ name: "make", command: "make test", kind: "test" }] : [];
}
