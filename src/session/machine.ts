import { type AnyActorRef, createActor } from "xstate";
import { type Chart, readChart } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import { newSession, sessionWords } from "./implementations.ts";

export { waitFor } from "xstate";

export const chart: Chart = readChart("session");

/** Gives the way to make a session's actor, unstarted. */
export function sessionActors(...outlets: Parameters<typeof sessionWords>): (session: string) => AnyActorRef {
  const machine = compile(chart, sessionWords(...outlets));
  return (session) => createActor(machine, { input: newSession(session) });
}
