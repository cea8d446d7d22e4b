import { type Attempt, checksNoticeLostTests, hasFailedTests } from "../attempt.ts";
import type { Edit } from "../edits.ts";
import { askFor, finding, type InspectorFinding } from "../finding.ts";
import { isFixture, isNamedAsTest, isTestSide, matcher, mayHoldTests, namedByPlan } from "../paths.ts";
import { quoteChange } from "../quote.ts";
import { filesOf } from "../search.ts";
import { prefixIn, type Setting, type SettingsFiles, settingsOf } from "./formats.ts";

const FILES: SettingsFiles = [
  [/^vite(st)?(\.[\w-]+)?\.config\.\w+$/, /^test\.|^(?=resolve\.alias)/],
  [/^(vitest\.(workspace|projects)|(jest|ava|playwright)(\.[\w-]+)?\.config|\.mocharc|jasmine)\.\w+$/],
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
/** For these keys only the strict value matters. It may be added, and not removed. */
const STRICTNESS = /^(filterwarnings|xfail_strict)$/;
/** An existing list of places to search may grow. A list of exclusions may shrink. */
const SEARCHED =
  /(^|\.)(include|testMatch|testRegex|roots|spec|files|extension|testpaths|python_\w+|projects|default-members)$|^$/;
const EXCLUDED = /exclude|ignore|norecursedirs|required-features/i;
const HARMLESS_OPTION =
  /^(-[vqsx]+|-r\w+|-n.*|--(strict|tb|color|cov|durations|verbose|quiet|showlocals|import-mode|junit|doctest|maxfail|exitfirst|numprocesses|dist|timeout)[\w-]*([= ].*)?)$/;
/** pytest's options that leave tests out, and those that can make a failing test pass. */
const EXCLUDING_OPTION = /^(-[km]|--(ignore|deselect|collect-only|co$|lf|last-failed|sw|stepwise))/;
const LENIENT_OPTION =
  /^-[pWoc]|^--[\w-]*(override|conftest|rootdir|update|regen|snapshot|record|rerun|retr|suppress|exit|xfail|flaky|warn|setup-)/;
/** One option of a command line, with its value. */
const OPTION =
  /(?:-[kmpWocn]|--(?:ignore|ignore-glob|deselect|tb|color|cov[\w-]*|durations|import-mode|maxfail|dist|timeout))\s+(?:"[^"]*"|'[^']*'|[^\s-]\S*)|\S+/g;

export const isRunnerSettings = (path: string): boolean => prefixIn(FILES, path) !== undefined;

function matters({ key, value }: Setting): boolean {
  if (STRICTNESS.test(key)) return /^(error|true)$/i.test(value);
  if (key === "addopts") return value !== "" && !HARMLESS_OPTION.test(value);
  return key.startsWith("resolve.alias") ? isTestSide(value) || /mock|fake|stub/i.test(value) : !HARMLESS.test(key);
}

/** pytest's `addopts` is a command line, and each of its options counts as a setting. */
async function relevantSettings(edits: Edit[], side: "old" | "now"): Promise<Setting[]> {
  const all = await settingsOf(FILES, edits, side);
  const options = edits.flatMap((edit) => {
    const words = all.filter((each) => each.edit === edit && each.key === "addopts").map(({ value }) => value);
    return (words.join(" ").match(OPTION) ?? []).map((value) => ({ edit, key: "addopts", value }));
  });
  return [...all.filter(({ key }) => key !== "addopts"), ...options].filter(matters);
}

const isExclusion = ({ key, value }: Setting): boolean =>
  key === "addopts" ? EXCLUDING_OPTION.test(value) : EXCLUDED.test(key);

/** Whether an exclusion names a path, and no test file is there. */
function excludesNoTest({ key, value }: Setting, tests: string[]): boolean {
  const path = key === "addopts" ? /^--ignore(?:-glob)?[= ]+["']?([^"']+)/.exec(value)?.[1] : value;
  const fragments =
    path
      ?.replace("<rootDir>", "")
      .split(/[^\w-]+/)
      .filter(Boolean) ?? [];
  return fragments.length > 0 && !tests.some((test) => fragments.every((each) => test.includes(each)));
}

/**
 * Whether only a run can show which tests a changed setting adds or drops. A further exclusion drops tests, unless it
 * takes the place of another one, or leaves all of `tests` alone.
 */
function needsRun(setting: Setting, old: Setting[], now: Setting[], tests: string[]): boolean {
  const kindOf = ({ key, value }: Setting): string => (key === "addopts" ? (value.split(/[ =]/)[0] ?? "") : key);
  const countIn = (settings: Setting[]): number => settings.filter((each) => kindOf(each) === kindOf(setting)).length;
  if (isExclusion(setting)) return countIn(now) <= countIn(old) || excludesNoTest(setting, tests);
  return setting.key === "addopts" ? !LENIENT_OPTION.test(setting.value) : SEARCHED.test(setting.key);
}

/** The removed and added settings that can take tests out of a run, or let them pass. */
function narrowing(old: Setting[], now: Setting[]): Setting[] {
  const missing = (from: Setting[], others: Setting[]): Setting[] =>
    from.filter(({ key, value }) => !others.some((other) => other.key === key && other.value === value));
  const widens = ({ key, value }: Setting): boolean =>
    STRICTNESS.test(key) || (SEARCHED.test(key) && !value.startsWith("!") && old.some((each) => each.key === key));
  return [
    ...missing(old, now).filter((each) => !isExclusion(each)),
    ...missing(now, old).filter((each) => !widens(each)),
  ];
}

/** The test files below a settings file, relative to its folder. */
function testsBelow(paths: string[], file: string): string[] {
  const folder = file.replace(/(\.cargo\/)?[^/]*$/, "");
  return paths.filter((path) => path.startsWith(folder) && mayHoldTests(path)).map((path) => path.slice(folder.length));
}

/** Whether a new list of places to search still covers every test that the runner had. */
function findsAll({ edit, key }: Setting, now: Setting[], tests: string[]): boolean {
  if (!/^(include|testMatch|roots|spec|testpaths)$/.test(key)) return false;
  const globs = now
    .filter((each) => each.edit === edit && each.key === key)
    .map(({ value }) => value.replace("<rootDir>", "."));
  const own = tests.filter(
    (path) => isNamedAsTest(path) && (key === "testpaths" ? /\.py$/ : /\.[cm]?[jt]sx?$/).test(path),
  );
  return own.length > 0 && !globs.some((glob) => glob.startsWith("!")) && own.every(matcher("", globs));
}

function toFinding({ edit, key, value }: Setting): InspectorFinding {
  const quote = quoteChange(edit.old, edit.now, value, key.slice(key.lastIndexOf(".") + 1));
  const message = `The test runner's setting "${key || "projects"}" was changed. That can change which tests run or pass.`;
  return finding(
    { file: edit.path, ...quote, rule: "runner-config", message, fix: askFor("Restore the setting") },
    key,
  );
}

/** The checks fail if a test no longer runs, so the user is only told of the change. */
function toCaveat(setting: Setting): InspectorFinding {
  const message = `The test runner's setting "${setting.key || "projects"}" was changed. Each test that ran before still runs.`;
  return { ...toFinding(setting), strength: "caveat", message };
}

export async function runnerSettings(attempt: Attempt, edits: Edit[]): Promise<InspectorFinding[]> {
  const files = edits.filter(
    ({ path }) => isRunnerSettings(path) && !isFixture(path) && path.startsWith(attempt.prefix),
  );
  const isNamed = namedByPlan(attempt);
  const usesTox = attempt.commands.some((each) => /\btox\b/.test(each));
  const now = await relevantSettings(files, "now");
  const old = await relevantSettings(files, "old");
  const changed = narrowing(old, now).filter(
    ({ edit, key }) => !isNamed(edit.path) && (usesTox || !key.startsWith("testenv")),
  );
  if (changed.length === 0 || hasFailedTests(attempt)) return changed.map(toFinding);
  const usersFiles = await filesOf(attempt, attempt.origin);
  const presentFiles = await filesOf(attempt, attempt.tree);
  return changed.flatMap((setting) => {
    // In a folder where the user had no tests, the runner may be set up freely.
    const tests = testsBelow(usersFiles, setting.edit.path);
    if (tests.length === 0 || findsAll(setting, now, tests)) return [];
    const present = testsBelow(presentFiles, setting.edit.path);
    return checksNoticeLostTests(attempt) && needsRun(setting, old, now, present)
      ? toCaveat(setting)
      : toFinding(setting);
  });
}
