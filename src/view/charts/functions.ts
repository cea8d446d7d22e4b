import { type Condition, holds, partsOf, show } from "../../chart/condition.ts";
import { activeNames } from "../../chart/restore.ts";
import type { Catalog } from "../../functions/load/catalog.ts";
import { runsRounds } from "../../functions/rounds/rounds.ts";
import { conditionsOf, type Keyed } from "../../functions/run/lifecycle.ts";
import { fill } from "../../functions/run/params.ts";
import type { Rules } from "../../functions/run/stored.ts";
import { type KeptRun, type Project, readRuns } from "../scene.ts";
import type { Atlas } from "./drawing.ts";
import { atlasFor } from "./lifecycle.ts";

/** A condition: `and`, `or` or `not` with its parts, or a leaf. */
export interface Tree {
  text: string;
  holds: boolean;
  parts: Tree[];
}

export interface Rule extends Omit<Keyed, "condition"> {
  tree: Tree;
}

export interface ShownRun extends Pick<KeptRun, "name" | "phase" | "description" | "round"> {
  states: string[];
  rules: Rule[];
  /** How its file differs from the rules in force. */
  file: "same" | "changed" | "unreadable";
  atlas?: Atlas;
}

export interface ShownSession extends Pick<KeptRun, "title"> {
  id: string;
  runs: ShownRun[];
}

export interface ShownFunctions {
  sessions: ShownSession[];
  problems: string[];
}

function treeOf(condition: Condition, run: KeptRun): Tree {
  const { holding = [], snapshot } = run;
  const value = holds(condition, (word) => holding.includes(show(word)));
  if ("name" in condition) return { text: fill(show(condition), snapshot.context.params), holds: value, parts: [] };
  const parts = partsOf(condition).map((part) => treeOf(part, run));
  if (!("not" in condition) && parts.length === 1) return parts[0] as Tree;
  const text = "not" in condition ? "not" : "all" in condition ? "and" : "or";
  return { text, holds: value, parts };
}

const inWords = (rules: Rules): string =>
  JSON.stringify(conditionsOf(rules).map(({ key, condition, effect }) => [key, show(condition), effect]));

function shownRun(run: KeptRun): ShownRun {
  const { name, phase, description, rules, inFile, snapshot } = run;
  const hasRounds = runsRounds({ name, params: snapshot.context.params });
  return {
    name,
    phase,
    description,
    round: hasRounds ? run.round : undefined,
    states: activeNames(snapshot.value),
    rules: (rules ? conditionsOf(rules) : []).map(({ condition, ...rest }) => ({
      ...rest,
      tree: treeOf(condition, run),
    })),
    file: !inFile ? "unreadable" : rules && inWords(rules) !== inWords(inFile) ? "changed" : "same",
    atlas: rules && atlasFor(rules, hasRounds),
  };
}

/** OpenCode's ids fall with time. In this order a session keeps its place, and a new one comes last. */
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
