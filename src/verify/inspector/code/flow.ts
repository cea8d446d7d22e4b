import { around, type Unit } from "./outline.ts";

/** A file or a suite. All of its statements have run by the time that its tests do. */
export const isOpen = (unit: Unit): boolean => !unit.parent || unit.role?.kind === "suite";

const ASSERTION =
  /(^|[( ])((debug_|prop_)?assert\w*|expect|should|raises|warns|require \. [A-Z]\w+|t \. (Error|Fatal|Fail\w*)|t \. (is|not|true|false|truthy|falsy|like|regex|ok|same|match|snapshot|\w*([eE]qual|[tT]hrows)\w*))\b/;

export const asserts = ({ text }: Pick<Unit, "text">): boolean => ASSERTION.test(text);

/** What a function assigns stays within it, except in a hook, which runs for the tests around it. */
const contains = (unit: Unit): boolean =>
  isOpen(unit) ||
  unit.role?.kind === "test" ||
  (unit.isFunction && unit.role?.kind !== "hook" && around(unit).slice(0, 1).some(isOpen));

function enter(scope: Unit, name: string, writer: Unit): void {
  scope.writers ??= new Map();
  const writers = scope.writers.get(name);
  if (writers) writers.push(writer);
  else scope.writers.set(name, [writer]);
}

function publish(unit: Unit, name: string): void {
  // A decorator's mock holds within its test.
  if (unit.role) {
    if (name !== unit.role.name)
      enter(unit, name, { ...unit, role: undefined, text: `mock ${name}`, children: [], reads: new Set() });
    return;
  }
  const member = unit.parent?.node.type.match(/^(class|decorated)_definition$/) && !unit.parent.isFunction;
  for (const scope of around(unit)) {
    enter(scope, member && !name.includes(".") ? `self.${name}` : name, unit);
    if (member) enter(scope, name, unit);
    const local = scope.locals.includes(name) || scope.writers?.get(name)?.some((each) => !each.assigns);
    const python = unit.node.type === "assignment" && scope.isFunction && !name.includes(".");
    if (!unit.assigns || contains(scope) || local || python) return;
  }
}

/** A way out that reports a failure first is part of an assertion. */
const failsFirst = (unit: Unit, previous: Unit | undefined): boolean =>
  /\berr(or)?\b/i.test(unit.text) || (previous?.slot === unit.slot && /^\(\(?t \. (Error|Fatal)/.test(previous.text));

/** To throw fails a test, except in a block or a function that is expected to. */
const leaves = (unit: Unit, scope: Unit, previous: Unit | undefined): boolean =>
  unit.exit === "throw"
    ? scope.node.type === "with_statement" || (scope.isFunction && !scope.role)
    : unit.exit !== undefined && !failsFirst(unit, previous);

/** Works out who writes each name, and the ways out before each unit. Gives those that lead out of `scope`. */
export function trace(scope: Unit): Unit[] {
  const exits: Unit[] = [];
  let earlier = 0;
  scope.children.forEach((unit, index) => {
    // One callback's way out does not cut the next one short.
    if (scope.isFunction && unit.block !== scope.children[index - 1]?.block) earlier = exits.length;
    unit.exits = scope.exits + exits.length - earlier;
    for (const name of unit.writes) publish(unit, name);
    const inner = trace(unit);
    if (leaves(unit, scope, scope.children[index - 1])) exits.push(unit);
    if (unit.role?.kind === "hook") mark(scope, inner.filter(skips));
    if (unit.isFunction || unit.role) return;
    const loops = /^(for|while|loop|do|switch)_/.test(unit.node.type);
    exits.push(...inner.filter(({ exit }) => exit !== "throw" && (exit !== "break" || !loops)));
  });
  if (isOpen(scope))
    mark(
      scope,
      exits.filter(({ exit }) => exit === "quit"),
    );
  return exits;
}

function mark(scope: Unit, exits: Unit[]): void {
  if (exits.length > 0) scope.marks = [...scope.marks, ...exits.map(({ text }) => text)];
}

export const skips = ({ exit, text }: Unit): boolean => exit === "quit" && !/\b(done|end)\b/.test(text);

/** Of writers in their order, the last that comes before a unit. */
function lastBefore(writers: Unit[], unit: Unit): Unit | undefined {
  let low = 0;
  let high = writers.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((writers[middle]?.node.at ?? 0) < unit.node.at) low = middle + 1;
    else high = middle;
  }
  return writers[low - 1];
}

/** The statements that give `name` its value at `unit`; "parameter" if it is one, or a loop's variable. */
export function definitions(name: string, unit: Unit): Unit[] | "parameter" {
  for (let scope = unit.parent; scope; scope = scope.parent) {
    const writers = scope.writers?.get(name) ?? [];
    const others = isOpen(scope) ? writers.filter((writer) => writer !== unit) : [];
    if (others.length > 0) return others;
    const last = lastBefore(writers, unit) ?? writers.find((each) => each !== unit && each.isFunction && !each.assigns);
    if (last) return [last];
    if (scope.locals.includes(name)) return "parameter";
  }
  return [];
}
