import { fencesOf } from "./blocks.ts";
import type { Argument } from "./params.ts";

/** One `|name…|` of a message. */
export interface Marker {
  name: string;
  off: boolean;
  args: Argument[];
}

export interface Marked {
  markers: Marker[];
  /** The message without its markers. */
  rest: string;
  /** Unknown names. A line that has one keeps its markers as text. */
  unknownNames: string[];
}

const NAME = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_.-]*`;
export const TYPEABLE = new RegExp(`^${NAME}$`, "u");

const HEAD = new RegExp(String.raw`^(?:[ \t]*\|)?(-?)(${NAME})(?::|(?=\|)| +(?=${NAME}=))`, "u");
const ARGUMENT = new RegExp(
  String.raw`^ *(?:(${NAME})=)?(?:"([^"]*)" *|'([^']*)' *|([^,|]*?))(?:,|(?=\|)|(?<= )(?=${NAME}=))`,
  "u",
);
const DELIMITER_ROW = /^(?=.*\|)(?=.*-)[\s|:-]+$/;
/** Markers are read only this far into a line, so that a long pasted line stays cheap. */
const REACH = 4000;

function readMarker(text: string): { marker: Marker; after: string } | undefined {
  const [head, off, name] = HEAD.exec(text) ?? [];
  if (!head || !name) return undefined;
  const args: Argument[] = [];
  let after = text.slice(head.length);
  while (!after.startsWith("|")) {
    const [whole, key, double, single, bare = ""] = ARGUMENT.exec(after) ?? [];
    if (!whole) return undefined;
    args.push({ key, value: double ?? single ?? bare.trim() });
    after = after.slice(whole.length);
  }
  return { marker: { name: name.toLowerCase(), off: off === "-", args }, after: after.slice(1) };
}

function readLine(line: string): { markers: Marker[]; after: string } {
  const markers: Marker[] = [];
  let after = line.slice(0, REACH);
  for (let next = readMarker(after); next; next = readMarker(after)) {
    markers.push(next.marker);
    after = next.after;
  }
  return { markers, after: (after + line.slice(REACH)).trimStart() };
}

/** For each line, whether it is in a code fence or a table. */
function quotedLines(lines: string[]): boolean[] {
  const quoted = lines.map(() => false);
  for (const { from, to } of fencesOf(lines)) quoted.fill(true, from, to + 1);
  let inTable = false;
  for (const [index, line] of lines.entries()) {
    inTable = DELIMITER_ROW.test(lines[index + 1] ?? "") || (inTable && line.includes("|"));
    quoted[index] ||= inTable;
  }
  return quoted;
}

/** `opencode run` puts the message in quotes, and escapes the quotes inside it. */
const unquote = (message: string): string => /^"(.*)"$/s.exec(message)?.[1]?.replaceAll('\\"', '"') ?? message;

/** Removes the markers from the start of each line, if all of that line's markers have known names. */
export function readMarkers(message: string, isKnown: (name: string) => boolean): Marked {
  const lines = unquote(message.trim()).split(/\r?\n/);
  const quoted = quotedLines(lines);
  const found: Marked = { markers: [], rest: "", unknownNames: [] };
  const kept = lines.flatMap((line, index) => {
    if (quoted[index] || !/^ {0,3}\|/.test(line)) return [line];
    const { markers, after } = readLine(line);
    const unknownNames = markers.map(({ name }) => name).filter((name) => !isKnown(name));
    found.unknownNames.push(...unknownNames);
    if (markers.length === 0 || unknownNames.length > 0) return [line];
    found.markers.push(...markers);
    return after ? [after] : [];
  });
  return { ...found, rest: found.markers.length > 0 ? kept.join("\n").trim() : message };
}
