// Which statements give a name its value, and which exits come before a statement.

import { countUpTo } from "../../../base/lists.ts";
import { holdsHere } from "../../../languages/platform.ts";
import { inside, isRow, outside, Statement } from "./statements.ts";

/** A file or a suite. All of its statements have run by the time that its tests do. */
export const isSuite = ({ parent, role }: Statement): boolean => !parent || role?.kind === "suite";

/** For a statement in a branch that depends on the platform: whether this machine takes that branch. */
export function runsHere({ parent, slot }: Statement): boolean | undefined {
  const holds = parent?.kind === "if" ? holdsHere(parent.text) : undefined;
  return holds === undefined ? undefined : holds === (slot === "consequence");
}

export const skips = ({ exit, text }: Statement): boolean => exit === "quit" && !/\b(done|end)\b/.test(text);

function addWriter(scope: Statement, name: string, writer: Statement): void {
  scope.writers ??= new Map();
  if (!scope.writers.get(name)?.push(writer)) scope.writers.set(name, [writer]);
}

/** A parameter, or a decorator's mock, gets a statement of its own at the start of its scope. */
function addImplicit(scope: Statement, name: string, slot: "parameter" | "mock"): void {
  addWriter(scope, name, { ...new Statement(scope, scope.file, slot, scope), at: scope.at - 1, text: name });
}

/** What a function assigns stays inside it. A hook is the exception, since it runs for the tests around it. */
const keepsAssignments = (scope: Statement): boolean =>
  isSuite(scope) ||
  scope.role?.kind === "test" ||
  (scope.isFunction && scope.role?.kind !== "hook" && outside(scope).slice(0, 1).some(isSuite));

/** Enters a writer in each scope that can see the value, from the inside out. */
function publish(writer: Statement, name: string): void {
  const isMember = /^(class|decorated)_definition$/.test(writer.parent?.type ?? "") && !writer.parent?.isFunction;
  for (const scope of outside(writer)) {
    addWriter(scope, name, writer);
    if (isMember && !name.includes(".")) addWriter(scope, `self.${name}`, writer);
    const isDeclared = scope.writers?.get(name)?.some(({ assigns, mutates }) => !assigns && mutates !== name);
    // In Python, an assignment in a function declares a local variable.
    const isLocal = writer.type === "assignment" && scope.isFunction && !name.includes(".");
    if (isDeclared || isLocal || keepsAssignments(scope)) return;
  }
}

function isExit({ exit, text, slot }: Statement, scope: Statement, previous: Statement | undefined): boolean {
  // A throw fails the test, except in a block or a function that is expected to throw.
  if (exit === "throw") return scope.type === "with_statement" || (scope.isFunction && !scope.role);
  // An exit that reports a failure first is part of an assertion.
  const failsFirst =
    /\berr(or)?\b/i.test(text) || (previous?.slot === slot && /^\(\(?t \. (Error|Fatal)/.test(previous.text));
  return exit !== undefined && !failsFirst;
}

/** Fills in `writers` and `exitsBefore` below `scope`. Returns the exits that lead out of `scope`. */
export function analyse(scope: Statement): Statement[] {
  for (const name of scope.locals) addImplicit(scope, name, "parameter");
  for (const name of scope.role ? scope.writes : []) if (name !== scope.role?.name) addImplicit(scope, name, "mock");
  const exits: Statement[] = [];
  let inEarlierCallbacks = 0;
  scope.children.forEach((statement, index) => {
    const previous = scope.children[index - 1];
    if (scope.isFunction && statement.block !== previous?.block) inEarlierCallbacks = exits.length;
    if (runsHere(statement) === false) for (const each of [statement, ...inside(statement)]) each.exit = undefined;
    statement.exitsBefore = scope.exitsBefore + exits.length - inEarlierCallbacks;
    if (!statement.role) for (const name of statement.writes) publish(statement, name);
    if (statement.mutates) publish(statement, statement.mutates);
    const inner = analyse(statement);
    const escaping = inner.filter((each) => escapes(each, statement));
    for (const each of isExit(statement, scope, previous) ? [statement, ...escaping] : escaping) {
      // To quit in a suite or in its hook skips all of the suite's tests.
      if (each.exit === "quit" && isSuite(scope)) scope.marks = [...scope.marks, each.text];
      else exits.push(each);
    }
  });
  return exits;
}

/** Whether an exit inside `holder` leads out of it. */
function escapes(inner: Statement, { role, isFunction, kind, type }: Statement): boolean {
  if (role || isFunction) return role?.kind === "hook" && skips(inner);
  return inner.exit === "break" ? kind !== "loop" && !type.startsWith("switch_") : inner.exit !== "throw";
}

function writersInFile(name: string, reader: Statement): Statement[] {
  for (let scope = reader.isFunction ? reader.parent : reader; scope; scope = scope.parent) {
    const writers = scope.writers?.get(name);
    if (!writers) continue;
    const others = isSuite(scope) && scope !== reader ? writers.filter((writer) => writer !== reader) : [];
    if (others.length > 0) return others;
    const last = writers[countUpTo(writers, reader.at - 1, ({ at }) => at) - 1];
    const writer = last ?? writers.find((each) => each !== reader && each.isFunction && !each.assigns);
    if (writer) return [writer];
  }
  return [];
}

/** The statements that give `name` its value at `reader`. Imports are followed into the other changed test files. */
export function definitionsOf(name: string, reader: Statement): Statement[] {
  const { path, neighbours, language } = reader.file;
  const elsewhere = (wanted: string, isVisible: (owner: string) => boolean | undefined): Statement[] =>
    neighbours.get(wanted)?.filter(({ file }) => file.path !== path && isVisible(file.path)) ?? [];
  const own = writersInFile(name, reader);
  if (own.length === 0) return elsewhere(name, (owner) => language.files.sharesNames?.(owner, path));
  return own.flatMap((writer) => {
    if (!writer.imported) return writer;
    const { from, symbol } = writer.imported;
    const isModule = (owner: string): boolean =>
      `/${owner.replace(/(\/index|\/__init__)?\.\w+$/, "")}`.endsWith(`/${from.split(/[./]/).at(-1)}`);
    return [writer, ...writersInFile(`from ${from}`, reader), ...elsewhere(symbol || name, isModule)];
  });
}

/** The definitions of all the names that a statement reads. */
export const definitionsFor = (reader: Statement): Statement[] =>
  [...reader.reads].flatMap((name) => definitionsOf(name, reader));

/** At most this many shared statements are followed from each test, which keeps the time linear. */
const MOST_SHARED = 1000;

/** All that a test runs: its own statements, the loops around it, and the helpers, constants and tables that it uses. */
export function codeOf(test: Statement): Statement[] {
  const outer = outside(test).slice(0, -1);
  const tables = outer.filter(({ children: [first] }) => first && isRow(first));
  const rows = tables.flatMap(({ children }) => children.slice(0, MOST_SHARED).filter(isRow));
  const found = new Set([test, ...inside(test), ...outer.filter(({ role }) => !role), ...rows]);
  const limit = found.size + MOST_SHARED;
  const add = (statement: Statement): void => {
    if (found.size >= limit || found.has(statement) || statement.role) return;
    found.add(statement);
    for (const child of statement.children.slice(0, MOST_SHARED)) add(child);
  };
  // Iterating a set also visits the items that are added on the way.
  for (const statement of found) if (found.size < limit) definitionsFor(statement).forEach(add);
  return [...found].filter(({ role, text }) => !role && text !== "");
}
