import { cut } from "../../base/excerpt.ts";
import type { Lab, Trees } from "../experiments/lab.ts";
import { mainErrorLine } from "../experiments/results.ts";
import { type Before, withoutTheChange } from "./before.ts";
import { runSpec, type SpecRun, type Tests, type TitleResult } from "./run.ts";
import type { Outcome, Requirement, TestState } from "./spec.ts";

// Decides whether each requirement is met, from its tests' results with and without the change.

const MAX_FAILURE = 1500;

export const unverified = ({ key }: Requirement, why: string): Outcome => ({
  key,
  status: "unverified",
  why,
  results: [],
});

/** How compilers and runtimes say that a name does not exist. The group is that name. */
const LACKS = [
  /(?:Cannot find module|Failed to (?:resolve import|load url)) ['"]?([\w-]*[./][\w./-]+)/g,
  /(?:[Ee]xport named|has no exported member) '(\w+)/g,
  /(?:cannot import name|No module named|has no attribute) '([\w.]+)/g,
  /undefined: ([\w.]+)|([\w.]+) undefined \(type/g,
  /(?:unresolved import|cannot find \w+|no \w[\w ]* named) `([\w:]+)/g,
];

/** Whether a file did not load for lack of a name that the work was asked to provide. */
function lacksAskedName(message: string, asked: string): boolean {
  const words = new Set(asked.match(/[\w-]+/g));
  const missing = LACKS.flatMap((pattern) => [...message.matchAll(pattern)].map(([, name, other]) => name ?? other));
  return missing.some((name = "") => words.has(/[\w-]*$/.exec(name.replace(/\.[cm]?[jt]sx?$/, ""))?.[0] ?? ""));
}

/** The copy may lack a package that the checkout has, and the tester may have used one that the project lacks. */
const LACKS_PACKAGE =
  /Cannot find package|(Cannot find module|Failed to resolve import) ['"](@\w|[\w-]+['"])|No module named/;

/** One test: without the change, with it, and with it a second time. */
interface Tried {
  title: string;
  before: TestState;
  after: TitleResult;
  again: TitleResult;
}

/** A test that does not load may be the tester's own mistake. It counts only where the work is plainly the cause. */
function failsTwice({ before, after: { state, message }, again }: Tried, asked: string): boolean {
  if (state !== again.state || state === "passed" || state === "not run") return false;
  if (lacksAskedName(message, asked)) return true;
  if (LACKS_PACKAGE.test(message)) return false;
  return state === "failed" || before === "passed" || before === "failed";
}

function whyNotKept(all: Tried[]): string | undefined {
  if (all.some(({ before }) => before === "failed")) return "Its test fails without the change too.";
  return all.every(({ before }) => before === "passed") ? undefined : "Its test does not run without the change.";
}

/** Why tests that have not failed twice still do not show that the requirement is met. */
function whyUnverified({ keeps }: Requirement, all: Tried[]): string | undefined {
  const flaky = all.find(({ after, again }) => after.state !== again.state);
  if (flaky) return `The test "${flaky.title}" is flaky: two runs gave different results.`;
  const { state, message } = all.find(({ after }) => after.state !== "passed")?.after ?? {};
  if (state === "not run") return message;
  if (keeps && state !== "not loaded" && whyNotKept(all)) return whyNotKept(all);
  if (state) return `Its test does not load: ${mainErrorLine(message)}`;
  if (keeps) return undefined;
  if (all.some(({ before }) => before === "failed")) return undefined;
  return all.every(({ before }) => before === "passed")
    ? "Its tests pass without the change too, with any new functions kept and emptied. So they show no behaviour."
    : "Its tests pass, but they do not run without the change, so they may show nothing.";
}

interface Runs {
  first: SpecRun;
  second: SpecRun;
  before: Before;
}

async function judgeOne(requirement: Requirement, { first, second, before }: Runs, asked: string): Promise<Outcome> {
  const { key, tests: titles, keeps } = requirement;
  if (titles.length === 0) return unverified(requirement, "It has no test.");
  const hasRun = titles.some((title) => first.resultOf(title).state !== "not run");
  const earlier = hasRun ? await before(requirement) : [];
  const all = titles.map((title, index) => ({
    title,
    before: earlier[index] ?? "not run",
    after: first.resultOf(title),
    again: second.resultOf(title),
  }));
  const failing = all.filter((test) => failsTwice(test, asked) && (!keeps || test.before === "passed"));
  const results = all.map((test) => ({
    title: test.title,
    before: test.before,
    after: test.after.state,
    ...(failing.includes(test) && { failure: cut(test.after.message, MAX_FAILURE) }),
  }));
  if (failing.length > 0) return { key, status: "unmet", results };
  const why = whyUnverified(requirement, all);
  return { key, status: why ? "unverified" : "met", why, results };
}

interface Request extends Trees {
  requirements: Requirement[];
  /** All that the agent was told to do. */
  asked: string;
  /** Only a failure matters. If there is none, nothing is returned. */
  onlyFailures: boolean;
}

/** A test may wait for ever on a function that now does nothing. */
const limitAfter = ({ run }: SpecRun, { timeoutMs }: Tests): number => Math.min(timeoutMs, 15_000 + 3 * run.ms);

export async function judgeRequirements(lab: Lab, tests: Tests, request: Request): Promise<Outcome[]> {
  const { requirements, tree, asked, onlyFailures } = request;
  const first = await runSpec(lab, tests, { tree });
  const states = requirements.flatMap(({ tests: titles }) => titles.map((title) => first.resultOf(title).state));
  const hasFailure = states.includes("failed") || states.includes("not loaded");
  if (onlyFailures && !hasFailure) return [];
  const second = hasFailure ? await runSpec(lab, tests, { tree }) : first;
  const before = await withoutTheChange(lab, { ...tests, timeoutMs: limitAfter(first, tests) }, request);
  const outcomes: Outcome[] = [];
  for (const requirement of requirements) outcomes.push(await judgeOne(requirement, { first, second, before }, asked));
  return outcomes;
}
