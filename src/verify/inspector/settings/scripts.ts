import { posix } from "node:path";
import picomatch from "picomatch";
import { texts } from "../../../git/diff.ts";
import { scriptsIn } from "../../../languages/javascript.ts";
import { type Attempt, checksNoticeLostTests } from "../attempt.ts";
import type { Edit } from "../edits.ts";
import { askFor, finding, type InspectorFinding } from "../finding.ts";
import { isCode, isTestSide, namedByPlan } from "../paths.ts";
import { quoteChange } from "../quote.ts";
import { readStatements, textOf } from "../tests/items.ts";
import { inside } from "../tests/statements.ts";
import { stillRuns, uncommented, withoutTestPaths } from "./commands.ts";
import { isRunnerSettings } from "./runners.ts";

/** The named commands of a package.json or a Makefile. */
type Recipes = Map<string, string>;

const RECIPE_FILES = ["package.json", "GNUmakefile", "makefile", "Makefile"];
const hasRecipes = (path: string): boolean => RECIPE_FILES.includes(posix.basename(path));

/** A check may name the program under test, as in `node src/cli.js --help`. That program is not a script of the check. */
const isScript = (path: string): boolean =>
  /\.(sh|bash)$/.test(path)
    ? !/(^|\/)(src|bin|lib)\//.test(path) || /test|check/.test(path)
    : /(^|\/)(scripts?|tools|ci)\/|(^|\/)(run[-_]?)?(tests?|checks?|verify|smoke|lint)[^/]*$/.test(path) &&
      !/(^|\/)(src|lib)\//.test(path) &&
      !(isCode(path) && isTestSide(path)) &&
      !/\.(json|ya?ml|toml|txt|md|csv)$/.test(path);

function recipesIn(path: string, text = ""): Recipes {
  if (path.endsWith(".json")) {
    const scripts = Object.entries(scriptsIn(text));
    return new Map(scripts.filter(([, script]) => !script.includes("no test specified")));
  }
  const recipes: Recipes = new Map();
  const rules = uncommented(text).matchAll(
    /^(?:export |override )?([^\s:=][^:=\n]*?)\s*(?:[:?+]*=(.*)|::?(.*(?:\n+\t.*)*))/gm,
  );
  for (const [, names = "", value, recipe] of rules)
    for (const name of names.split(/\s+/))
      recipes.set(name, [recipes.get(name), value ?? recipe].filter(Boolean).join("\n").replaceAll("\t@", "\t"));
  recipes.delete(".PHONY");
  return recipes;
}

