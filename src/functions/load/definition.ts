import { basename } from "node:path";
import { type Document, isMap, isScalar } from "yaml";
import { readBytes, typedText } from "../../base/files.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import type { Locate, Path } from "../../base/schema.ts";
import { type Condition, leaves, parseCondition, type Reference } from "../../chart/condition.ts";
import { readFrontmatter } from "../../chart/frontmatter.ts";
import { withoutNegatedCommands } from "../run/commands.ts";
import { requireCondition } from "../run/conditions.ts";
import { parseSource, type Source } from "./schema.ts";

export type Observer = Omit<Source["observe"][number], "when"> & { when?: Condition };
export type Handover = Omit<Source["transitions"][number], "when"> & { when: Condition };

/** A function's file, parsed. Names are in lower case. */
export interface Definition extends Omit<Source, "params" | "observe" | "transitions"> {
  name: string;
  path: string;
  body: string;
  params: Record<string, string>;
  gate?: Condition;
  continue_until?: Condition;
  observe: Observer[];
  transitions: Handover[];
  at: Locate;
  warnings: string[];
}

export interface Broken {
  name: string;
  path: string;
  /** Begins with the file and line. */
  error: string;
}

/** Reads the params' defaults as they are spelt, because YAML would turn `1.10` into 1.1. */
function defaultsOf(document: Document): Record<string, string> {
  const top = isMap(document.contents) ? document.contents.items : [];
  const params = top.find(({ key }) => String(key).toLowerCase() === "params")?.value;
  const spelling = (node: unknown): string => (isScalar(node) && node.value !== null ? (node.source ?? "") : "");
  return Object.fromEntries(
    (isMap(params) ? params.items : []).map(({ key, value }) => [String(key), spelling(value)]),
  );
}

function parseDefinition(name: string, path: string, label: string, text: string): Definition {
  const { data, body, at, document } = readFrontmatter(label, text);
  const { source, warnings } = parseSource(data, at);
  const condition = (raw: unknown, where: Path, more?: string[]): Condition => {
    const parsed = parseCondition(raw, at, where);
    for (const leaf of leaves(parsed)) requireCondition(leaf, more);
    return withoutNegatedCommands(parsed);
  };
  const optional = (raw: unknown, where: Path): Condition | undefined =>
    raw === undefined ? undefined : condition(raw, where);
  return {
    ...source,
    name: source.name ?? name,
    path,
    body: body.trim(),
    params: defaultsOf(document),
    gate: optional(source.gate, ["gate"]),
    continue_until: optional(source.continue_until, ["continue_until"]),
    observe: source.observe.map((each, index) => ({ ...each, when: optional(each.when, ["observe", index, "when"]) })),
    transitions: source.transitions.map((each, index) => {
      if (each.when === undefined) throw new Problem(`${at(["transitions", index])}: a transition needs "when".`);
      return { ...each, when: condition(each.when, ["transitions", index, "when"], ["gate"]) };
    }),
    at,
    warnings,
  };
}

/** An error's message, beginning with `file:line`. The parsers' Problems have that. Any other error gets line 1. */
export const located = (label: string, error: unknown): string =>
  error instanceof Problem ? error.message : `${label}:1: ${messageOf(error)}`;

export function readFile(path: string, label: string): string {
  let bytes: Buffer | undefined;
  try {
    bytes = readBytes(path);
  } catch (error) {
    throw new Problem(`${label}:1: ${messageOf(error)}`);
  }
  if (bytes === undefined) throw new Problem(`${label}:1: there is no such file.`);
  return typedText(label, bytes);
}

/** Never throws. `label` is the path as messages give it. */
export function readDefinition(path: string, label: string): Definition | Broken {
  const stem = basename(path).replace(/\.md$/i, "").toLowerCase();
  let text = "";
  try {
    text = readFile(path, label);
    return parseDefinition(stem, path, label, text);
  } catch (error) {
    // A broken file keeps its name. Activating it then shows the error, and not a built-in function of that name.
    const name = /^name: *["']?([^\s"'#[{]+)/im.exec(text)?.[1]?.toLowerCase() ?? stem;
    return { name, path, error: located(label, error) };
  }
}

/** Each use of one condition, anywhere in a function's frontmatter. */
export function usesOf({ gate, continue_until, observe, transitions }: Definition, condition: string): Reference[] {
  return [gate, continue_until, ...[...observe, ...transitions].map(({ when }) => when)]
    .flatMap((each) => (each ? leaves(each) : []))
    .filter(({ name }) => name === condition);
}

export const mentions = (condition: Condition | undefined, name: string): boolean =>
  condition !== undefined && leaves(condition).some((leaf) => leaf.name === name);

/** Whether the function works before its gate opens, and deactivates itself when the gate opens, as `plan` does. */
export const hasExitGate = ({ name, transitions }: Definition): boolean =>
  transitions.some(({ when, deactivate }) => mentions(when, "gate") && deactivate.includes(name));
