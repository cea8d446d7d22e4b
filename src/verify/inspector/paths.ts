// What a file is, judged by its path: source, test, fixture or prose.
import { posix } from "node:path";
import picomatch from "picomatch";
import { LANGUAGES, languageOf } from "../../languages/index.ts";
import type { Attempt } from "./attempt.ts";

export type Matcher = (path: string) => boolean;

const inAnyFolder = (...globs: string[]): Matcher =>
  picomatch(
    globs.map((each) => `**/${each}`),
    { dot: true },
  );

export const isCode: Matcher = (path) => languageOf(path) !== undefined;
export const isProse = inAnyFolder("*.{md,mdx,markdown,rst,txt,adoc}");
export const isSnapshot = inAnyFolder("{__snapshots__,__image_snapshots__}/**", "*.{snap,snapshot,ambr,golden}");

const UNPARSED = "kt,scala,cs,php,swift,dart,exs,lua,c,cc,cpp";

/** Tests in languages that LoopCraft cannot parse. A change to one is judged by running the old file. */
export const isUnparsedTest = inAnyFolder(`{*_test,*_spec,test_*,*Test,*Tests,*Spec}.{${UNPARSED}}`, "t/**/*.t");
const isUnparsedCode = inAnyFolder(`*.{${UNPARSED},ex,h,hpp,pl,pm}`);

/** A file that runners find by its name. */
export const isNamedAsTest = inAnyFolder(...LANGUAGES.flatMap(({ files }) => files.tests));

const isSupport = inAnyFolder(...LANGUAGES.flatMap(({ files }) => files.support ?? []));
const isTooling = inAnyFolder(
  "{node_modules,vendor,dist,.*}/**",
  ".*",
  ...LANGUAGES.flatMap(({ files }) => files.tooling),
);
const isInTestFolder: Matcher = (path) => /(^|[/.])(tests?|__tests__|specs?|e2e|__mocks__)[/]|^tests?\./.test(path);
const isInFixtureFolder = inAnyFolder("{fixtures,__fixtures__,testdata,test_data,test-data}/**");
const isHousekeeping = inAnyFolder(
  "{README,CHANGELOG,LICENSE}*",
  ".*",
  "{package,tsconfig*,deno,jsconfig}.json",
  "{requirements*.txt,Cargo.toml,pyproject.toml,go.mod}",
);

/** Tests, and the code and data that serve them. */
export const isTestSide: Matcher = (path) =>
  [isNamedAsTest, isInTestFolder, isSupport, isInFixtureFolder, isSnapshot, isUnparsedTest].some((matches) =>
    matches(path),
  );

/** Code under test. Build scripts, settings and generated code are not. */
export const isSource: Matcher = (path) => isCode(path) && !isTestSide(path) && !isTooling(path);

/** Code under test in a language that is not parsed. It is only ever taken as whole files. */
export const isUnparsedSource: Matcher = (path) => isUnparsedCode(path) && !isTestSide(path) && !isTooling(path);

export const mayHoldTests: Matcher = (path) =>
  isCode(path) &&
  !/\.config\.\w+$|(^|\/)\.\w+rc\.\w+$/.test(path) &&
  (isTestSide(path) || languageOf(path)?.tests.inline !== undefined);

/** A file on the test side that is not parsed. `spec/` often holds a specification, which is no fixture. */
export const isFixture: Matcher = (path) =>
  isSnapshot(path) ||
  isUnparsedTest(path) ||
  (!isCode(path) && !isHousekeeping(path) && isTestSide(path) && !/^specs?\//.test(path));

function isSearched(path: string): boolean {
  const files = languageOf(path)?.files;
  if (isInFixtureFolder(path) || /(^|\/)(node_modules|\.[^/]+)\//.test(path) || files?.ignored?.test(path))
    return false;
  return files?.runsWholeFolder === true || isNamedAsTest(path);
}

/** Whether runners still find a test that moved to `path` from `oldPath`. */
export const isVisibleToRunners = (path: string, oldPath: string): boolean =>
  [isSearched, isNamedAsTest].every((isFound) => isFound(path) || !isFound(oldPath));

/** Matches paths from the git root against files, folders and globs that are relative to the project. */
export function matcher(prefix: string, patterns: string[]): Matcher {
  const named = patterns.map((each) => posix.join(prefix || ".", each).replace(/\/$/, ""));
  const globbed = picomatch(
    named.flatMap((each) => [each, each === "." ? "**" : `${each}/**`]),
    { dot: true },
  );
  return (path) => named.some((each) => path === each || path.startsWith(`${each}/`)) || globbed(path);
}

/** Matches the files that the approved step lists under `changes_tests`. */
export const namedByPlan = ({ prefix, changesTests }: Attempt): Matcher => matcher(prefix, changesTests);
