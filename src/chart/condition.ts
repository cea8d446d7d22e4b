import { z } from "zod";
import { Problem } from "../base/problem.ts";
import type { Locate, Path } from "../base/schema.ts";

/** A guard, action or actor as a chart names it: `name`, `name()` or `name(arg)`. */
export interface Reference {
  name: string;
  arg?: string;
  /** The file and line where it is written, for errors. */
  at: string;
}

export type Condition = Reference | { all: Condition[] } | { any: Condition[] } | { not: Condition };

/** A parsed condition, as it is stored. */
export const StoredCondition: z.ZodType<Condition> = z.lazy(() =>
  z.union([
    z.object({ name: z.string(), arg: z.string().optional(), at: z.string() }),
    z.object({ all: z.array(StoredCondition) }),
    z.object({ any: z.array(StoredCondition) }),
    z.object({ not: StoredCondition }),
  ]),
);

const MAX_DEPTH = 32;

export function parseReference(text: string, at: string): Reference {
  const [, name, arg] = /^([\w-]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!name)
    throw new Problem(`${at}: cannot read "${text}". Write name or name(argument), in quotes if it contains a comma.`);
  const bare = arg?.trim().replace(/^(["'])(.*)\1$/s, "$2");
  return { name: name.toLowerCase(), ...(bare && { arg: bare }), at };
}

/** Splits at the commas that no bracket encloses. */
function items(list: string): string[] {
  const found = [""];
  let depth = 0;
  for (const char of list) {
    depth += Number("([{".includes(char)) - Number(")]}".includes(char));
    if (char === "," && depth === 0) found.push("");
    else found[found.length - 1] += char;
  }
  return found.filter((item) => item.trim());
}

/** Parses the string `any:[a, b]` into the same value as the YAML that it resembles. */
function unfold(text: string): unknown {
  const [, key, rest = ""] =
    /^(all|any|not)\s*:(.*)$/is.exec(
      text
        .trim()
        .replace(/^\{(.*)\}$/s, "$1")
        .trim(),
    ) ?? [];
  const list = /^\[(.*)\]$/s.exec(rest.trim())?.[1];
  return key ? { [key]: list === undefined ? rest : items(list) } : text;
}

export function parseCondition(raw: unknown, at: Locate, path: Path, depth = 0): Condition {
  if (depth > MAX_DEPTH) throw new Problem(`${at(path)}: conditions may be nested ${MAX_DEPTH} deep at most.`);
  const value = typeof raw === "string" ? unfold(raw) : raw;
  if (typeof value === "string") return parseReference(value, at(path));
  const [[key, inner] = [""], ...more] = Object.entries(value ?? {});
  const kind = key.toLowerCase();
  if (more.length > 0 || !["all", "any", "not"].includes(kind))
    throw new Problem(`${at(path)}: a condition is name, name(argument), or one of all: […], any: […] and not: ….`);
  const parts = [inner].flat().map((each, index) => parseCondition(each, at, [...path, key, index], depth + 1));
  if (kind !== "not") return kind === "all" ? { all: parts } : { any: parts };
  if (parts.length === 1 && parts[0]) return { not: parts[0] };
  throw new Problem(`${at(path)}: "not" takes one condition. Put several inside all or any.`);
}

export const partsOf = (condition: Exclude<Condition, Reference>): Condition[] =>
  "not" in condition ? [condition.not] : "all" in condition ? condition.all : condition.any;

export const leaves = (condition: Condition): Reference[] =>
  "name" in condition ? [condition] : partsOf(condition).flatMap(leaves);

export function mapLeaves(condition: Condition, change: (leaf: Reference) => Condition): Condition {
  if ("name" in condition) return change(condition);
  if ("not" in condition) return { not: mapLeaves(condition.not, change) };
  const parts = partsOf(condition).map((part) => mapLeaves(part, change));
  return "all" in condition ? { all: parts } : { any: parts };
}

export function holds(condition: Condition, test: (leaf: Reference) => boolean): boolean {
  if ("name" in condition) return test(condition);
  if ("not" in condition) return !holds(condition.not, test);
  return partsOf(condition)["all" in condition ? "every" : "some"]((part) => holds(part, test));
}

/** The leaves that keep a condition from being `wanted`. A leaf that would have to be false gets "not". */
export function unmet(condition: Condition, test: (leaf: Reference) => boolean, wanted = true): string[] {
  if (holds(condition, test) === wanted) return [];
  if ("name" in condition) return [wanted ? show(condition) : `not ${show(condition)}`];
  return partsOf(condition).flatMap((part) => unmet(part, test, "not" in condition ? !wanted : wanted));
}

export function show(condition: Condition): string {
  if ("name" in condition) return condition.arg === undefined ? condition.name : `${condition.name}(${condition.arg})`;
  const parts = partsOf(condition).map((part) => ("name" in part || "not" in part ? show(part) : `(${show(part)})`));
  if ("not" in condition) return `not ${parts[0]}`;
  return "all" in condition ? parts.join(" and ") || "true" : parts.join(" or ") || "false";
}
