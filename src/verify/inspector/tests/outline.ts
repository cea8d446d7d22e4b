// A test file as a tree of statements. Two files that differ only in formatting give the same tree.
import { without } from "../../../base/lists.ts";
import { collectEvery } from "../../../languages/garbage.ts";
import type { Import, Language } from "../../../languages/language.ts";
import {
  ancestors,
  argumentsOf,
  callee,
  field,
  find,
  NONE,
  parts,
  type Syntax,
  spelled,
  statementsIn,
} from "../../../languages/syntax.ts";
import { tablesIn } from "../../../languages/tables.ts";
import { nameMutated, namesRead, namesWritten, variablesIn } from "../../../languages/variables.ts";
import { isTestSide } from "../paths.ts";
import { lineStarts } from "../quote.ts";
import { isRow, NO_NAMES, outside, Statement, type TestFile } from "./statements.ts";

function quits(node: Syntax, { tests }: Language): boolean {
  if (!tests.quits.test(callee(node))) return false;
  const [given] = argumentsOf(node);
  // `exit(1)` and `done(error)` fail the test, and `query.skip(5)` skips no test.
  if (/(exit|done)$/i.test(callee(node))) return !given || given.text === "0" || given.type === "string";
  return given?.kind !== "number";
}

function exitOf(node: Syntax, language: Language): Statement["exit"] {
  if (/^(break|continue|goto)_/.test(node.type)) return "break";
  if (node.type.startsWith("return_")) return "return";
  if (!/^(raise|throw)_statement$/.test(node.type)) return quits(node, language) ? "quit" : undefined;
  return find(node, (each) => quits(each, language)).length > 0 ? "quit" : "throw";
}

function addReads(statement: Statement, names: string[]): void {
  if (names.length > 0 && statement.reads === NO_NAMES) statement.reads = new Set();
  for (const name of names) statement.reads.add(name);
}

/** Records what one node of a statement reads, writes and does. */
function record(node: Syntax, statement: Statement): void {
  const { language, path } = statement.file;
  addReads(statement, namesRead(node));
  if (node.children.length === 0) return;
  const written = namesWritten(node);
  const replaced = language.tests.mocks?.(node, path) ?? [];
  const list = statement.kind === "loop" || statement.kind === "if" ? "locals" : "writes";
  if (written.length > 0) statement[list] = [...statement[list], ...written];
  if (replaced.length > 0) statement.writes = [...statement.writes, ...replaced];
  statement.assigns ||= node.kind === "assignment" || replaced.length > 0;
  statement.mutates ??= nameMutated(node);
  statement.isFunction ||= node.kind === "function";
  if (!statement.role) statement.exit ??= exitOf(node, language);
}

/** Makes the nodes children of `parent`, and so leaves them out of its text. */
function addChildren(nodes: Syntax[], parent: Statement, slot: string): "" {
  const children = nodes.flatMap((node, index) => {
    collectEvery(index);
    return statementsOf(node, slot, parent);
  });
  for (const child of children) child.block = nodes[0]?.at ?? 0;
  parent.children = parent.children.concat(children);
  return "";
}

/** Parameters may be added and removed freely, but a default value is a row. */
function addParameters(node: Syntax, statement: Statement): "" {
  const names = variablesIn(node);
  if (names.length > 0) statement.locals = [...statement.locals, ...names];
  const defaults = parts(node).filter((each) => field(each, "value"));
  // pytest gives a test the fixtures that its parameters name.
  if (node.parent?.type === "function_definition") addReads(statement, without(names, defaults.flatMap(variablesIn)));
  return addChildren(defaults, statement, "row");
}

/** A block, a case, or a branch or body that has no braces. */
const isBody = ({ kind, field: place, parent }: Syntax): boolean =>
  kind === "block" ||
  (kind === "case" && parent?.type.endsWith("statement") === true) ||
  (place === "value" && parent?.type === "match_arm") ||
  (/^(consequence|alternative|body)$/.test(place ?? "") &&
    /_statement$|^(if|closure)_expression$|^arrow_f/.test(parent?.type ?? ""));

function isFailureMessage(node: Syntax, { assertions: { operands = [] } }: Language): boolean {
  const called =
    node.type === "keyword_argument" || node.parent?.field !== "arguments" ? "" : callee(node.parent.parent);
  return operands.some(([name, count]) => name.test(called) && parts(node.parent).indexOf(node) >= count);
}

