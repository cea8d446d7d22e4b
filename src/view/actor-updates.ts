import { addAbortSignal, Readable } from "node:stream";
import type { AnyActorRef, SnapshotStatus } from "xstate";
import type { Chart } from "../chart/chart.ts";
import { chartOf } from "../functions/run/lifecycle.ts";
import { chartWith } from "../loop/chart.ts";
import { hasEnded, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { type Project, type StoredState, watchStoredState } from "./stored-state.ts";

/** A reader that falls this many updates behind is disconnected. It reconnects, and starts from the current state. */
const MAX_BEHIND = 10_000;

/** An actor's snapshot after an event. It has the whole context: `stately.ts` filters what is sent out. */
export interface ActorUpdate {
  id: string;
  name: string;
  chart: Chart;
  snapshot: { value: Snapshot["value"]; status: SnapshotStatus; context: unknown };
  event?: string;
}

/** Yields each actor's current snapshot, and then a snapshot at each change. */
export type ActorUpdates = (signal: AbortSignal) => AsyncIterable<ActorUpdate>;

export type Track = (actor: AnyActorRef, chart: Chart, name: string) => void;

/** `subscribe` calls `track` for each current and future actor, and returns the functions that unsubscribe. */
export const liveUpdates =
  (subscribe: (track: Track) => (() => void)[]): ActorUpdates =>
  (signal) => {
    const queue = new Readable({ objectMode: true, highWaterMark: MAX_BEHIND, read: (): void => {} });
    const stops: (() => void)[] = [];
    const track: Track = (actor, chart, name) => {
      const see = (snapshot: unknown, event?: string): void => {
        if (!queue.push({ id: actor.sessionId, name, chart, snapshot, event })) queue.destroy();
      };
      see(actor.getSnapshot());
      const { unsubscribe } = actor.system.inspect((seen) => {
        if (seen.type === "@xstate.snapshot" && seen.actorRef === actor) see(seen.snapshot, seen.event.type);
      });
      stops.push(unsubscribe);
    };
    stops.push(...subscribe(track));
    return addAbortSignal(signal, queue).once("close", () => {
      for (const stop of stops) stop();
    });
  };

function* updatesIn({ snapshot, runs }: StoredState): Generator<ActorUpdate> {
  if (snapshot) {
    const status = hasEnded(phaseOf(snapshot.value)) ? "done" : "active";
    const chart = chartWith(snapshot.context.task.stages);
    yield { id: snapshot.context.id, name: "loop", chart, snapshot: { ...snapshot, status } };
  }
  for (const { session, name, rules, snapshot } of runs) {
    const names = { id: `${session}:${name}`, name: `function:${name}` };
    if (rules) yield { ...names, chart: chartOf(rules), snapshot: { ...snapshot, status: "active" } };
  }
}

/** Without OpenCode there are no running actors, so the updates come from the stored state. */
export const storedUpdates = (project: Project): ActorUpdates =>
  async function* (signal) {
    for await (const state of watchStoredState(project, signal)) yield* updatesIn(state);
  };
