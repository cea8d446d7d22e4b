import { grouped } from "../../../base/grouped.ts";
import type { Difference } from "../code/loosening.ts";
import type { Unit } from "../code/outline.ts";
import { isValue, tokensOf } from "../code/reach.ts";
import { field } from "../code/syntax.ts";
import type { Edit } from "../edits.ts";
import { findAll, isFunction, isSource, nameOf, parametersOf, parseSource } from "./functions.ts";

/** How a step changed what its source offers to tests. */
export interface Renames {
  /** The names that it no longer declares, and those that it newly does. */
  lost: Set<string>;
  gained: Set<string>;
  /** The functions whose parameters or results changed. */
  reshaped: Set<string>;
}

/** Stands for any renamed name, old or new. */
const RENAMED = "(renamed)";

const BY_KEYWORD =
  /\b(?:function\*?|def|fn|func(?: \([^)\n]*\))?|class|struct|enum|trait|type|interface|const|let|var|static|mod) +(\w+)/g;
/** A method, a field, a variant or a constant, at the start of its line. */
const BY_PLACE =
  /^[ \t]*(?:(?:pub|async|static|get|public|readonly) +|(?:module\.)?exports\.|self\.|this\.)*(\w+)(?= *(?::(?!:)|=(?!=)|,?$)|\(.{0,200}\{$| +[\w*[][\w.*[\]]*(?: +`.*)?$)/gm;

const declared = (text = ""): string[] =>
  [...text.matchAll(BY_KEYWORD), ...text.matchAll(BY_PLACE)].map(([, name = ""]) => name);

async function signatures(path: string, text = ""): Promise<[name: string, signature: string][]> {
  return findAll(await parseSource(path, text), isFunction).map((node) => {
    const head = text.slice(parametersOf(node)?.at ?? node.at, field(node, "body")?.at ?? node.at);
    return [nameOf(node), head.replace(/[\s,]+/g, "")];
  });
}

/** The items that are more often in one list than in the other. */
function surplus(items: string[], others: string[]): Set<string> {
  const spare = grouped(others, (each) => each);
  return new Set(items.filter((each) => spare.get(each)?.pop() === undefined));
}

export async function renamesIn(edits: Edit[]): Promise<Renames> {
  const source = edits.filter(({ path, old, now }) => isSource(path) && old !== now);
  const before = source.flatMap(({ old }) => declared(old));
  const after = source.flatMap(({ now }) => declared(now));
  const lost = surplus(before, after);
  const gained = surplus(after, before);
  const reshaped = new Set<string>();
  for (const { path, old, now } of source.filter((edit) => edit.old && edit.now)) {
    const was = await signatures(path, old);
    const is = await signatures(path, now);
    const current = grouped(is, ([name]) => (gained.has(name) ? RENAMED : name));
    for (const [name, signature] of was) {
      const twins = current.get(lost.has(name) ? RENAMED : name);
      if (twins?.every(([, other]) => other !== signature))
        for (const each of [name, ...twins.map(([twin]) => twin)]) reshaped.add(each);
    }
  }
  return { lost, gained, reshaped };
}

/** The place after the bracket that closes the one at `start`. */
function closing(tokens: string[], start: number): number {
  let at = start;
  let depth = 0;
  do depth += tokens[at] === "(" ? 1 : tokens[at] === ")" ? -1 : 0;
  while (++at < tokens.length && depth > 0);
  return at;
}

/** What a new kind of result adds to a call. */
const UNWRAPPING = / \. unwrap\b| \?| (err|_)\b/g;

/** A statement without its renamed names, and apart from it the values that it gives to reshaped functions. */
function split({ text }: Unit, renamed: Set<string>, reshaped: Set<string>): { form: string; inputs: string[] } {
  const tokens = tokensOf(text);
  const [form, inputs]: [string[], string[]] = [[], []];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] ?? "";
    if (token !== "(" && token !== ")") form.push(renamed.has(token) ? RENAMED : token);
    const start = tokens[at + 1] === ")" ? at + 2 : at + 1;
    if (!reshaped.has(token) || tokens[start] !== "(") continue;
    at = closing(tokens, start) - 1;
    inputs.push(...tokens.slice(start, at).filter(isValue));
  }
  const joined = ` ${form.join(" ")}`;
  return { form: tokens.some((token) => reshaped.has(token)) ? joined.replace(UNWRAPPING, "") : joined, inputs };
}

/** Whether each statement that a test lost is still there, but for a renamed name or the shape of a call. */
export function onlyFollows({ gone, fresh }: Difference, { lost, gained, reshaped }: Renames): boolean {
  const twins = grouped(
    fresh.map((unit) => split(unit, gained, reshaped)),
    ({ form }) => form,
  );
  const isFollowed = (unit: Unit): boolean => {
    const { form, inputs } = split(unit, lost, reshaped);
    const twin = twins.get(form)?.shift();
    const isTouched = tokensOf(unit.text).some((token) => lost.has(token) || reshaped.has(token));
    // A parameter may be added or dropped, but no input may turn into another.
    return (
      isTouched &&
      twin !== undefined &&
      (surplus(inputs, twin.inputs).size === 0 || (twin.inputs.length > 0 && surplus(twin.inputs, inputs).size === 0))
    );
  };
  return gone.length > 0 && gone.every(isFollowed);
}
