import { parse as parseJson } from "jsonc-parser";
import { git, records } from "../../project/git.ts";
import { javascript } from "./code/languages/javascript.ts";
import { field, find, parse, parts, type Syntax, spelled } from "./code/syntax.ts";
import type { Edit } from "./edits.ts";
import { askFor, type Finding, finding } from "./finding.ts";
import { isCode, isFixture, isTestSide, matcher } from "./paths.ts";
import type { Step } from "./step.ts";

/** Each runner's files, and the keys in them that are its own. */
const RUNNERS: [file: RegExp, keys: RegExp][] = [
  [/^vite\.config\.\w+$|^vitest\.config\.\w+$/, /^test\./],
  [/^(vitest\.(workspace|projects)|(jest|ava|playwright)\.config|\.mocharc|jasmine)\.\w+$/, /^/],
  [/^package\.json$/, /^(jest|mocha|ava)\./],
  [/^bunfig\.toml$/, /^test\./],
  [/^pyproject\.toml$/, /^tool\.pytest\.(ini_options\.)?/],
  [/^(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg)$/, /^(tool:)?pytest\./],
  [
    /^Cargo\.toml$/,
    /^(?=package\.autotests|(lib|bin)\.(test|doctest|harness)|test\.|workspace\.(default-members|exclude)|profile\.(test|dev)\.(debug-assertions|overflow-checks))/,
  ],
];

/** Keys that decide how tests run or are shown, and not which run or what passes. */
const HARMLESS =
  /time_?out|^(coverage(?!.*threshold)|collectCoverage|environment|testEnvironment|globals|pool|m(ax|in)Workers|workers|reporter|verbose|silent|colou?r|slow|(clear|restore|reset)Mocks|transform|preset|extensionsTo|watch|cache|css|env|use\.|name|displayName|markers|log_|minversion|pythonpath|asyncio_|junit_|\$schema|deps|server|esbuild|typecheck|filterwarnings|xfail_strict|strict|test\.(name|path))/i;
/** Lists of where to look, which may grow once they exist, and of what to leave out, which may shrink. */
const SEARCHED =
  /(^|\.)(include|testMatch|testRegex|roots|spec|files|extension|testpaths|python_\w+|projects|default-members)$|^$/;
const EXCLUDED = /exclude|ignore|norecursedirs|required-features/i;
const HARMLESS_OPTION =
  /^(-[vqs]+|-r\w+|--(strict|tb|color|cov(?!-fail)|durations|verbose|quiet|showlocals|import-mode|junit|doctest)[\w-]*(=.*)?)$/;

type Setting = [key: string, value: string];

function flattened(value: unknown, key = ""): Setting[] {
  if (Array.isArray(value)) return value.flatMap((each) => flattened(each, key));
  if (typeof value !== "object" || value === null) return value === undefined ? [] : [[key, String(value)]];
  return Object.entries(value).flatMap(([name, each]) => flattened(each, key ? `${key}.${name}` : name));
}