const SYNONYMS = new Map(Object.entries({ ":=": "=", Errorf: "Error", Fatalf: "Fatal", "`": "" }));

/** The normal form of one node of a statement. */
function print(node: Syntax, statement: Statement, isWhole = false): string {
  const { language, tables } = statement.file;
  if (language.tests.isIrrelevant(node) || isFailureMessage(node, language) || node.field === "return_type") return "";
  const rows = tables.get(node);
  if (rows) return addChildren(rows, statement, "row");
  if (!isWhole && isBody(node)) return addChildren(statementsIn(node), statement, node.field ?? node.type);
  if (node.field === "parameters" || node.field === "parameter") return addParameters(node, statement);
  // An attribute counts as a test's row, or when it compiles a statement out. A test's marks cover the rest.
  const attribute = node.type === "attribute_item" && spelled(node);
  if (attribute)
    return isRow(statement) || (!statement.role && /^#cfg(?!test$|_attr)/.test(attribute)) ? attribute : "";
  if (node.named) record(node, statement);
  else if (node.type === "await" || node.type === "return") {
    statement.awaits++;
    return "";
  }
  if (node.type === "string")
    return node.field === "key" && node.parent?.parent?.type === "object" ? node.text : JSON.stringify(node.text);
  if (node.text) return SYNONYMS.get(node.text) ?? node.text;
  return bracketed(node, node.children.map((child) => print(child, statement)).filter(Boolean));
}

/** Keeps `[a]`, `{a}`, `(a,)` and `f(a)` apart. */
function bracketed({ type, field: place, parent }: Syntax, inner: string[]): string {
  const isCollection = /^(array|object$|list$|set$|dictionary$|subscript|index_)/.test(type);
  if (isCollection || (type === "tuple" && inner.length === 1)) return `${type}(${inner.join(" ")})`;
  const isArguments = place === "arguments" || (type === "token_tree" && parent?.type === type);
  return inner.length > 1 || isArguments ? `(${inner.join(" ")})` : inner.join("");
}

/** An import has text only if it can change what a test means. So a test's subject may move between modules. */
function importText({ name, symbol, from }: Import): string {
  if (symbol && symbol !== name && symbol !== "default") return `${symbol} as ${name}`;
  if (from === "assert" && !/strict/i.test(name)) return "assert , not strict";
  return /(^|\W|_)(mock|fake|stub)/i.test(from) && !/^(unittest\.)?mock$/.test(from) ? "a mock" : "";
}

/** One statement for the node, or one for each name that it imports, or none if it has no effect. */
function statementsOf(node: Syntax, slot: string, parent: Statement): Statement[] {
  const { file } = parent;
  const { tests } = file.language;
  const statement = new Statement(node, file, slot, parent);
  const imports = tests.imports?.(node, file.path) ?? [];
  if (imports.length > 0)
    return imports.map((imported) => ({ ...statement, imported, text: importText(imported), writes: [imported.name] }));
  const isInTest = [parent, ...outside(parent)].some(({ role }) => role?.kind === "test");
  statement.role = slot === "row" || isInTest ? undefined : tests.role(node);
  statement.marks = (statement.role && tests.marks?.(node)) || NONE;
  statement.hazard = tests.hazard?.(node);
  const outerMark = tests.outerMark?.(node);
  if (outerMark) parent.marks = [...parent.marks, outerMark];
  if (!statement.role && isCodeUnderTest(node, file)) return [];
  statement.text = print(node, statement, true);
  if (node.parent?.type === "arrow_function") statement.awaits++;
  return statement.text || statement.children.length > 0 || statement.exit ? [statement] : [];
}

/** In a source file with inline tests, everything outside those tests. */
function isCodeUnderTest(node: Syntax, { path, language: { tests } }: TestFile): boolean {
  const isTest = (each: Syntax): boolean => tests.inline?.isTest(each) || tests.role(each)?.kind === "test";
  return tests.inline !== undefined && !isTestSide(path) && ![node, ...ancestors(node)].some(isTest);
}

/** The statement that stands for the whole file. */
export function outline(root: Syntax, path: string, source: string, language: Language): Statement {
  const tables = tablesIn(root, language);
  const shared = { path, source, language, tables, lineStarts: lineStarts(source), neighbours: new Map() };
  const file = new Statement(root, shared, "");
  addChildren(statementsIn(root), file, "");
  // The tables would keep the whole syntax tree in memory.
  tables.clear();
  return file;
}
