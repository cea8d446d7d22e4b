import { Problem } from "../../base/problem.ts";
import type { FunctionContext, FunctionHandlers, ToolEvent } from "../handler-api.ts";
import { ARTIFACT_NAME, ARTIFACT_RULE } from "../load/schema.ts";
import { artifactOf } from "./conditions.ts";
import { captureFromText, observe } from "./observers.ts";
import type { Roster } from "./roster.ts";
import type { FunctionRun } from "./run.ts";

/** Handlers are JavaScript, and may pass anything. */
const lower = (name: unknown): string => String(name).toLowerCase();

const stateOf = (run: FunctionRun | undefined, key: string): unknown =>
  run && Object.hasOwn(run.memory.state, key) ? structuredClone(run.memory.state[key]) : undefined;

function artifactName(name: unknown): string {
  if (ARTIFACT_NAME.test(lower(name))) return lower(name);
  throw new Problem(`"${name}" is refused: ${ARTIFACT_RULE}`);
}

function artifactsOf(run: FunctionRun, roster: Roster): FunctionContext["artifact"] {
  const read = (name: string): string | null => artifactOf(run, artifactName(name)) ?? null;
  const write = (name: string, text: string): void =>
    run.sessionStore.write(artifactName(name), String(text), run.name, run.memory.since);
  return {
    read,
    write,
    append: (name, text) => write(name, (read(name) ?? "") + text),
    exists(name): boolean {
      const wanted = artifactName(name);
      // A handler may first ask for an artifact after the agent has written it, so look in the turn's text now.
      if (read(name) === null && !roster.library.produced.has(wanted)) captureFromText(run, [wanted]);
      run.note("wanted", wanted);
      return Boolean(read(name)?.trim());
    },
  };
}

type Hook = keyof FunctionHandlers;

export const callHandler = async (roster: Roster, run: FunctionRun, hook: Hook, event?: ToolEvent): Promise<unknown> =>
  run.handlers?.call(hook, contextOf(run, roster), event);

const contextOf = (run: FunctionRun, roster: Roster): FunctionContext => ({
  inject: (text) => run.note("injects", String(text)),
  emit(event): void {
    for (const each of roster.running()) observe(each, { on: lower(event) });
  },
  activate: (name) => roster.request({ activate: [lower(name)], deactivate: [] }, run.name),
  deactivate: (name) => roster.request({ activate: [], deactivate: [lower(name)] }, run.name),
  requestContinuation: (reason = "") => run.note("requests", String(reason)),
  state: {
    get: (key) => stateOf(run, key),
    set: (key, value) => run.learn({ state: JSON.parse(JSON.stringify({ ...run.memory.state, [key]: value })) }),
  },
  artifact: artifactsOf(run, roster),
  query: {
    lastMessage: () => run.sessionStore.said.join("\n\n") || null,
    state: (name, key) => stateOf(roster.find(lower(name)), key),
    artifacts: () => run.sessionStore.names().filter((name) => artifactOf(run, name) !== undefined),
  },
});
