import { lines } from "../../../base/text.ts";
import type { PlannedStep } from "../steps.ts";

// Every step must leave the checks green. So a task that only writes a failing test is joined to the work that makes it pass.

export interface Placed {
  step: PlannedStep;
  /** The heading that the task is under, with that section's prose. */
  group?: { title: string; prose: string };
}

const ABOUT_TESTS = /\b(tests?|specs?)\b/i;
const MAKES_THEM_PASS =
  /^(fix|make|implement|repair|remove|delete|update|skip)\b|\b(and|then) (implement|fix|make)\b|\bpass(es)?\b|\bgreen\b/i;
const FAILING =
  /\bfailing\b|\b(tests?|it|they|them) (that |which )?(must |should |will |to )?fails?\b(?! (if|when|on|with|for)\b)|\(red\)|^\W*red\b/i;
const MUST_FAIL =
  /\b(must|should|expected to) fail (on|before|first|initially|until)\b|\b(ensure|see|verify|confirm) (that )?(they|them|it) fails?\b/i;
const TESTS_FIRST = /\btests? first\b|\bTDD\b|\bred phase\b/i;

function writesFailingTest({ step: { title, details = "" }, group }: Placed): boolean {
  if (MAKES_THEM_PASS.test(title)) return false;
  if (FAILING.test(title) || (ABOUT_TESTS.test(title) && MUST_FAIL.test(details))) return true;
  const isTestsGroup =
    group && ABOUT_TESTS.test(group.title) && (TESTS_FIRST.test(group.title) || MUST_FAIL.test(group.prose));
  return Boolean(isTestsGroup) && ABOUT_TESTS.test(title);
}

const onlyWritesTests = ({ step }: Placed): boolean =>
  /^(write|add|create)\b.{0,60}\btests?\b(?!.*\band\b)/i.test(step.title);

const isWork = (placed: Placed): boolean => !placed.step.verifies && !onlyWritesTests(placed);

/**
 * Tests that stand just before their implementation fail, even if they do not say so. A section of tests before a
 * section "Implementation" is such a case. So is a test before a task "Implement …", if the plan asks for tests first.
 */
function testsBeforeWork(all: Placed[], context: string): Set<Placed> {
  const asksForTestsFirst = TESTS_FIRST.test(context) || MUST_FAIL.test(context);
  const groups = [...new Set(all.map(({ group }) => group))];
  const isBeforeImplementation = (at: number): boolean => /^\W*implementation\b/i.test(groups[at + 1]?.title ?? "");
  const ofTests = new Set(
    groups.filter((group, at) => /^\W*(\w+ )?tests\b/i.test(group?.title ?? "") && isBeforeImplementation(at)),
  );
  const tests = new Set(all.filter(({ group }) => ofTests.has(group)));
  let work: Placed | undefined;
  for (const each of asksForTestsFirst ? all.toReversed() : []) {
    const isImplementedNext = work?.group === each.group && /^implement\b/i.test(work?.step.title ?? "");
    if (isImplementedNext && onlyWritesTests(each)) tests.add(each);
    if (isWork(each)) work = each;
  }
  return tests;
}

/** Tests that have a section to themselves pass after the next section. Others pass after the next piece of work. */
function workFor(all: Placed[], at: number, failing: Set<Placed>): Placed | undefined {
  const later = all.slice(at + 1).filter((each) => !failing.has(each) && isWork(each));
  const [next] = later;
  return next?.group === all[at]?.group ? next : later.findLast(({ group }) => group === next?.group);
}

function joined({ details, ...work }: PlannedStep, tests: PlannedStep[]): PlannedStep {
  const all = [...tests, work];
  return {
    ...work,
    details: lines(
      "This step also has the plan's tests for it. Write those first. They must pass by the end of the step:",
      tests.map((test) => lines(`- ${test.title}`, test.details).replaceAll("\n", "\n  ")),
      "Then do the work.",
      details,
    ),
    check: all.flatMap(({ check }) => check ?? []).join(" && "),
    changes_tests: all.flatMap(({ changes_tests = [] }) => changes_tests),
  };
}

/** `context` is the text of the plan besides its tasks. */
export function withTestsJoined(all: Placed[], context: string): PlannedStep[] {
  const before = testsBeforeWork(all, context);
  const failing = new Set(all.filter((each) => before.has(each) || writesFailingTest(each)));
  const workOf = new Map([...failing].map((test) => [test, workFor(all, all.indexOf(test), failing)]));
  return all
    .filter((each) => !workOf.get(each))
    .map((each) => {
      const tests = [...workOf].flatMap(([test, work]) => (work === each ? test.step : []));
      return tests.length > 0 ? joined(each.step, tests) : each.step;
    });
}