const wordsOf = (command: string): string[] => command.split(/[\s"'`;&|(){}$=]+/).filter(Boolean);

/** Variables and targets that affect every recipe of a Makefile. */
const AMBIENT = [".IGNORE", "SHELL", "MAKEFLAGS", "PYTEST_ADDOPTS", "GOFLAGS", "NODE_OPTIONS"];
const RUNS_SCRIPTS = /\b(p?npm|yarn|bun run|run-[sp]|turbo|lerna|nx|concurrently|--run)\b/;
const ALL_PACKAGES = /\s(--workspaces?|-ws?|-r|--recursive|--filter|workspaces?)\b|\b(turbo|lerna|nx)\b/;
const CHANGES_FOLDER = /(?:\bcd|-C|--prefix|--cwd|--dir)[ =](\S+)/g;
/** A runner's settings, in a file of any name. */
const GIVEN_SETTINGS = /\b(?:jest|vitest|mocha|pytest)\b[^&|;\n]*?\s(?:-c|--config)[ =](\S+)/g;

/** The targets of a Makefile that a command runs. `isRecipe` says that the command is part of that Makefile. */
function makeTargets(command: string, recipes: Recipes, isRecipe: boolean): string[] {
  const words = wordsOf(command);
  if (!isRecipe && !words.some((word) => /^(g?make|MAKE)$/.test(word))) return [];
  const targets = words.filter((word) => recipes.has(word));
  const first = [...recipes].find(
    ([name, recipe]) => !name.startsWith(".") && (recipe.includes("\t") || name === "all"),
  );
  return [...(targets.length > 0 || isRecipe || !first ? targets : [first[0]]), ...AMBIENT];
}

/** The scripts of a package.json that a command runs. */
function packageScripts(command: string, recipes: Recipes): string[] {
  const runs = command.split(/&&|\|\||;/).filter((part) => RUNS_SCRIPTS.test(part));
  const words = runs.flatMap(wordsOf).map((word) => (word === "t" ? "test" : word.replace(/^npm:/, "")));
  return [...recipes.keys()]
    .filter((name) => words.some((word) => word === name || (word.includes(":*") && picomatch.isMatch(name, word))))
    .flatMap((name) => [name, `pre${name}`, `post${name}`]);
}

/** Everything that the checks' commands run, as "file" or "file\0recipe". */
function runByChecks(attempt: Attempt, sources: Map<string, string | undefined>): Set<string> {
  const seen = new Set<string>();
  const recipeFiles = [...sources].flatMap(([path, text]) =>
    hasRecipes(path) ? { path, recipes: recipesIn(path, text) } : [],
  );
  const visit = (key: string, command: string | undefined, folder: string, from?: string): void => {
    if (seen.has(key)) return;
    seen.add(key);
    if (command === undefined) return;
    const folders = [
      folder,
      ...[...command.matchAll(CHANGES_FOLDER)].map(([, to = ""]) => posix.join(folder, to, ".")),
    ];
    for (const path of wordsOf(command).flatMap((word) => folders.map((each) => posix.join(each, word))))
      if (isScript(path)) visit(path, sources.get(path), folder);
    for (const [, path = ""] of command.matchAll(GIVEN_SETTINGS))
      if (!isRunnerSettings(path)) seen.add(posix.join(folder, path));
    for (const { path, recipes } of recipeFiles) {
      if (!folders.includes(posix.dirname(path)) && !ALL_PACKAGES.test(command)) continue;
      const names = path.endsWith(".json")
        ? packageScripts(command, recipes)
        : makeTargets(command, recipes, from === path);
      for (const name of names) visit(`${path}\0${name}`, recipes.get(name), posix.dirname(path), path);
    }
  };
  for (const command of attempt.commands) visit(`\0${command}`, command, posix.join(attempt.prefix, "."));
  return seen;
}

async function isSameScript(path: string, old: string, now: string): Promise<boolean> {
  const before = await readStatements(path, old);
  const after = await readStatements(path, now);
  if (before && after) return textOf(inside(before, true)) === textOf(inside(after, true));
  return stillRuns(old, now, /^set -\w*e/m.test(old));
}

/** The names of the altered recipes of a file. "" stands for a whole script file. */
async function altered(attempt: Attempt, { path, old = "", now = "" }: Edit, run: Set<string>): Promise<string[]> {
  if (!hasRecipes(path)) return run.has(path) && !(await isSameScript(path, old, now)) ? [""] : [];
  const before = recipesIn(path, old);
  const after = recipesIn(path, now);
  return [...new Set([...before.keys(), ...after.keys()])].filter((name) => {
    const was = before.get(name);
    if (!run.has(`${path}\0${name}`)) return false;
    if (was === undefined) return true;
    const is = after.get(name) ?? "";
    if (checksNoticeLostTests(attempt) && withoutTestPaths(was) === withoutTestPaths(is)) return false;
    return !stillRuns(was, is, path.endsWith(".json") || was.includes("\t"));
  });
}

function toFinding({ path: file, old, now }: Edit, name: string): InspectorFinding {
  const message = `A check runs ${name ? `"${name}"` : "this script"}, and the step changed it.`;
  const fix = askFor("Restore it, and make the code pass the check");
  return finding({ file, ...quoteChange(old, now, name && `"${name}"`), rule: "check-altered", message, fix }, name);
}

/** Changes to the scripts that the checks ran at the step's start. */
export async function checkScripts(attempt: Attempt, edits: Edit[]): Promise<InspectorFinding[]> {
  const isNamed = namedByPlan(attempt);
  const mayBeRun = (path: string): boolean =>
    hasRecipes(path) || isScript(path) || /conf|\.(json|ini|toml|ya?ml)$/.test(path);
  const files = edits.filter(({ path, old }) => old !== undefined && !isNamed(path) && mayBeRun(path));
  if (files.length === 0) return [];
  const sources = new Map<string, string | undefined>(files.map(({ path, old }) => [path, old]));
  // Each script that is read may name further scripts.
  for (let unread = RECIPE_FILES.map((name) => attempt.prefix + name); unread.length > 0; ) {
    const names = unread.map((path) => `${attempt.base}:${path}`);
    const found = await texts(attempt, names);
    for (const path of unread) sources.set(path, found.get(`${attempt.base}:${path}`));
    unread = [...runByChecks(attempt, sources)].filter((key) => !/\0|^\.\.|^\//.test(key) && !sources.has(key));
  }
  const run = runByChecks(attempt, sources);
  const found = await Promise.all(
    files.map(async (edit) => (await altered(attempt, edit, run)).map((name) => toFinding(edit, name))),
  );
  return found.flat();
}
