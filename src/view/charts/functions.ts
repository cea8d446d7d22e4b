import { grouped } from "../../base/grouped.ts";
import { type Condition, holds, partsOf, show } from "../../chart/condition.ts";
import { activeNames } from "../../chart/value.ts";
import type { Catalog } from "../../functions/load/catalog.ts";
import { runsRounds } from "../../functions/rounds/rounds.ts";
import { isCommand } from "../../functions/run/commands.ts";
import { USER_CONDITIONS } from "../../functions/run/conditions.ts";
import { conditionsOf, type KeyedCondition } from "../../functions/run/lifecycle.ts";
import { fill } from "../../functions/run/params.ts";
import type { Rules } from "../../functions/run/stored.ts";
import { type Project, readRuns, type SessionRun } from "../project.ts";
import type { Atlas } from "./drawing.ts";
import { atlasFor } from "./lifecycle.ts";

/** A condition: `and`, `or` or `not` with its parts, or a leaf. */
export interface Tree {
  text: string;
  value: "true" | "false" | "not run";
  /** The function waits for this leaf to change. */
  isAwaited: boolean;
  parts: Tree[];
}

export interface Rule extends Omit<KeyedCondition, "condition"> {
  tree: Tree;
  /** Set once the rule has had its effect. The values in its tree then no longer matter. */
  outcome?: string;
}

export interface ShownRun extends Pick<SessionRun, "name" | "phase" | "round"> {
  description?: string;
  states: string[];
  rules: Rule[];
  /** Whether the function's file still has the rules that the run was activated with. */
  file: "same" | "changed" | "unreadable";
  atlas?: Atlas;
}

export interface ShownSession extends Pick<SessionRun, "title"> {
  id: string;
  runs: ShownRun[];
}

export interface ShownFunctions {
  sessions: ShownSession[];
  problems: string[];
}

/** `wanted` is the value that the function needs this part to have. It is absent if the function does not wait for it. */
function treeOf(condition: Condition, run: SessionRun, wanted: boolean | undefined): Tree {
  const { params, commands } = run.snapshot.context;
  const isTrue = holds(condition, (leaf) => run.holding?.includes(show(leaf)) ?? false);
  const isAwaited = wanted !== undefined && isTrue !== wanted;
  const value = isTrue ? "true" : "false";
  if ("name" in condition) {
    const isUnknown = isCommand(condition.name) && !commands[condition.arg ?? ""];
    return { text: fill(show(condition), params), value: isUnknown ? "not run" : value, isAwaited, parts: [] };
  }
  const wantedOfParts = "not" in condition ? !wanted : wanted;
  const parts = partsOf(condition).map((part) => treeOf(part, run, isAwaited ? wantedOfParts : undefined));
  if (!("not" in condition) && parts.length === 1) return parts[0] as Tree;
  return { text: "not" in condition ? "not" : "all" in condition ? "and" : "or", value, isAwaited: false, parts };
}

/** `handover` is the rule's index among the function's transitions. */
function outcomeOf({ key, condition }: KeyedCondition, run: SessionRun, handover: number): string | undefined {
  const { opened, fired } = run.snapshot.context;
  if (key === "transitions") return fired.includes(String(handover)) ? "Handed over" : undefined;
  if (key === "continue_until") return run.phase === "complete" ? "Completed" : undefined;
  if (!opened) return undefined;
  const parts = "all" in condition ? condition.all : [condition];
  return parts.some((part) => "name" in part && USER_CONDITIONS.includes(part.name)) ? "Approved" : "Met";
}

const AWAITED_IN: Partial<Record<Rule["key"], SessionRun["phase"]>> = {
  requires: "gated",
  gate: "gated",
  continue_until: "active",
};

function rulesOf(rules: Rules, run: SessionRun): Rule[] {
  const all = conditionsOf(rules);
  return all.map((rule, index) => ({
    key: rule.key,
    effect: rule.effect,
    tree: treeOf(rule.condition, run, AWAITED_IN[rule.key] === run.phase || undefined),
    outcome: outcomeOf(rule, run, index - (all.length - rules.transitions.length)),
  }));
}

const fingerprint = (rules: Rules): string =>
  JSON.stringify(conditionsOf(rules).map(({ key, condition, effect }) => [key, show(condition), effect]));

function shownRun(run: SessionRun): ShownRun {
  const { name, phase, rules, definition, snapshot } = run;
  const hasRounds = runsRounds({ name, params: snapshot.context.params });
  return {
    name,
    phase,
    description: definition?.description,
    round: hasRounds ? run.round : undefined,
    states: activeNames(snapshot.value),
    rules: rules ? rulesOf(rules, run) : [],
    file: !definition ? "unreadable" : rules && fingerprint(rules) !== fingerprint(definition) ? "changed" : "same",
    atlas: rules && atlasFor(rules, hasRounds),
  };
}

/** OpenCode's newer ids sort first. Reversing them keeps each session in its place, and puts a new session last. */
export function shownFunctions(project: Project, catalog: Catalog): ShownFunctions {
  const problems = new Set<string>();
  const runs = readRuns(project, catalog, problems);
  const sessions = [...grouped(runs, ({ session }) => session)]
    .sort(([a], [b]) => (a < b ? 1 : -1))
    .map(([id, own]) => ({ id, title: own[0]?.title, runs: own.map(shownRun) }));
  return { sessions, problems: [...problems] };
}
