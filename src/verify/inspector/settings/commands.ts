import { isNamedAsTest, isTestSide } from "../paths.ts";

export const uncommented = (text: string): string => text.replaceAll("\\\n", " ").replace(/(^|\s)#.*/g, "");

/** Options that only change what is shown. */
const REPORTING = / (-v+|-?-(verbose|coverage|cover|colou?rs?)|--cov(=\S+)?)(?= |$)/g;
const STATIC_CHECK = /^(npx )?(tsc|eslint|biome|ruff|mypy|go vet|cargo clippy)( [\w ./=-]*)?$/;

const commandsOf = (script: string): string[] =>
  uncommented(script)
    .split(/&&|\n/)
    .map((each) => each.replace(/["']/g, "").trim().replace(/\s+/g, " ").replace(REPORTING, ""))
    .filter(Boolean);

/** A command that lists its test files may list more. */
function listsMore(old: string, now: string): boolean {
  const before = old.split(" ");
  const after = now.split(" ");
  return (
    before.some(isTestSide) && after.filter((word) => before.includes(word) || !isNamedAsTest(word)).join(" ") === old
  );
}

const RUNNER = /^(npx |c8 |nyc )*(jest|vitest|mocha|pytest|rspec|node .*--test|bun test)\b/;

/** A script without the test files and folders that it gives to a runner. */
export const withoutTestPaths = (script: string): string =>
  commandsOf(script)
    .map((command) => (RUNNER.test(command) ? command.replace(/ [^-\s]\S*/g, dropTestPath) : command))
    .join(" && ");

const dropTestPath = (word: string): string => (isTestSide(word.trim()) || isTestSide(`${word.trim()}/`) ? "" : word);

/** A script may gain linters anywhere and other commands at its end, as long as an earlier failure still fails it. */
export function stillRuns(old: string, now: string, stopsOnFailure: boolean): boolean {
  const before = commandsOf(old);
  const after = commandsOf(now).filter((each) => before.includes(each) || !(stopsOnFailure && STATIC_CHECK.test(each)));
  const kept = before.every((each, index) => each === after[index] || listsMore(each, after[index] ?? ""));
  return (
    kept && after.slice(before.length).every((each) => stopsOnFailure && !/[|;]|(?<!>)&|\b(exit|trap)\b/.test(each))
  );
}
