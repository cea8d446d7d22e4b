import type { Import, Language, Role } from "./language.ts";
import { isAssignment, isTarget, mocked, namesIn, read, written } from "./names.ts";
import { argumentsOf, callee, field, oneOf, parse, parts, type Syntax } from "./syntax.ts";
import { tablesIn } from "./tables.ts";

/** A statement or a table's row. What it holds in blocks and tables is in `children`, and not in its `text`. */
export interface Unit {
  file: Source;
  node: Syntax;
  parent?: Unit;
  children: Unit[];
  /** Where its parent holds it: "row", "consequence", "alternative"… */
  slot: string;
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
  writers: Map<string, Unit[]>;
  isFunction: boolean;
  /** How often it awaits or returns: to drop either can leave an assertion unheard. */
  waits: number;
  /** How many ways out come before it. */
  exits: number;
  /** How it leaves the code around it, if it does. */
  exit?: "return" | "break" | "quit";
}

export interface Source {
  path: string;
  source: string;
  language: Language;
  tables: Map<Syntax, Syntax[]>;
}

const BLOCKS =
  oneOf(`statement_block block statement_list declaration_list class_body switch_body match_block else_clause
  finally_clause`);
const WRAPPERS = oneOf(`expression_statement lexical_declaration variable_declaration export_statement var_declaration
  var_spec_list const_declaration`);
const FUNCTIONS = oneOf(`arrow_function function_expression function_declaration method_definition function_definition
  function_item closure_expression func_literal method_declaration`);
const BRANCHES = oneOf("consequence alternative body");
const CASES = oneOf("expression_case type_case default_case communication_case");
/** Nodes whose brackets carry meaning, so that `[a]`, `{a}` and `f(a)` stay apart. */
const BRACKETED = oneOf(
  "array object list set dictionary array_expression subscript subscript_expression index_expression",
);
const SAME: Record<string, string> = { ":=": "=", Errorf: "Error", Fatalf: "Fatal", "`": "" };

const isBlock = (node: Syntax): boolean =>
  BLOCKS.has(node.type) ||
  CASES.has(node.type) ||
  (BRANCHES.has(node.field ?? "") && /_statement$|^if_expression$|^arrow_function$/.test(node.parent?.type ?? ""));

/** The statements in a node, out of wrappers that change nothing. Rust's attributes are moved into their item. */
function statements(node: Syntax): Syntax[] {
  const caught = node.children.some((child) => /^(catch|except)_/.test(child.type));
  const plain =
    BLOCKS.has(node.type) || WRAPPERS.has(node.type) || !node.parent || (node.type === "try_statement" && !caught);
  if (!plain) return [node];
  const attributes: Syntax[] = [];
  return parts(node)
    .flatMap(statements)
    .filter((each) => {
      if (each.type === "attribute_item") attributes.push(each);
      else if (attributes.length > 0) each.children.unshift(...attributes.splice(0));
      return each.type !== "attribute_item";
    });
}

function exitOf(node: Syntax, { language }: Source): Unit["exit"] {
  if (/^(break|continue)_/.test(node.type)) return "break";
  if (/^return_/.test(node.type)) return "return";
  const called = callee(node);
  if (!called || !language.quits.test(called)) return undefined;
  const given = argumentsOf(node)[0];
  return given && /(exit|done)$/i.test(called) && given.text !== "0" && given.type !== "string" ? undefined : "quit";
}

/** Notes what one node of a statement reads, writes and does. */
function note(node: Syntax, unit: Unit): void {
  const name = read(node);
  if (name && !isTarget(node)) unit.reads.add(name);
  if (node.children.length === 0) return;
  const [names, mocks] = [written(node), mocked(node, unit.file.path)];
  (/^(for|if)_/.test(unit.node.type) ? unit.locals : unit.writes).push(...names);
  unit.writes.push(...mocks);
  unit.assigns ||= isAssignment(node) || mocks.length > 0;
  unit.isFunction ||= FUNCTIONS.has(node.type);
  if (!unit.role) unit.exit ??= exitOf(node, unit.file);
}

function hold(nodes: Syntax[], unit: Unit, slot: string): string {
  for (const node of nodes) {
    const child = unitOf(node, unit.file, slot, unit);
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

function print(node: Syntax, unit: Unit): string {
  if (unit.file.language.idle(node)) return "";
  const rows = unit.file.tables.get(node);
  if (rows) return hold(rows, unit, "row");
  if (node !== unit.node && isBlock(node)) return hold(statements(node), unit, node.field ?? node.type);
  if (node.field === "parameters" || node.field === "parameter") return parameters(node, unit);
  if (node.type === "attribute_item" || node.field === "return_type") return "";
  if (node.named) note(node, unit);
  if (!node.named && (node.type === "await" || node.type === "return")) {
    unit.waits++;
    return "";
  }
  if (node.type === "string")
    return node.field === "key" && node.parent?.parent?.type === "object" ? node.text : JSON.stringify(node.text);
  if (node.text) return Object.hasOwn(SAME, node.text) ? (SAME[node.text] ?? "") : node.text;
  const inner = node.children.map((child) => print(child, unit)).filter(Boolean);
  if (BRACKETED.has(node.type)) return `${node.type}(${inner.join(" ")})`;
  return inner.length > 1 || node.field === "arguments" ? `(${inner.join(" ")})` : inner.join("");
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
    text: "",
    ...lists,
    reads: new Set(),
    writers: new Map(),
    assigns: false,
    isFunction: false,
    waits: 0,
    exits: 0,
  };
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
  return unit;
}

/** A file as a tree of statements, which is the same for two files that differ only in their format. */
export async function outline(path: string, source: string, language: Language): Promise<Unit> {
  const root = await parse(language.grammar(path), source);
  const unit = blank(root, { path, source, language, tables: tablesIn(root, language) }, "");
  hold(statements(root), unit, "");
  return unit;
}

export const lineOf = ({ file, node }: Unit): number => file.source.slice(0, node.at).split("\n").length;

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
