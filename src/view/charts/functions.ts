import { type Condition, holds, partsOf, show } from "../../chart/condition.ts";
import { activeNames } from "../../chart/restore.ts";
import type { Catalog } from "../../functions/load/catalog.ts";
import { runsRounds } from "../../functions/rounds/rounds.ts";
import { conditionsOf, type KeyedCondition } from "../../functions/run/lifecycle.ts";
import { fill } from "../../functions/run/params.ts";
import type { Rules } from "../../functions/run/stored.ts";
import { type Project, readRuns, type SessionRun } from "../project.ts";
import type { Atlas } from "./drawing.ts";
import { atlasFor } from "./lifecycle.ts";

/** A condition: `and`, `or` or `not` with its parts, or a leaf. */
export interface Tree {
  text: string;
  holds: boolean;
  parts: Tree[];
}

export type Rule = KeyedCondition & { tree: Tree };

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

function treeOf(condition: Condition, run: SessionRun): Tree {
  const { holding = [], snapshot } = run;
  const value = holds(condition, (leaf) => holding.includes(show(leaf)));
  if ("name" in condition) return { text: fill(show(condition), snapshot.context.params), holds: value, parts: [] };
  const parts = partsOf(condition).map((part) => treeOf(part, run));
  if (!("not" in condition) && parts.length === 1) return parts[0] as Tree;
  const text = "not" in condition ? "not" : "all" in condition ? "and" : "or";
  return { text, holds: value, parts };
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
    rules: rules ? conditionsOf(rules).map((each) => ({ ...each, tree: treeOf(each.condition, run) })) : [],
    file: !definition ? "unreadable" : rules && fingerprint(rules) !== fingerprint(definition) ? "changed" : "same",
    atlas: rules && atlasFor(rules, hasRounds),
  };
}

/** OpenCode's newer ids sort first. Reversing them keeps each session in its place, and puts a new session last. */
export function shownFunctions(project: Project, catalog: Catalog): ShownFunctions {
  const problems = new Set<string>();
  const runs = readRuns(project, catalog, problems);
  const ids = [...new Set(runs.map(({ session }) => session))].sort().reverse();
  const sessions = ids.map((id) => {
    const own = runs.filter(({ session }) => session === id);
    return { id, title: own[0]?.title, runs: own.map(shownRun) };
  });
  return { sessions, problems: [...problems] };
}
