import { grouped } from "../../../base/grouped.ts";
import { isTestSide } from "../paths.ts";
import { asserts, definitions, isOpen } from "./flow.ts";
import type { Import } from "./language.ts";
import { WHOLE } from "./names.ts";
import { around, type Unit, within } from "./outline.ts";
import { appliesHere, holdsHere } from "./platform.ts";
import { reach } from "./reach.ts";

/** How a statement lost its force. `was` is in the old code; `now` is the nearest thing to it in the new. */
export interface Loss {
  how: "removed" | "changed" | "guarded" | "cut" | "unawaited" | "replaced" | "skipped";
  was: Unit;
  now?: Unit;
  /** The name that was replaced, or the mark that skips. */
  detail?: string;
}

function first<T, R>(items: Iterable<T>, of: (item: T) => R | undefined): R | undefined {
  for (const item of items) {
    const result = of(item);
    if (result) return result;
  }
  return undefined;
}

/** Whether it is in the branch of a platform check that this machine takes. */
export const isTakenHere = ({ parent, slot }: Unit): boolean =>
  parent?.node.type.startsWith("if_") === true && holdsHere(parent.text) === (slot === "consequence");

/** The conditions, loops, handlers and functions between a unit and `top`, each with the branch taken. */
function guards(unit: Unit, top?: Unit): string[] {
  const { parent } = unit;
  if (!parent || parent === top) return [];
  return [
    ...(isOpen(parent) || parent.role || isTakenHere(unit) ? [] : [`${parent.text} ${unit.slot}`]),
    ...guards(parent, top),
  ];
}

const added = (old: string[], now: string[]): string | undefined => now.find((each) => !old.includes(each));
export const marksOf = (unit: Unit): string[] =>
  [unit, ...around(unit)].flatMap(({ marks }) => marks).filter(appliesHere);
const importOf = (name: string, units: Unit[]): Import | undefined =>
  units.flatMap(({ imports }) => imports).findLast((each) => each.name === name);
const isCode = ({ imports }: Unit): boolean => imports.length === 0;

