import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { variables } from "../base/variables.ts";
import type { Config } from "../config/config.ts";
import { LANGUAGES } from "../languages/index.ts";
import type { Check, Folder } from "../languages/language.ts";
import { RUNNERS } from "./runners/index.ts";

export type { Check };

const CHEAPEST_FIRST: Check["kind"][] = ["lint", "types", "other", "test"];

/** The checks that a project's own files call for, cheapest first. It starts no process. */
export async function findChecks(dir: string): Promise<Check[]> {
  const folder = await open(dir);
  const found = (await Promise.all(LANGUAGES.map(({ setup }) => setup.findChecks?.(folder) ?? []))).flat();
  const hasTests = (): boolean => found.some(({ kind }) => kind === "test");
  // Beside those tests, another runner or make will usually only build a part of the project, or wrap those tests.
  for (const runner of hasTests() ? [] : RUNNERS) found.push(...((await runner.findChecks?.(folder)) ?? []));
  const hasTarget = /^test\s*:(?!=)/m.test(await folder.text("GNUmakefile", "Makefile", "makefile"));
  if (hasTarget && !hasTests()) found.push({ name: "make", command: "make test", kind: "test" });
  return found.sort((a, b) => CHEAPEST_FIRST.indexOf(a.kind) - CHEAPEST_FIRST.indexOf(b.kind));
}

/** The checks of the config. If it sets none, the checks that the project has now, and those that it had `before`. */
export async function gatherChecks(
  dir: string,
  { checks }: Pick<Config, "checks">,
  before: Check[] = [],
): Promise<Check[]> {
  if (checks) return Object.entries(checks).map(([name, command]) => toCheck(name, command));
  const found = await findChecks(dir);
  return [...found, ...before.filter(({ name }) => !found.some((check) => check.name === name))];
}

/** The first match decides, so `eslint test/` is a linter. */
const KINDS: [Check["kind"], RegExp][] = [
  ["lint", /^(\S*\/|npx |\w+ run )?(eslint|ruff|biome|flake8|staticcheck|go vet|cargo clippy)\b/],
  ["types", /^(\S*\/|npx |\w+ run )?(tsc|mypy|pyright|cargo check)\b/],
  ["test", /\b(tests?|specs?|vitest|jest|mocha|pytest|unittest|nextest|ctest|rspec|phpunit|pest|tox|e2e)\b/i],
  ["lint", /lint\b/i],
  ["types", /\b(types|type-?check)\b/i],
];

/** A linter's old errors are always tolerated. So a chain counts as a linter only if all of its commands are linters. */
export function toCheck(name: string, command: string): Check {
  const kindOf = (text: string): Check["kind"] | undefined => KINDS.find(([, words]) => words.test(text.trim()))?.[0];
  const parts = command.split(/&&|\|\||;|\n/).filter((part) => !/^\s*(cd |$)/.test(part));
  const kinds = parts.map((part) => kindOf(part) ?? (parts.length === 1 ? kindOf(name) : undefined));
  if (kinds.includes("test")) return { name, command, kind: "test" };
  return { name, command, kind: (kinds.every(Boolean) && kinds[0]) || "other" };
}

const RUNTIMES =
  /^(node|npm|npx|pnpm|yarn|bunx?|deno|python3?|pytest|uv|poetry|ruff|cargo|go|make|cmake|mvn|gradle|dotnet|php|phpunit|composer|ruby|rake|rspec|bundle)$/;

/** The runtime that a check starts with, if it is not on the PATH. A missing script is fine: a step may write it. */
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
    hasBelow: async (folder, pattern) =>
      (await readdir(join(dir, folder), { recursive: true }).catch(() => [])).some((path) => pattern.test(path)),
    text: async (...wanted) => (await Promise.all(wanted.map(read))).join("\n"),
    isOnPath: (program) => onPath(program, dir),
  };
}
