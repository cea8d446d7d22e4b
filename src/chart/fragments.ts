import { z } from "zod";
import { Problem, unknown } from "../base/problem.ts";
import { isRecord, type Locate, type Path, parseTyped } from "../base/schema.ts";

// A fragment is a group of sibling states that several places of a chart share. A state takes one in with
// `use: { fragment: { parameter: value } }`. In the fragment, `$parameter` is that value and `$state` the state's name.

type Data = Record<string, unknown>;

export const Fragments = z.record(z.string(), z.record(z.string(), z.unknown()));
type Fragments = z.output<typeof Fragments>;

/** States that are added to a chart when it is read. They go into `parent`, and `initial` then comes first there. */
export interface Insertion {
  parent: string;
  initial: string;
  states: Data;
}

const State = z.looseObject({
  use: z.record(z.string(), z.record(z.string(), z.string())).default({}),
  states: z.record(z.string(), z.unknown()).optional(),
});

/** Lists are joined and maps are merged, with the state's own entries first. */
function merged(own: unknown, added: unknown): unknown {
  if (own === undefined || added === undefined) return own ?? added;
  if (Array.isArray(added)) return [own, added].flat();
  if (!isRecord(own) || !isRecord(added)) return own;
  return Object.fromEntries(Object.keys({ ...own, ...added }).map((key) => [key, merged(own[key], added[key])]));
}

function filledIn(fragments: Fragments, name: string, values: Record<string, string>, where: string): Data {
  const fragment = fragments[name];
  if (!fragment) throw new Problem(`${where}: ${unknown("fragment", name, Object.keys(fragments))}`);
  const text = JSON.stringify(fragment).replace(/\$([a-z]+)/g, (_, parameter: string) => {
    const value = values[parameter];
    if (value === undefined) throw new Problem(`${where}: the fragment ${name} needs a value for "${parameter}".`);
    return JSON.stringify(value).slice(1, -1);
  });
  return JSON.parse(text);
}

/** A state's children, plus their fragments' states. A fragment's states get the tags of the child that uses it. */
export function childrenOf(children: Data, fragments: Fragments, path: Path, at: Locate): Data {
  const all: Data = {};
  for (const [state, raw] of Object.entries(children)) {
    const here: Locate = (inner) => at([...path, "states", state, ...inner]);
    const { use, ...own } = parseTyped(State, raw ?? {}, here);
    all[state] = own;
    for (const [name, values] of Object.entries(use)) {
      const siblings = filledIn(fragments, name, { ...values, state }, here(["use", name]));
      for (const [sibling, added] of Object.entries(siblings))
        all[sibling] = merged(all[sibling] ?? { tags: own.tags }, added);
    }
  }
  return all;
}
