import type { AnyActorRef, SnapshotStatus, StateValue } from "xstate";
import type { Chart } from "../chart/chart.ts";
import type { Catalog } from "../functions/load/catalog.ts";
import { ROUNDS } from "../functions/rounds/rounds.ts";
import { CONTINUATION } from "../functions/run/continuation.ts";
import { chartOf } from "../functions/run/lifecycle.ts";
import { chartWith } from "../loop/chart.ts";
import { hasEnded, phaseOf } from "../loop/report/status.ts";
import { readLoop } from "../loop/store/read.ts";
import { SESSION } from "../session/machine.ts";
import { type Project, readRuns } from "./project.ts";

/** An actor for Stately's inspector. `actor` is set if it runs in this process. */
export interface ShownActor {
  id: string;
  name: string;
  chart: Chart;
  snapshot: { value: StateValue; status: SnapshotStatus; context: unknown };
  actor?: AnyActorRef;
}

const live = (name: string, chart: Chart, actor: AnyActorRef | undefined): ShownActor[] =>
  actor ? [{ id: actor.sessionId, name, chart, snapshot: actor.getSnapshot(), actor }] : [];

function runningActors({ loops: { loop, sessions }, functions }: NonNullable<Project["running"]>): ShownActor[] {
  const ofFunctions = [...functions.conversations.values()].flatMap(({ roster, continuation, repeater }) => [
    ...roster.all().flatMap(({ name, chart, actor }) => live(`function:${name}`, chart, actor)),
    ...live("continuation", CONTINUATION, continuation),
    ...live("rounds", ROUNDS, repeater.actor),
  ]);
  const ofSessions = [...sessions.actors.values()].flatMap((actor) => live("session", SESSION, actor));
  const ofLoop = loop ? live("loop", chartWith(loop.snapshot.context.task.stages), loop.actor) : [];
  return [...ofLoop, ...ofSessions, ...ofFunctions];
}

/** The project's actors now. Without OpenCode none is running, so they come from the stored state. */
export async function actorsOf(project: Project, catalog: Catalog): Promise<ShownActor[]> {
  if (project.running) return runningActors(project.running);
  const ofFunctions = readRuns(project, catalog).flatMap(({ session, name, rules, snapshot }): ShownActor[] => {
    const names = { id: `${session}:${name}`, name: `function:${name}` };
    return rules ? [{ ...names, chart: chartOf(rules), snapshot: { ...snapshot, status: "active" } }] : [];
  });
  const loop = await readLoop(project.dir).catch(() => undefined);
  if (!loop) return ofFunctions;
  const snapshot = { ...loop, status: hasEnded(phaseOf(loop.value)) ? "done" : "active" } as const;
  return [{ id: loop.context.id, name: "loop", chart: chartWith(loop.context.task.stages), snapshot }, ...ofFunctions];
}
