import { collectEvery } from "../garbage.ts";
import { lineAt, lineStarts } from "../quote.ts";
import { FUNCTIONS, isBlock, statements } from "./blocks.ts";
import { type Exit, exitOf, quittersIn } from "./exits.ts";
import type { Import, Language, Role } from "./language.ts";
import { mocked } from "./mocks.ts";
import { isAssignment, isTarget, mutated, namesIn, read, written } from "./names.ts";
import { field, NONE, oneOf, parse, parts, type Syntax, spelled } from "./syntax.ts";
import { tablesIn } from "./tables.ts";

/** A statement or a table's row. What it holds in blocks and tables is in `children`, and not in its `text`. */
export interface Unit {
  file: Source;
  node: Syntax;
  parent?: Unit;
  children: Unit[];
  /** Where its parent holds it: "row", "consequence", "alternative"… */
  slot: string;
  /** Tells apart the blocks of one parent. */
  block: number;
  text: string;
  role?: Role;
  marks: string[];
  imports: Import[];
  reads: Set<string>;
  /** The names that it gives values for the code after it, and whether it makes them or only assigns. */
  writes: string[];
  assigns: boolean;
  /** Its parameters and loop variables. */
  locals: string[];
  /** The units within it that give each name a value. */
  writers?: Map<string, Unit[]>;
  isFunction: boolean;
  /** How often it awaits or returns: to drop either can leave an assertion unheard. */
  waits: number;
  /** How many ways out come before it. */
  exits: number;
  exit?: Exit;
  /** What it does that can silence other tests. */
  hazard?: string;
  /** Whether it compares a thing with itself. */
  circular?: boolean;
}

interface Source {
  path: string;
  source: string;
  language: Language;
  tables: Map<Syntax, Syntax[]>;
  quitters: Set<string>;
  /** The offset at which each line starts. */
  lines: number[];
}

/** Nodes whose brackets carry meaning, so that `[a]`, `{a}` and `f(a)` stay apart. */
const BRACKETED = oneOf(
  "array object list set dictionary array_expression subscript subscript_expression index_expression",
);
const SAME: Record<string, string> = { ":=": "=", Errorf: "Error", Fatalf: "Fatal", "`": "" };

/** Notes what one node of a statement reads, writes and does. */
function note(node: Syntax, unit: Unit): void {
  for (const name of read(node)) if (!isTarget(node)) unit.reads.add(name);
  if (node.children.length === 0) return;
  const names = written(node);
  const mocks = [...mocked(node, unit.file.path), ...mutated(node)];
  (/^(for|if)_/.test(unit.node.type) ? unit.locals : unit.writes).push(...names);
  unit.writes.push(...mocks);
  unit.assigns ||= isAssignment(node) || mocks.length > 0;
  unit.isFunction ||= FUNCTIONS.has(node.type);
  if (!unit.role) unit.exit ??= exitOf(node, unit.file.language, unit.file.quitters);
}

function hold(nodes: Syntax[], unit: Unit, slot: string): string {
  for (const [index, node] of nodes.entries()) {
    collectEvery(index);
    const child = unitOf(node, unit.file, slot, unit);
    child.block = nodes[0]?.at ?? 0;
    if (child.text || child.children.length > 0 || child.imports.length > 0 || child.exit) unit.children.push(child);
    if (node.parent?.type === "arrow_function") child.waits++;
  }
  return "";
}

/** Parameters may be added and removed, but a default is a value like any other. */
function parameters(node: Syntax, unit: Unit): string {
  const names = namesIn(node);
  unit.locals.push(...names);
  // pytest hands a test the fixtures that its parameters name.
  if (node.parent?.type === "function_definition") for (const name of names) unit.reads.add(name);
  return hold(
    parts(node).filter((each) => field(each, "value")),
    unit,
    "row",
  );
}

