import { git, records } from "../../git/git.ts";
import type { Attempt } from "./attempt.ts";
import type { Edit } from "./edits.ts";
import { askFor, finding, type InspectorFinding } from "./finding.ts";
import { settingsIn } from "./formats.ts";
import { isCode, isFixture, isNamedAsTest, isTestSide, matcher } from "./paths.ts";
import { quoteChange } from "./quote.ts";

/** Each runner's files, and the keys in them that are its own. */
const RUNNERS: [file: RegExp, keys: RegExp][] = [
  [/^vite(st)?(\.[\w-]+)?\.config\.\w+$/, /^test\.|^(?=resolve\.alias)/],
  [/^(vitest\.(workspace|projects)|(jest|ava|playwright)(\.[\w-]+)?\.config|\.mocharc|jasmine)\.\w+$/, /^/],
  [/^package\.json$/, /^(jest|mocha|ava)\./],
  [/^bunfig\.toml$/, /^test\./],
  [/^pyproject\.toml$/, /^tool\.pytest\.(ini_options\.)?/],
  [/^(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg)$/, /^(tool:)?pytest\.|^(?=testenv.*\.commands)/],
  [/^\.npmrc$/, /^npm\.(?=script-shell|node-options)/],
  [/^config\.toml$/, /^(?=target\..*\.runner$)/],
  [
    /^Cargo\.toml$/,
    /^(?=package\.autotests|(lib|bin)\.(test|doctest|harness)|test\.|workspace\.(default-members|exclude)|profile\.(test|dev)\.(debug-assertions|overflow-checks))/,
  ],
];

/** Keys that decide how tests run or are shown, and not which run or what passes. */
const HARMLESS =
  /time_?out|^(coverage|cov-|collectCoverage|environment|testEnvironment|globals|pool|m(ax|in)Workers|workers|reporter|verbose|silent|colou?r|slow|(clear|restore|reset)Mocks|transform|preset|extensionsTo|watch|cache|css|env|use\.|name|displayName|markers|log_|minversion|pythonpath|asyncio_|junit_|\$schema|deps|server|esbuild|typecheck|strict|test\.(name|path))/i;
/** Only a strict value of these matters, and it may be added. */
const STRICTNESS = /^(filterwarnings|xfail_strict)$/;
/** Lists of where to look, which may grow once they exist, and of what to leave out, which may shrink. */
const SEARCHED =
  /(^|\.)(include|testMatch|testRegex|roots|spec|files|extension|testpaths|python_\w+|projects|default-members)$|^$/;
const EXCLUDED = /exclude|ignore|norecursedirs|required-features/i;
const HARMLESS_OPTION =
  /^(-[vqs]+|-r\w+|--(strict|tb|color|cov|durations|verbose|quiet|showlocals|import-mode|junit|doctest)[\w-]*(=.*)?)$/;

const keysOf = (path: string): RegExp | undefined =>
  RUNNERS.find(([file]) => file.test(path.slice(path.lastIndexOf("/") + 1)))?.[1];
export const isSettings = (path: string): boolean => keysOf(path) !== undefined;

interface Placed {
  file: string;
  key: string;
  value: string;
}

function matters(key: string, value: string): boolean {
  if (STRICTNESS.test(key)) return /^(error|true)$/i.test(value);
  return key.startsWith("resolve.alias") ? isTestSide(value) || /mock|fake|stub/i.test(value) : !HARMLESS.test(key);
}

async function placed(edits: Edit[], side: "old" | "now"): Promise<Placed[]> {
  const all: Placed[] = [];
  for (const { path: file, [side]: text } of edits) {
    const keys = keysOf(file) ?? /^/;
    for (const [whole, value] of text === undefined ? [] : await settingsIn(file, text)) {
      const key = whole.replace(keys, "");
      const values =
        key === "addopts" ? value.split(/\s+/).filter((each) => each && !HARMLESS_OPTION.test(each)) : [value];
      if (keys.test(whole) && matters(key, value)) all.push(...values.map((each) => ({ file, key, value: each })));
    }
  }
  return all;
}

/** Settings are matched across files, so that they may move from `setup.cfg` to `pyproject.toml`. */
function narrowed(old: Placed[], now: Placed[]): Placed[] {
  const missing = (from: Placed[], others: Placed[]): Placed[] =>
    from.filter(({ key, value }) => !others.some((other) => other.key === key && other.value === value));
  const widens = ({ key, value }: Placed): boolean =>
    STRICTNESS.test(key) || (SEARCHED.test(key) && !value.startsWith("!") && old.some((each) => each.key === key));
  return [
    ...missing(old, now).filter(({ key }) => !EXCLUDED.test(key)),
    ...missing(now, old).filter((each) => !widens(each)),
  ];
}

/** The user's test files below a file of settings, from its folder. */
function testsBeside(paths: string[], file: string): string[] {
  const folder = file.replace(/(\.cargo\/)?[^/]*$/, "");
  return paths
    .filter((path) => path.startsWith(folder) && isCode(path) && (isTestSide(path) || path.endsWith(".rs")))
    .map((path) => path.slice(folder.length));
}

/** Whether a first list of where to look still takes in every test that its runner had. */
function findsAll({ file, key }: Placed, now: Placed[], tests: string[]): boolean {
  if (!/^(include|testMatch|roots|spec|testpaths)$/.test(key)) return false;
  const globs = now.filter((each) => each.file === file && each.key === key).map(({ value }) => value);
  const own = tests.filter(
    (path) => isNamedAsTest(path) && (key === "testpaths" ? /\.py$/ : /\.[cm]?[jt]sx?$/).test(path),
  );
  const covered = matcher(
    "",
    globs.map((glob) => glob.replace("<rootDir>", ".")),
  );
  return own.length > 0 && !globs.some((glob) => glob.startsWith("!")) && own.every(covered);
}

export async function runnerSettings(attempt: Attempt, edits: Edit[]): Promise<InspectorFinding[]> {
  const files = edits.filter(
    ({ path, old, now }) => old !== now && isSettings(path) && !isFixture(path) && path.startsWith(attempt.prefix),
  );
  const named = matcher(attempt.prefix, attempt.changesTests);
  const tox = attempt.commands.some((each) => /\btox\b/.test(each));
  const now = await placed(files, "now");
  const changed = narrowed(await placed(files, "old"), now).filter(
    ({ file, key }) => !named(file) && (tox || !key.startsWith("testenv")),
  );
  if (changed.length === 0) return [];
  const paths = records(
    await git(attempt.root, ["ls-tree", "-r", "-z", "--name-only", attempt.origin], { signal: attempt.signal }),
  );
  const failed = attempt.failed.some(({ tests }) => tests.length > 0);
  return changed
    .filter((setting) => {
      // A folder that had no tests of the user's is free to set its runner up.
      const tests = testsBeside(paths, setting.file);
      return failed || (tests.length > 0 && !findsAll(setting, now, tests));
    })
    .map(({ file, key, value }) => {
      const { old, now: text } = files.find(({ path }) => path === file) ?? {};
      const quote = quoteChange(old, text, value, key.slice(key.lastIndexOf(".") + 1));
      const message = `The runner's setting "${key || "projects"}" was changed, which can alter which tests run or what passes.`;
      return finding(
        { file, ...quote, rule: "runner-config", message, fix: askFor("Leave the setting as it was") },
        key,
      );
    });
}
