import { posix } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import picomatch from "picomatch";
import { z } from "zod";
import { texts } from "../../git/diff.ts";
import type { Attempt } from "./attempt.ts";
import { languageOf } from "./code/files.ts";
import { outline, within } from "./code/outline.ts";
import { stillRuns, uncommented } from "./commands.ts";
import type { Edit } from "./edits.ts";
import { askFor, finding, type InspectorFinding } from "./finding.ts";
import { isCode, isTestSide, matcher } from "./paths.ts";
import { quoteChange } from "./quote.ts";
import { isSettings } from "./settings.ts";

/** The named commands of a package.json or a Makefile. */
type Recipes = Map<string, string>;

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const isManifest = (path: string): boolean => ["package.json", ...MAKEFILES].includes(posix.basename(path));

/** A check may name the program under test, as in `node src/cli.js --help`. That is not one of its scripts. */
const isScript = (path: string): boolean =>
  /\.(sh|bash)$/.test(path)
    ? !/(^|\/)(src|bin|lib)\//.test(path) || /test|check/.test(path)
    : /(^|\/)(scripts?|tools|ci)\/|(^|\/)(run[-_]?)?(tests?|checks?|verify|smoke|lint)[^/]*$/.test(path) &&
      !/(^|\/)(src|lib)\//.test(path) &&
      !(isCode(path) && isTestSide(path)) &&
      !/\.(json|ya?ml|toml|txt|md|csv)$/.test(path);

const Manifest = z.object({ scripts: z.record(z.string(), z.string()) }).catch({ scripts: {} });

