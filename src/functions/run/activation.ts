import { nearest } from "../../base/problem.ts";
import { yesOrNo } from "../../session/yes-or-no.ts";
import type { SessionEnvironment } from "../environment.ts";
import { FOCUSES, graph } from "../graph.ts";
import { stateTable } from "../reports.ts";
import { runsRounds } from "../rounds/rounds.ts";
import { type Marked, type Marker, readMarkers } from "./markers.ts";
import { describeRun } from "./messages.ts";
import { observe } from "./observers.ts";
import { bind } from "./params.ts";
import type { Roster } from "./roster.ts";

/** Markers that show a tool's output, and activate nothing. */
const QUERIES: Record<string, (roster: Roster, marker: Marker) => string> = {
  function_state: (roster) => stateTable(roster.all()),
  function_graph({ library }, { args }): string {
    const given = bind({ focus: "dependencies" }, args).params.focus?.toLowerCase();
    const focus = FOCUSES.find((each) => each === given);
    return focus ? graph(library, focus) : `The focus of function_graph is ${FOCUSES.join(" or ")}.`;
  },
};

const isQuery = ({ name }: Marker): boolean => Object.hasOwn(QUERIES, name);

const canAutoActivate = (roster: Roster, name: string): boolean =>
  !roster.find(name)?.is("running") && !roster.library.disabled.includes(name);

/** Reads a message's markers, after rescanning the files of the functions that they name. */
export function markersOf(environment: SessionEnvironment, roster: Roster, text: string): Marked {
  const { agent } = environment.agentModel();
  const typed = readMarkers(text, () => true).markers.map(({ name }) => name);
  const names = [...typed, ...roster.library.auto.filter((name) => canAutoActivate(roster, name))];
  if (names.length > 0 || agent !== roster.library.agent) roster.rescan(agent, names);
  const { entries, disabled } = roster.library;
  const marked = readMarkers(
    text,
    (name) => entries.has(name) || Object.hasOwn(QUERIES, name) || Boolean(roster.find(name)),
  );
  for (const name of marked.unknownNames.slice(0, 3)) {
    const near = nearest(name, [...entries.keys(), ...Object.keys(QUERIES)]);
    if (disabled.includes(name)) environment.toast(`|${name}| is in disable_functions, so it was sent as text.`);
    else if (near) environment.toast(`|${name}| is not a function, so it was sent as text. Did you mean |${near}|?`);
  }
  return marked;
}

/** Whether the message is a task for `|loop|`. Such a task is not sent to this session's model. */
export function asksForRounds({ library }: Roster, { markers }: Marked): boolean {
  const file = markers.some(({ name, off }) => name === "loop" && !off) && library.entries.get("loop")?.file;
  return Boolean(file && !("error" in file) && runsRounds(file));
}

function switchOff(environment: SessionEnvironment, roster: Roster, name: string): void {
  roster.deactivate(name);
  if (roster.find(name)?.is("inactive") === false) environment.tell(`${name} is locked, and stays on.`);
}

function autoActivate(environment: SessionEnvironment, roster: Roster, markers: Marker[]): void {
  const named = (name: string): boolean =>
    markers.some((marker) => marker.name === name && (!marker.off || roster.find(name)));
  for (const name of roster.library.auto)
    if (canAutoActivate(roster, name) && !named(name)) roster.activate(name, [], environment.warn);
}

/** The message gets its timestamp before the activations, so it cannot approve a function that it activates. */
export function applyMessage(environment: SessionEnvironment, roster: Roster, { markers, rest }: Marked): void {
  roster.sessionStore.message = { at: roster.sessionStore.tick(), answer: yesOrNo(rest) };
  for (const run of roster.running()) run.send({ type: "user_message" });
  autoActivate(environment, roster, markers);
  for (const { name, off, args } of markers.filter((marker) => !isQuery(marker)))
    off ? switchOff(environment, roster, name) : roster.activate(name, args);
  for (const run of roster.running()) observe(run, { on: "message", output: rest });
  roster.evaluate();
  // The markers are removed from the message, so tell the user what they did.
  const named = roster
    .all()
    .filter((run) => !runsRounds(run.definition) && markers.some(({ name }) => name === run.name));
  if (named.length > 0) environment.tell(`(${named.map(describeRun).join("; ")})`);
}

export const answersTo = (roster: Roster, { markers }: Marked): string[] =>
  markers.filter(isQuery).flatMap((marker) => QUERIES[marker.name]?.(roster, marker) ?? []);
