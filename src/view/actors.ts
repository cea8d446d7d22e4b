import type { AnyActorRef, SnapshotStatus, StateValue } from "xstate";
import type { Chart } from "../chart/chart.ts";
import type { Target } from "../commands/target.ts";
import type { Catalog } from "../functions/load/catalog.ts";
import { ROUNDS } from "../functions/rounds/rounds.ts";
import { CONTINUATION } from "../functions/run/continuation.ts";
import { chartOf } from "../functions/run/lifecycle.ts";
import { chartWith } from "../loop/chart.ts";
import { SESSION } from "../session/machine.ts";
import { type Project, readRuns } from "./project.ts";
import { journalOf } from "./review/rows.ts";

/** An actor for Stately's inspector. Its events come from `actor` if it runs in this process, or from a loop's journal. */
export interface ShownActor {
  id: string;
  name: string;
  chart: Chart;
  snapshot: { value: StateValue; status?: SnapshotStatus; context: unknown };
  actor?: AnyActorRef;
  journal?: { file: string; size: number };
}

const live = (name: string, chart: Chart, actor: AnyActorRef | undefined): ShownActor[] =>
  actor ? [{ id: actor.sessionId, name, chart, snapshot: actor.getSnapshot(), actor }] : [];

function runningActors({ sessions, functions }: NonNullable<Project["running"]>): ShownActor[] {
  const ofFunctions = [...functions.conversations.values()].flatMap(({ roster, continuation, repeater }) => [
    ...roster.all().flatMap(({ name, chart, actor }) => live(`function:${name}`, chart, actor)),
    ...live("continuation", CONTINUATION, continuation),
    ...live("rounds", ROUNDS, repeater.actor),
  ]);
  return [...[...sessions.actors.values()].flatMap((actor) => live("session", SESSION, actor)), ...ofFunctions];
}

const storedFunctions = (project: Project, catalog: Catalog): ShownActor[] =>
  readRuns(project, catalog).flatMap(({ session, name, rules, snapshot }) =>
    rules ? { id: `${session}:${name}`, name: `function:${name}`, chart: chartOf(rules), snapshot } : [],
  );

function loopActor(target: Target): ShownActor[] {
  const { snapshot } = target;
  if (!snapshot) return [];
  const { id, task } = snapshot.context;
  return [{ id, name: "loop", chart: chartWith(task.stages), snapshot, journal: journalOf(target) }];
}

/** The loop, and if it is the present loop of the page's own folder, that folder's sessions and functions. */
export function actorsOf(project: Project, catalog: Catalog, target: Target): ShownActor[] {
  if (target.dir !== project.dir || target.isPast) return loopActor(target);
  const others = project.running ? runningActors(project.running) : storedFunctions(project, catalog);
  return [...loopActor(target), ...others];
}
