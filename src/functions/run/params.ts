import { unknown } from "../../base/problem.ts";
import type { Memory } from "./stored.ts";

export interface Argument {
  key?: string;
  value: string;
}

/** Applies a marker's arguments to the defaults. `remarks` has a message for each argument that fits no param. */
export function bind(
  defaults: Record<string, string>,
  args: Argument[],
): { params: Record<string, string>; given: Record<string, string>; remarks: string[] } {
  const keys = Object.keys(defaults);
  const given: Record<string, string> = {};
  const remarks: string[] = [];
  for (const [index, { key, value }] of keys.length > 0 ? args.entries() : []) {
    const place = key === undefined ? keys[index] : keys.find((each) => each.toLowerCase() === key.toLowerCase());
    if (place === undefined)
      remarks.push(key ? unknown("param", key, keys) : `"${value}" is one argument too many for ${keys.join(", ")}.`);
    else if (key || value) given[place] = value;
  }
  return { params: { ...defaults, ...given }, given, remarks };
}

/** The arguments that a hand-over passes on: what the user gave, and `from`'s default where the target has none. */
export function inheritedArguments(
  defaults: Record<string, string>,
  from: Pick<Memory, "params" | "given">,
): Argument[] {
  const valueIn = (values: Record<string, string>, key: string): string | undefined =>
    Object.entries(values).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1];
  return Object.entries(defaults).flatMap(([key, own]) => {
    const value = valueIn(from.given, key) ?? (own ? undefined : valueIn(from.params, key));
    return value === undefined ? [] : { key, value };
  });
}

/** Fills in `{param}` in one pass, so a value is never read as a template. Unknown or empty params stay as typed. */
export const fill = (text: string, params: Record<string, string>): string =>
  text.replace(/\{([^{}\s]+)\}/g, (whole, key: string) => (Object.hasOwn(params, key) && params[key]) || whole);
