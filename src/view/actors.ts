import type { AnyActorRef } from "xstate";
import type { Chart } from "../chart/chart.ts";
import type { Loops } from "../commands/loops.ts";
import type { Functions } from "../functions/functions.ts";
import { ROUNDS } from "../functions/rounds/rounds.ts";
import { CONTINUATION } from "../functions/run/continuation.ts";
import { chartWith } from "../loop/chart.ts";
import type { Loop } from "../loop/loop.ts";
import { type ActorUpdates, liveUpdates, type Track } from "./actor-updates.ts";

function trackLoops(loops: Loops, track: Track): () => void {
  const opened = ({ actor, snapshot }: Loop): void => track(actor, chartWith(snapshot.context.task.stages), "loop");
  if (loops.loop) opened(loops.loop);
  loops.on("opened", opened);
  return () => loops.off("opened", opened);
}

function trackSessions({ sessions }: Loops, track: Track): () => void {
  const joined = (actor: AnyActorRef): void => track(actor, sessions.loaded.chart, "session");
  for (const actor of sessions.actors.values()) joined(actor);
  sessions.on("joined", joined);
  return () => sessions.off("joined", joined);
}

function trackFunctions(functions: Functions, track: Track): () => void {
  const joined = (_: string, actor: AnyActorRef, chart: Chart, name: string): void =>
    track(actor, chart, chart === ROUNDS || chart === CONTINUATION ? name : `function:${name}`);
  for (const [session, { roster, continuation, repeater }] of functions.conversations) {
    for (const run of roster.all()) joined(session, run.actor, run.chart, run.name);
    track(continuation, CONTINUATION, "continuation");
    if (repeater.actor) track(repeater.actor, ROUNDS, "rounds");
  }
  functions.on("joined", joined);
  return () => functions.off("joined", joined);
}

/** Every actor of a running plugin. */
export const actorsOf = (loops: Loops, functions: Functions): ActorUpdates =>
  liveUpdates((track) => [trackLoops(loops, track), trackSessions(loops, track), trackFunctions(functions, track)]);