/** Rust's attributes count as a test's rows, or when they compile a statement out. A test's marks hold the rest. */
const attribute = (node: Syntax, unit: Unit): string =>
  unit.slot === "row" || (!unit.role && /^#cfg(?!test$|_attr)/.test(spelled(node))) ? spelled(node) : "";

function print(node: Syntax, unit: Unit): string {
  if (unit.file.language.idle(node)) return "";
  const rows = unit.file.tables.get(node);
  if (rows) return hold(rows, unit, "row");
  if (node !== unit.node && isBlock(node)) return hold(statements(node), unit, node.field ?? node.type);
  if (node.field === "parameters" || node.field === "parameter") return parameters(node, unit);
  if (node.field === "return_type") return "";
  if (node.type === "attribute_item") return attribute(node, unit);
  if (node.named) note(node, unit);
  if (!node.named && (node.type === "await" || node.type === "return")) {
    unit.waits++;
    return "";
  }
  if (node.type === "string")
    return node.field === "key" && node.parent?.parent?.type === "object" ? node.text : JSON.stringify(node.text);
  if (node.text) return Object.hasOwn(SAME, node.text) ? (SAME[node.text] ?? "") : node.text;
  const inner = node.children.map((child) => print(child, unit)).filter(Boolean);
  if (BRACKETED.has(node.type) || (node.type === "tuple" && inner.length === 1))
    return `${node.type}(${inner.join(" ")})`;
  const isList = node.field === "arguments" || (node.type === "token_tree" && node.parent?.type === node.type);
  return inner.length > 1 || isList ? `(${inner.join(" ")})` : inner.join("");
}

const insideTest = (unit: Unit | undefined): boolean =>
  unit !== undefined && (unit.role?.kind === "test" || insideTest(unit.parent));

function blank(node: Syntax, file: Source, slot: string, parent?: Unit): Unit {
  const lists = { children: [], marks: [], imports: [], writes: [], locals: [] };
  return {
    file,
    node,
    parent,
    slot,
    block: 0,
    text: "",
    ...lists,
    reads: new Set(),
    writers: undefined,
    role: undefined,
    exit: undefined,
    hazard: undefined,
    circular: false,
    assigns: false,
    isFunction: false,
    waits: 0,
    exits: 0,
  };
}

const NO_NAMES: Set<string> = new Set();

/** Most lists of most units are empty, and a large file has very many units. */
function compacted(unit: Unit): Unit {
  for (const list of ["children", "marks", "imports", "writes", "locals"] as const)
    Object.assign(unit, { [list]: unit[list].length > 0 ? unit[list].slice() : NONE });
  if (unit.reads.size === 0) unit.reads = NO_NAMES;
  return unit;
}

function unitOf(node: Syntax, file: Source, slot: string, parent: Unit): Unit {
  const unit = blank(node, file, slot, parent);
  unit.imports = file.language.imports(node, file.path);
  if (unit.imports.length > 0) return Object.assign(unit, { writes: unit.imports.map(({ name }) => name) });
  unit.role = slot === "row" || insideTest(parent) ? undefined : file.language.role(node);
  if (unit.role) unit.marks.push(...file.language.marks(node));
  const outer = file.language.outerMark(node);
  if (outer) parent.marks.push(outer);
  unit.text = print(node, unit);
  return compacted(unit);
}

/** A file as a tree of statements, which is the same for two files that differ only in their format. */
export async function outline(path: string, source: string, language: Language): Promise<Unit> {
  const root = await parse(language.grammar(path), source);
  const tables = tablesIn(root, language);
  const quitters = quittersIn(root, language);
  const unit = blank(root, { path, source, language, tables, quitters, lines: lineStarts(source) }, "");
  hold(statements(root), unit, "");
  return unit;
}

export const lineOf = ({ file, node }: Unit): number => lineAt(file.lines, node.at);

/** The units within one, in order. Tests and suites are left out unless `all`, since each is judged by itself. */
export function within(unit: Unit, all = false, found: Unit[] = []): Unit[] {
  for (const child of unit.children) {
    if (child.role && !all) continue;
    found.push(child);
    within(child, all, found);
  }
  return found;
}

export const around = (unit: Unit): Unit[] => (unit.parent ? [unit.parent, ...around(unit.parent)] : []);
