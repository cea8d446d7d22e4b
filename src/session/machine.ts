import { type AnyActorRef, createActor } from "xstate";
import { type Chart, readChart } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import { newSession, sessionImplementations } from "./implementations.ts";

export { waitFor } from "xstate";

export const SESSION: Chart = readChart("session");

/** Returns a function that creates a session's actor. The caller starts the actor. */
export function sessionActors(
  ...dependencies: Parameters<typeof sessionImplementations>
): (session: string) => AnyActorRef {
  const machine = compile(SESSION, sessionImplementations(...dependencies));
  return (session) => createActor(machine, { input: newSession(session) });
}