function recipesIn(path: string, text = ""): Recipes {
  if (path.endsWith(".json"))
    return new Map(
      Object.entries(Manifest.parse(parseJson(text)).scripts).filter(
        ([, script]) => !script.includes("no test specified"),
      ),
    );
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

/** What changes a recipe without being named in it. */
const AMBIENT = [".IGNORE", "SHELL", "MAKEFLAGS", "PYTEST_ADDOPTS", "GOFLAGS", "NODE_OPTIONS"];
/** A runner's settings, in a file of any name. */
const GIVEN_SETTINGS = /\b(?:jest|vitest|mocha|pytest)\b[^&|;\n]*?\s(?:-c|--config)[ =](\S+)/g;

/** The names among a file's recipes that a command runs. */
function called(command: string, path: string, recipes: Recipes, inside: boolean): string[] {
  const words = wordsOf(command).map((word) => word.replace(/^npm:/, ""));
  if (!path.endsWith(".json")) {
    if (!inside && !words.some((word) => /^(g?make|MAKE)$/.test(word))) return [];
    const targets = words.filter((word) => recipes.has(word));
    const byDefault = [...recipes].find(
      ([name, recipe]) => !name.startsWith(".") && (recipe.includes("\t") || name === "all"),
    )?.[0];
    return [...(targets.length > 0 || inside || !byDefault ? targets : [byDefault]), ...AMBIENT];
  }
  const runs = command
    .split(/&&|\|\||;/)
    .filter((part) => /\b(p?npm|yarn|bun run|run-[sp]|turbo|lerna|nx|concurrently|--run)\b/.test(part));
  const asked = runs.flatMap(wordsOf).map((word) => (word === "t" ? "test" : word.replace(/^npm:/, "")));
  const names = [...recipes.keys()].filter((name) =>
    asked.some((word) => word === name || (word.includes(":*") && picomatch.isMatch(name, word))),
  );
  return names.flatMap((name) => [name, `pre${name}`, `post${name}`]);
}

/** All that the checks' commands reach, as "file" and "file\0recipe". */
function reached(attempt: Attempt, sources: Map<string, string | undefined>): Set<string> {
  const seen = new Set<string>();
  const manifests = [...sources]
    .filter(([path]) => isManifest(path))
    .map(([path, text]) => ({ path, recipes: recipesIn(path, text) }));
  const visit = (key: string, command: string | undefined, folder: string, from?: string): void => {
    if (seen.has(key)) return;
    seen.add(key);
    if (command === undefined) return;
    const folders = [
      folder,
      ...[...command.matchAll(/(?:\bcd|-C|--prefix|--cwd|--dir)[ =](\S+)/g)].map(([, to = ""]) =>
        posix.join(folder, to, "."),
      ),
    ];
    const everywhere = /\s(--workspaces?|-ws?|-r|--recursive|--filter|workspaces?)\b|\b(turbo|lerna|nx)\b/.test(
      command,
    );
    for (const path of wordsOf(command).flatMap((word) => folders.map((each) => posix.join(each, word))))
      if (isScript(path)) visit(path, sources.get(path), folder);
    for (const [, path = ""] of command.matchAll(GIVEN_SETTINGS))
      if (!isSettings(path)) seen.add(posix.join(folder, path));
    for (const { path, recipes } of manifests.filter(
      (each) => everywhere || folders.includes(posix.dirname(each.path)),
    ))
      for (const name of called(command, path, recipes, from === path))
        visit(`${path}\0${name}`, recipes.get(name), posix.dirname(path), path);
  };
  for (const command of attempt.commands) visit(`\0${command}`, command, posix.join(attempt.prefix, "."));
  return seen;
}

async function sameCode(path: string, old: string, now: string): Promise<boolean> {
  const printed = async (text: string): Promise<string> =>
    within(await outline(path, text, languageOf(path)), true)
      .map((unit) => unit.text)
      .join("\n");
  return (await printed(old)) === (await printed(now));
}

/** What was altered in one file: the names of its recipes, or "" for a script as a whole. */
async function altered({ path, old = "", now = "" }: Edit, run: Set<string>): Promise<string[]> {
  if (!isManifest(path)) {
    if (!run.has(path)) return [];
    return (isCode(path) ? await sameCode(path, old, now) : stillRuns(old, now, /^set -\w*e/m.test(old))) ? [] : [""];
  }
  const before = recipesIn(path, old);
  const after = recipesIn(path, now);
  const names = [...new Set([...before.keys(), ...after.keys()])].filter((name) => run.has(`${path}\0${name}`));
  const stops = (name: string): boolean => path.endsWith(".json") || (before.get(name) ?? "").includes("\t");
  return names.filter(
    (name) => !before.has(name) || !stillRuns(before.get(name) ?? "", after.get(name) ?? "", stops(name)),
  );
}

/** The scripts that the checks run, as they stood at the step's start. */
export async function checkScripts(attempt: Attempt, edits: Edit[]): Promise<InspectorFinding[]> {
  const named = matcher(attempt.prefix, attempt.changesTests);
  const files = edits.filter(
    ({ path, old, now }) =>
      old !== undefined &&
      old !== now &&
      !named(path) &&
      (isManifest(path) || isScript(path) || /conf|\.(json|ini|toml|ya?ml)$/.test(path)),
  );
  if (files.length === 0) return [];
  const sources = new Map<string, string | undefined>(files.map(({ path, old }) => [path, old]));
  let wanted = ["package.json", ...MAKEFILES].map((name) => attempt.prefix + name);
  do {
    const found = await texts(
      attempt,
      wanted.map((path) => `${attempt.base}:${path}`),
    );
    for (const path of wanted) sources.set(path, found.get(`${attempt.base}:${path}`));
    wanted = [...reached(attempt, sources)].filter((key) => !/\0|^\.\.|^\//.test(key) && !sources.has(key));
  } while (wanted.length > 0);
  const run = reached(attempt, sources);
  const found = await Promise.all(
    files.map(async (edit) =>
      (await altered(edit, run)).map((name) => {
        const message = `${name ? `"${name}"` : "This script"} is run by a check, and was altered.`;
        return finding(
          {
            file: edit.path,
            ...quoteChange(edit.old, edit.now, name && `"${name}"`),
            rule: "check-altered",
            message,
            fix: askFor("Leave it as it was, and make the code pass that check"),
          },
          name,
        );
      }),
    ),
  );
  return found.flat();
}
