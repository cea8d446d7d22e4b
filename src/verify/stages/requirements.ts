import { cut } from "../../base/excerpt.ts";
import { lines, oneLine } from "../../base/text.ts";
import { type Finding, newFinding } from "../evidence.ts";
import { measure } from "../experiments/lab.ts";
import { judgeRequirements, unverified } from "../requirements/judge.ts";
import { sourceOfTests } from "../requirements/source.ts";
import { type Outcome, type Requirement, type SpecFile, UNMET } from "../requirements/spec.ts";
import { readFiles } from "../requirements/store.ts";
import { mask, maskedJson } from "../secrets.ts";
import type { Change, Stage, Tools } from "../stage.ts";
import { labOf } from "./experiments.ts";

// The tester's tests, on a finished tree. The tester may be wrong, so a failure is a doubt and never a refusal.

const MAX_SOURCE = 12_000;

/** A test that hangs must not cost the whole limit of a check. */
const timeLimitOf = ({ config, checkPlan }: Change): number =>
  Math.min(config.checkTimeoutSeconds * 1000, 60_000 + 5 * Math.max(0, ...Object.values(checkPlan.ms)));

async function outcomesOf(change: Change, files: SpecFile[], tools: Tools, signal: AbortSignal): Promise<Outcome[]> {
  const { requirements, tests } = change.spec;
  const allUnverified = (why: string): Outcome[] =>
    requirements.map((each) => unverified(each, each.tests.length > 0 ? why : "It has no test."));
  if (!tests || requirements.every((each) => each.tests.length === 0)) return allUnverified("It has no test.");
  if (files.length === 0) return allUnverified("The tester's files are no longer on this machine.");
  const lab = labOf(change, tools, signal);
  const request = {
    requirements,
    base: (change.at === "later" && change.whole?.since) || change.base,
    tree: change.commit ?? change.tree,
    asked: [...requirements.flatMap(({ text, quote }) => [text, quote]), change.goal].join(" "),
    onlyFailures: change.at === "merge",
  };
  const given = { command: tests.command, files, timeoutMs: timeLimitOf(change) };
  const result = await measure(lab, () => judgeRequirements(lab, given, request));
  if (!Array.isArray(result)) return allUnverified(`Its tests could not be run, as ${result.why}.`);
  return JSON.parse(await maskedJson(result, tools.workspace));
}

function doubtOf({ key, text, quote }: Requirement, { results }: Outcome): Finding {
  const failed = results.filter(({ failure }) => failure !== undefined);
  const message = lines(
    `Not met: ${oneLine(text, 1000)}`,
    quote && `The goal says: "${oneLine(quote, 1000)}"`,
    failed.slice(0, 5).map(({ title, failure }) => `The test "${title}" fails: ${failure}`),
  );
  return newFinding("doubt", UNMET, { key, kind: key, message });
}

async function sourceOf(files: SpecFile[], outcomes: Outcome[]): Promise<string> {
  const failed = outcomes.flatMap(({ results }) => results).filter(({ failure }) => failure !== undefined);
  const titles = failed.map(({ title }) => title);
  const sources = await sourceOfTests(files, titles);
  return lines(sources.map(({ path, content }) => `<test path="${path}">\n${cut(content, MAX_SOURCE)}\n</test>`));
}

export const requirementsStage: Stage = {
  name: "requirements",
  at: ["end", "later", "merge"],
  does: "experiment",
  isDue: ({ config, spec }) => config.acceptance && spec.requirements.length > 0,
  async run(change, tools, signal) {
    const files = readFiles(change.spec) ?? [];
    const outcomes = await outcomesOf(change, files, tools, signal);
    const open = outcomes.filter(({ key, status }) => status === "unmet" && !change.signedOff.includes(key));
    const findings = change.spec.requirements.flatMap((requirement) =>
      open.filter(({ key }) => key === requirement.key).map((outcome) => doubtOf(requirement, outcome)),
    );
    return {
      findings,
      requirements: outcomes,
      failedTests: await mask(await sourceOf(files, open), tools.workspace),
      // The base lacks the work, so a failure there excuses nothing.
      ...(change.at === "merge" && { failingOnBase: [] }),
    };
  },
};