const written = ({ node, file }: Unit): string => file.source.slice(node.at, node.end).replace(/[\s"',]+/g, "");
const hasRows = ({ children }: Unit): boolean => children[0]?.slot === "row";
/** A list turns into a table, with no change of its own, once a new test loops over it. */
const becameTable = (was: Unit, now: Unit): boolean =>
  hasRows(now) && was.node.type === now.node.type && written(was) === written(now);

function isFromOutside(name: string, unit: Unit): boolean {
  if (name.startsWith("self.assert")) return definitions(name, unit).length === 0;
  // What an `if` or a loop declares is its own. A function's parameter may be a fixture, unless it is `self`.
  if (unit.locals.includes(name) && (name === "self" || !unit.isFunction)) return false;
  const found = definitions(name.replace(/(?<=.)\..*/, ""), unit);
  // In Go an unknown owner is a receiver, or a variable of another file.
  if (unit.file.path.endsWith(".go") && /.\./.test(name) && found.length === 0) return false;
  return !name.startsWith(WHOLE) && found !== "parameter" && !found.some(isCode);
}

/** How many candidates for a twin are tried, which keeps the time linear. */
export const TRIES = 50;

/** Decides whether new code still does all that old code did. Anything may be added that takes nothing away. */
export class Comparison {
  readonly #known = new Map<Unit, Map<Unit, Loss | undefined>>();
  readonly #shared: Record<"old" | "now", Map<string, Unit[]>>;

  /** The changed files, before and after: a helper may have moved between them. */
  constructor(old: Unit[], now: Unit[]) {
    const shared = (files: Unit[]): Map<string, Unit[]> =>
      grouped(
        files.flatMap(({ children }) => children).filter((unit) => isCode(unit) && !unit.role),
        ({ writes }) => writes[0] ?? "",
      );
    this.#shared = { old: shared(old), now: shared(now) };
  }

  /** Of a test, or an assertion outside any: whether it still runs, on the same cases, and does the same. */
  test(was: Unit, now: Unit): Loss | undefined {
    const mark = added(marksOf(was), marksOf(now));
    if (mark) return { how: "skipped", was, now, detail: mark };
    if (added(guards(was), guards(now))) return { how: "guarded", was, now };
    if (now.exits > was.exits) return { how: "cut", was, now };
    const rows = (unit: Unit): Unit[] =>
      around(unit).flatMap((each) =>
        each.parent && hasRows(each) ? each.children.filter(({ slot }) => slot === "row") : [],
      );
    const outer = around(now);
    return (
      this.#all(rows(was), rows(now), now, (row, other) => this.definition(row, other)) ??
      first(around(was), (suite) =>
        first(outer, (other) => (other.text === suite.text ? this.#names(suite, other) : undefined)),
      ) ??
      this.definition(was, now)
    );
  }

  /** A name that the old test took from outside, and that now stands for a mock or for the tests' own code. */
  standIn(was: Unit, now: Unit): Loss | undefined {
    const readers = (top: Unit): Map<string, Unit> =>
      new Map(
        [...reach(top), ...around(top), top, ...within(top)].flatMap((unit) =>
          [...unit.reads].map((name) => [name, unit]),
        ),
      );
    const current = readers(now);
    return first(readers(was), ([name, unit]) => {
      const twin = current.get(name);
      const loss = twin && isFromOutside(name, unit) ? this.#name(name, unit, twin) : undefined;
      return loss?.how === "replaced" ? loss : undefined;
    });
  }

  definition(was: Unit, now: Unit): Loss | undefined {
    if (was.role) return this.#names(was, now) ?? this.#body(was, now);
    const known = this.#known.get(was) ?? new Map<Unit, Loss | undefined>();
    if (known.has(now)) return known.get(now);
    // Helpers may call each other in a circle.
    this.#known.set(was, known.set(now, undefined));
    const loss =
      was.text === now.text || becameTable(was, now)
        ? (this.#names(was, now) ?? this.#body(was, now))
        : { how: "changed" as const, was, now };
    known.set(now, loss);
    return loss;
  }

  #body(top: Unit, newTop: Unit): Loss | undefined {
    const facts = (unit: Unit): Unit[] => within(unit).filter((each) => each.text !== "");
    return this.#all(facts(top), facts(newTop), newTop, (was, now) => {
      if (added(guards(was, top), guards(now, newTop))) return { how: "guarded", was, now };
      if (now.exits - newTop.exits > was.exits - top.exits) return { how: "cut", was, now };
      return now.waits < was.waits ? { how: "unawaited", was, now } : this.#names(was, now);
    });
  }

  /** Finds each old unit a twin of its own among the new. A lost assertion is the loss most worth telling. */
  #all(old: Unit[], units: Unit[], place: Unit, judge: (was: Unit, now: Unit) => Loss | undefined): Loss | undefined {
    const free = grouped(units, ({ text }) => text);
    const tables = units.filter(hasRows).slice(0, TRIES);
    const losses = old.flatMap((was): Loss[] => {
      const twins = free.get(was.text) ?? tables.filter((now) => becameTable(was, now));
      const index = twins.slice(0, TRIES).findIndex((now) => !judge(was, now));
      if (index >= 0) return twins.splice(index, 1) && [];
      return [(twins[0] && judge(was, twins[0])) ?? { how: "changed", was, now: place }];
    });
    return losses.find(({ how, was }) => how === "changed" && asserts(was)) ?? losses[0];
  }

  #names(was: Unit, now: Unit): Loss | undefined {
    const matters = (name: string): boolean => now.reads.has(name) && (!name.startsWith(WHOLE) || asserts(was));
    return first(was.reads, (name) => (matters(name) ? this.#name(name, was, now) : undefined));
  }

  /** Whether a name still stands for the same thing. */
  #name(name: string, was: Unit, now: Unit): Loss | undefined {
    const before = definitions(name, was);
    const after = definitions(name, now);
    const replaced = (by: Unit = now): Loss => ({ how: "replaced", was, now: by, detail: name });
    if (after === "parameter") return before === "parameter" ? undefined : replaced();
    if (before === "parameter") return after[0] && replaced(after[0]);
    const from = importOf(name, before);
    const to = importOf(name, after);
    if (to && (this.#swapped(from, to, before) || mocks(to, now) > mocks(from, was))) return replaced(after[0]);
    const old = before.filter(isCode);
    const current = after.filter(isCode);
    if (old.length === 0)
      return current[0] &&
        !this.#among("old", name).some((each) => current.every((unit) => !this.definition(each, unit)))
        ? replaced(current[0])
        : undefined;
    // A scenario put into a test may set a field again. Only an assertion that reads the field can be fooled by that.
    if (/\w\./.test(name) && !asserts(was) && old.every(({ parent }) => parent && !isOpen(parent))) return undefined;
    if (current.length === 0)
      return (
        this.#moved(old, name) ??
        (to && this.#among("now", name).length === 0 && !isTestSide(to.from) ? replaced(after[0]) : undefined)
      );
    const extra =
      current.length > old.length ? current.find((unit) => old.every(({ text }) => text !== unit.text)) : undefined;
    return extra ? replaced(extra) : first(old, (each) => this.#best(each, current));
  }

  #among(side: "old" | "now", name: string): Unit[] {
    return this.#shared[side].get(name) ?? [];
  }

  #best(was: Unit, candidates: Unit[]): Loss | undefined {
    const losses = candidates.map((now) => this.definition(was, now));
    return losses.includes(undefined) ? undefined : losses[0];
  }

  #moved(old: Unit[], name: string): Loss | undefined {
    return first(old, (each) => this.#best(each, this.#among("now", name)));
  }

  /** An import may follow its module, but not turn to another symbol, a laxer library or a stand-in among the tests. */
  #swapped(from: Import | undefined, to: Import, before: Unit[]): boolean {
    const meant = from?.symbol || to.name;
    if (to.symbol && meant !== to.symbol && to.symbol !== "default") return true;
    if (from?.from === to.from || before.some(isCode)) return false;
    if (from && /^(assert|chai|expect)\b|testify/.test(from.from)) return !to.from.startsWith(from.from);
    const symbol = to.symbol || to.name;
    const standIn = this.#among("now", symbol).some(
      ({ file }) => isTestSide(file.path) && file.path.includes(to.from.split(/[./]/).at(-1) ?? ""),
    );
    if (standIn && this.#among("old", symbol).length === 0) return true;
    return from !== undefined && /(^|\W|_)(mock|fake|stub)/i.test(to.from) && !/mock|fake|stub/i.test(from.from);
  }
}

const mocks = (imported: Import | undefined, at: Unit): number =>
  imported ? definitions(`from ${imported.from}`, at).length : 0;
