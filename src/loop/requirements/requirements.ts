import { sha256 } from "../../base/hash.ts";
import { union } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import type { Outcome, Requirement } from "../../verify/requirements/spec.ts";
import type { LoopContext } from "../context.ts";
import { laterVerdictsOf } from "../ending.ts";

// Where each of a loop's requirements stands. This reads the context alone, so that guards can use it.

export interface Standing extends Requirement, Pick<Outcome, "why" | "results"> {
  status: Outcome["status"] | "waived" | "pending";
}

export interface Assumption {
  by: string;
  text: string;
}

export const keyOf = ({ text, tests }: Pick<Requirement, "text" | "tests">): string =>
  `requirement:${sha256(JSON.stringify([text, tests]), 12)}`;

export function requirementsOf(context: LoopContext): Standing[] {
  const { task, plan, tester, final } = context;
  const tried = laterVerdictsOf(context).at(-1)?.requirements ?? final.requirements;
  const outcomes = new Map(tried.map((outcome) => [outcome.key, outcome]));
  return (task.config.acceptance ? tester.spec.requirements : []).map((requirement) => {
    const { status = "pending", why, results = [] } = outcomes.get(requirement.key) ?? {};
    const isWaived = status === "unmet" && plan.signedOff.includes(requirement.key);
    return { ...requirement, status: isWaived ? "waived" : status, why, results };
  });
}

/** The ticket's own criteria that no test has verified. */
export const unverifiedCriteria = (context: LoopContext): Standing[] =>
  requirementsOf(context).filter(({ isCriterion, status }) => isCriterion && status === "unverified");

/** "3 of 4 met". Until the requirements have been tried, it is only their number. */
export function describeCount(all: Pick<Standing, "status">[]): string {
  const count = (wanted: Standing["status"]): number => all.filter(({ status }) => status === wanted).length;
  if (all.length === 0) return "";
  if (count("pending") === all.length) return `${counted(all.length, "requirement")} to meet`;
  return `${count("met")} of ${all.length} met`;
}

export function assumptionsOf({ plan, tester }: LoopContext): Assumption[] {
  const all = [
    ...tester.spec.assumptions.map((text) => ({ by: "tester", text })),
    ...plan.assumptions.map((text) => ({ by: "planner", text })),
    ...plan.steps.flatMap(({ assumptions = [], status }, index) =>
      status === "skipped" ? [] : assumptions.map((text) => ({ by: `agent, step ${index + 1}`, text })),
    ),
  ];
  return union(all.map(({ text }) => text)).flatMap((text) => all.find((each) => each.text === text) ?? []);
}
