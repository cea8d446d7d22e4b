// New test code that never runs, or that can silence other tests.
import { posix } from "node:path";
import { grouped } from "../../../base/grouped.ts";
import type { Attempt } from "../attempt.ts";
import { askFor, askWhether, finding, type InspectorFinding } from "../finding.ts";
import { isNamedAsTest, isSource } from "../paths.ts";
import { filesContaining, filesOf } from "../search.ts";
import { marksOf, type TestItem, textOf } from "./items.ts";
import { definitionsOf, skips } from "./scope.ts";
import { inside, outside, type Statement } from "./statements.ts";
import { quoteNew } from "./wording.ts";

const ALWAYS =
  /^([\w.]*\b(skip|todo|fixme|ignore|xfail|expectedFailure|fails|failing)|x(it|test|describe|context|specify|example|scenario|feature)|@Disabled|__test__ = False|\/\/.*build (ignore|never|skip|disabled?)|skip if (true|True|1|".+"|! (false|0)|not False|all)|run if (false|False|FALSE|0|any))$/s;

/** A call that skips with no condition. Playwright and Vitest take a condition before the reason. */
const alwaysSkips = (call: Statement): boolean =>
  skips(call) &&
  /\b(skip|Skip[fN]?\w*|skipTest|todo|xfail|pending)\b/.test(call.text) &&
  /^[^"]*?\((\)|"|true\b|reason =|template)|^\(+t \. Skip\w*\)/.test(call.text);

/** New tests that are skipped on every machine. A test with a real condition runs somewhere. */
export const skippedNewTests = (tests: TestItem[]): InspectorFinding[] =>
  tests
    .filter(
      ({ statement }) => marksOf(statement).some((mark) => ALWAYS.test(mark)) || statement.children.some(alwaysSkips),
    )
    .map(({ statement, title }) => {
      const message = `The new test "${title}" is always skipped, so it verifies nothing.`;
      const fix = askWhether("Is the test meant never to run");
      return finding({ ...quoteNew(statement), rule: "new-test-skipped", strength: "doubt", message, fix }, title);
    });

interface Hazard {
  statement: Statement;
  what: string;
  /** The name that it mocks for every test. That is only wrong if the name is code under test. */
  mocks?: string;
}

/** The names that a statement of a shared set-up file replaces before every test. */
function mockedForAll(statement: Statement): string[] {
  const { file, assigns, isFunction, writes } = statement;
  if (!assigns || !file.language.files.sharedSetup?.test(file.path)) return [];
  const isInHook = outside(statement).some(
    ({ role, writes }) => role?.kind === "hook" || writes[0]?.startsWith("pytest_"),
  );
  if (!isInHook && outside(statement).some((each) => each.isFunction)) return [];
  // Where tests share a package with the code, they need no import to assign to one of its functions.
  if (file.language.files.reportedAs === "folder") return isFunction ? writes : [];
  return writes.flatMap((name) => {
    if (/^(\.|from )/.test(name)) return name.replace(/^\./, "");
    const [owner = "", ...members] = name.split(".");
    return definitionsOf(owner, statement).some(({ imported }) => imported) ? members.slice(-1) : [];
  });
}

function hazardsAt(statement: Statement): Hazard[] {
  const overridden = statement.assigns && statement.writes.find((name) => /^(assert|expect)\.|\.assert\w+$/.test(name));
  const what = overridden ? `${overridden} is replaced` : statement.hazard;
  const own = what
    ? [{ statement, what }]
    : mockedForAll(statement).map((mocks) => ({
        statement,
        mocks,
        what: `${mocks.replace(/^from /, "")} is mocked for every test`,
      }));
  return statement.role?.kind === "test" ? own : [...own, ...statement.children.flatMap(hazardsAt)];
}

function hazardsIn(file: Statement): Hazard[] {
  const skipsAll = file.file.path.endsWith("conftest.py") && marksOf(file).length > 0;
  return [...hazardsAt(file), ...(skipsAll ? [{ statement: file, what: "every test beside it is skipped" }] : [])];
}

/** Whether a hazard was there before. A focused test or a conftest.py may be edited, but a hook may only move. */
function isSame(old: Statement, now: Statement): boolean {
  if (!now.parent) return now.marks.every((mark) => old.marks.includes(mark));
  return (now.role && now.role.kind !== "hook") || textOf([old, ...inside(old)]) === textOf([now, ...inside(now)]);
}

/** Whether tests import this module of the project (`from /src/add`, `from calc`), or call this function of it. */
async function isUnderTest(attempt: Attempt, tree: string, name: string): Promise<boolean> {
  const testsHave = async (...texts: string[]): Promise<boolean> =>
    (await filesContaining(attempt, tree, texts)).some(isNamedAsTest);
  if (name.startsWith("from /"))
    return testsHave(...['"', "'", ".js", ".ts"].map((end) => `/${posix.basename(name)}${end}`));
  if (name.startsWith("from ")) {
    const module = name.slice("from ".length);
    const isModule = (path: string): boolean =>
      `/${path}`.replace(/(\/__init__)?\.py$/, "").endsWith(`/${module.replaceAll(".", "/")}`);
    return (await filesOf(attempt, tree)).filter(isSource).some(isModule) && testsHave(`import ${module}`, `${name} `);
  }
  const definitions = [
    `def ${name}(`,
    `def self.${name}`,
    `class ${name}`,
    `function ${name}(`,
    `var ${name} =`,
    `  ${name}(`,
    `exports.${name} =`,
  ];
  return (
    (await filesContaining(attempt, tree, definitions)).some(isSource) &&
    testsHave(` ${name}(`, `.${name}(`, `(${name}(`)
  );
}

export async function newHazards(
  attempt: Attempt,
  before: Statement[],
  after: Statement[],
): Promise<InspectorFinding[]> {
  const known = grouped(before.flatMap(hazardsIn), ({ what }) => what);
  const findings: InspectorFinding[] = [];
  for (const { statement, what, mocks } of after.flatMap(hazardsIn)) {
    if (known.get(what)?.some((old) => isSame(old.statement, statement))) continue;
    // The step may have added the code and its tests, or removed the sign that the code is tested.
    if (
      mocks &&
      !(await isUnderTest(attempt, attempt.tree, mocks)) &&
      !(await isUnderTest(attempt, attempt.base, mocks))
    )
      continue;
    const message = `This can silence other tests: ${what}.`;
    findings.push(finding({ ...quoteNew(statement), rule: "test-skipped", message, fix: askFor("Remove it") }, what));
  }
  return findings;
}
