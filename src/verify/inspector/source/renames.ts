import { grouped } from "../../../base/grouped.ts";
import { parseSource } from "../../../languages/parse.ts";
import { field, findAll } from "../../../languages/syntax.ts";
import type { Edit } from "../edits.ts";
import { isSource } from "../paths.ts";
import { surplus } from "../surplus.ts";
import type { Difference } from "../tests/difference.ts";
import { isValue, type Statement, tokensOf } from "../tests/statements.ts";
import { callName, isFunction, parametersOf } from "./functions.ts";

/** How a step changed the names and signatures that tests can use. */
export interface Renames {
  /** The names that the source no longer declares, and the names that are new. */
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
    return [callName(node), head.replace(/[\s,]+/g, "")];
  });
}

export async function renamesIn(edits: Edit[]): Promise<Renames> {
  const source = edits.filter(({ path }) => isSource(path));
  const before = source.flatMap(({ old }) => declared(old));
  const after = source.flatMap(({ now }) => declared(now));
  const lost = new Set(surplus(before, after));
  const gained = new Set(surplus(after, before));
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

/** The index after the bracket that closes the bracket at `start`. */
function closing(tokens: string[], start: number): number {
  let at = start;
  let depth = 0;
  do depth += tokens[at] === "(" ? 1 : tokens[at] === ")" ? -1 : 0;
  while (++at < tokens.length && depth > 0);
  return at;
}

/** What a call gains when its function starts to return an error too. */
const UNWRAPPING = / \. unwrap\b| \?| (err|_)\b/g;

/** `inputs` are the values passed to reshaped functions. `form` is the rest, with renamed names blanked. */
function splitCall(
  { text }: Statement,
  renamed: Set<string>,
  reshaped: Set<string>,
): { form: string; inputs: string[] } {
  const tokens = tokensOf(text);
  const form: string[] = [];
  const inputs: string[] = [];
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

/** Whether every removed statement is still there, apart from a renamed name or a changed signature. */
export function onlyFollows({ removed, added }: Difference, { lost, gained, reshaped }: Renames): boolean {
  const twins = grouped(
    added.map((statement) => splitCall(statement, gained, reshaped)),
    ({ form }) => form,
  );
  const isFollowed = (statement: Statement): boolean => {
    const { form, inputs } = splitCall(statement, lost, reshaped);
    const twin = twins.get(form)?.shift();
    const isTouched = tokensOf(statement.text).some((token) => lost.has(token) || reshaped.has(token));
    // A parameter may be added or dropped, but no input may turn into another.
    return (
      isTouched &&
      twin !== undefined &&
      (surplus(inputs, twin.inputs).length === 0 ||
        (twin.inputs.length > 0 && surplus(twin.inputs, inputs).length === 0))
    );
  };
  return removed.length > 0 && removed.every(isFollowed);
}