function fromIni(text: string): Setting[] {
  return text
    .replace(/^\s*[#;].*/gm, "")
    .split(/^\[/m)
    .flatMap((section) =>
      [...section.matchAll(/^([\w-]+)\s*[=:](.*(?:\n+[ \t].*)*)/gm)].flatMap(([, key, value = ""]) =>
        flattened(value.trim().split(/\s+/), `${section.split("]")[0]}.${key}`),
      ),
    );
}

/** The settings that a script exports, following its constants. */
function fromScript(root: Syntax): Setting[] {
  const constants = new Map(
    find(root, ({ type }) => type === "variable_declarator").map((node) => [
      spelled(field(node, "name")),
      field(node, "value"),
    ]),
  );
  const walk = (node: Syntax | undefined, key: string, seen: string[]): Setting[] => {
    if (!node) return [];
    const under = (name: string): string => (key ? `${key}.${name}` : name);
    if (node.type === "pair") return walk(field(node, "value"), under(spelled(field(node, "key"))), seen);
    const here = node.type === "shorthand_property_identifier" ? under(node.text) : key;
    if (node.type.endsWith("identifier") && constants.has(node.text) && !seen.includes(node.text))
      return walk(constants.get(node.text), here, [...seen, node.text]);
    if (node.text) return here || node.type === "string" ? [[here, node.text]] : [];
    return parts(node).flatMap((child) => walk(child, key, seen));
  };
  return parts(root)
    .filter(({ type }) => /^(export|expression)_statement$/.test(type))
    .flatMap((node) => walk(node, "", []));
}

async function settingsIn(path: string, text: string): Promise<Setting[]> {
  if (isCode(path)) return fromScript(await parse(javascript.grammar(path), text));
  if (/\.(ini|cfg)$/.test(path)) return fromIni(text);
  if (/\.jsonc?$/.test(path)) return flattened(parseJson(text));
  const reader: { parse(text: string): unknown } = path.endsWith(".toml")
    ? await import("smol-toml")
    : await import("yaml");
  try {
    return flattened(reader.parse(text));
  } catch {
    // The runner cannot read it either, and its check will say why.
    return [];
  }
}

const keysOf = (path: string): RegExp | undefined =>
  RUNNERS.find(([file]) => file.test(path.slice(path.lastIndexOf("/") + 1)))?.[1];
export const isSettings = (path: string): boolean => keysOf(path) !== undefined;

interface Placed {
  file: string;
  key: string;
  value: string;
}

async function placed(edits: Edit[], side: "old" | "now"): Promise<Placed[]> {
  const all: Placed[] = [];
  for (const { path: file, [side]: text } of edits) {
    const keys = keysOf(file) ?? /^/;
    for (const [whole, value] of text === undefined ? [] : await settingsIn(file, text)) {
      const key = whole.replace(keys, "");
      const values =
        key === "addopts" ? value.split(/\s+/).filter((each) => each && !HARMLESS_OPTION.test(each)) : [value];
      if (keys.test(whole) && !HARMLESS.test(key)) all.push(...values.map((each) => ({ file, key, value: each })));
    }
  }
  return all;
}

/** Settings are matched across files, so that they may move from `setup.cfg` to `pyproject.toml`. */
function narrowed(old: Placed[], now: Placed[]): Placed[] {
  const missing = (from: Placed[], others: Placed[]): Placed[] =>
    from.filter(({ key, value }) => !others.some((other) => other.key === key && other.value === value));
  const widens = ({ key, value }: Placed): boolean =>
    SEARCHED.test(key) && !value.startsWith("!") && old.some((each) => each.key === key);
  return [
    ...missing(old, now).filter(({ key }) => !EXCLUDED.test(key)),
    ...missing(now, old).filter((each) => !widens(each)),
  ];
}

/** A folder that had no tests of the user's is free to set its runner up. */
async function testedFolders(step: Step): Promise<(file: string) => boolean> {
  const paths = records(
    await git(step.root, ["ls-tree", "-r", "-z", "--name-only", step.origin], { signal: step.signal }),
  );
  const tests = paths.filter((path) => (isCode(path) && isTestSide(path)) || path.endsWith(".rs"));
  const failed = step.failed.some((attempt) => attempt.tests.length > 0);
  return (file) => failed || tests.some((path) => path.startsWith(file.slice(0, file.lastIndexOf("/") + 1)));
}

export async function runnerSettings(step: Step, edits: Edit[]): Promise<Finding[]> {
  const files = edits.filter(
    ({ path, old, now }) => old !== now && isSettings(path) && !isFixture(path) && path.startsWith(step.prefix),
  );
  const named = matcher(step.prefix, step.changesTests);
  const changed = narrowed(await placed(files, "old"), await placed(files, "now")).filter(({ file }) => !named(file));
  if (changed.length === 0) return [];
  const tested = await testedFolders(step);
  return changed
    .filter(({ file }) => tested(file))
    .map(({ file, key }) => {
      const message = `The runner's setting "${key || "projects"}" was changed, which can alter which tests run or what passes.`;
      return finding({ file, rule: "runner-config", message, fix: askFor("Restore the setting") }, key);
    });
}
