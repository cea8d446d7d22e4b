import type { AnyActorRef } from "xstate";
import type { Chart } from "../chart/chart.ts";
import type { Loops } from "../commands/loops.ts";
import type { Functions } from "../functions/functions.ts";
import { ROUNDS } from "../functions/rounds/rounds.ts";
import { CONTINUATION } from "../functions/run/continuation.ts";
import type { Loop } from "../loop/loop.ts";
import { chart } from "../loop/report/status.ts";
import { liveSightings, type Meet, type Sightings } from "./sightings.ts";

function meetLoops(loops: Loops, meet: Meet): () => void {
  const opened = ({ actor }: Loop): void => meet(actor, chart, "loop");
  if (loops.loop) opened(loops.loop);
  loops.on("opened", opened);
  return () => loops.off("opened", opened);
}

function meetSessions({ sessions }: Loops, meet: Meet): () => void {
  const joined = (actor: AnyActorRef): void => meet(actor, sessions.loaded.chart, "session");
  for (const actor of sessions.actors.values()) joined(actor);
  sessions.on("joined", joined);
  return () => sessions.off("joined", joined);
}

function meetFunctions(functions: Functions, meet: Meet): () => void {
  const joined = (_: string, actor: AnyActorRef, chart: Chart, name: string): void =>
    meet(actor, chart, chart === ROUNDS || chart === CONTINUATION ? name : `function:${name}`);
  for (const [session, { roster, continuation, repeater }] of functions.conversations) {
    for (const run of roster.all()) joined(session, run.actor, run.chart, run.name);
    meet(continuation, CONTINUATION, "continuation");
    if (repeater.actor) meet(repeater.actor, ROUNDS, "rounds");
  }
  functions.on("joined", joined);
  return () => functions.off("joined", joined);
}

/** Every actor of a running plugin. */
export const actorsOf = (loops: Loops, functions: Functions): Sightings =>
  liveSightings((meet) => [meetLoops(loops, meet), meetSessions(loops, meet), meetFunctions(functions, meet)]);
