import { collectEvery } from "../garbage.ts";
import type { Language } from "./language.ts";
import { argumentsOf, callee, field, find, leavesOf, oneOf, parts, type Syntax, spelled } from "./syntax.ts";

const LISTS = oneOf("array object list tuple set dictionary literal_value array_expression token_tree");
const NAMED_LIKE_A_TABLE = /(cases|rows|table|examples|scenarios|tests|vectors|^module)$/i;

const listsIn = (node: Syntax | undefined): Syntax[] =>
  find(node, (each) => LISTS.has(each.type) || each.type.endsWith("block")).filter((each) => LISTS.has(each.type));

/** The lines of a tagged template, each with its cells. */
function linesOf(template: Syntax): Syntax[] {
  const lines: Syntax[][] = [[]];
  for (const part of parts(template)) {
    if (part.text.includes("\n")) lines.push([]);
    else if (!part.text) lines.at(-1)?.push(part);
  }
  return lines.filter((cells) => cells.length > 0).map((children) => ({ ...template, type: "row", children }));
}

/** The name that a node gives to a value, by declaring it or as the function that returns it. */
function naming(node: Syntax): [name: string, value: Syntax | undefined] {
  if (node.type === "return_statement") {
    const block = node.parent?.type === "statement_list" ? node.parent.parent : node.parent;
    return [spelled(field(block?.parent, "name")), node];
  }
  const value = field(node, "value") ?? field(node, "right");
  return [
    value && !node.type.includes("binary")
      ? ((field(node, "name") ?? field(node, "pattern") ?? field(node, "left")?.children[0] ?? field(node, "left"))
          ?.text ?? "")
      : "",
    value,
  ];
}

/** The blocks around a node, from the nearest to the file. */
function scopesOf(node: Syntax | undefined): Syntax[] {
  const parent = node?.parent;
  if (!parent) return [];
  return [...(!parent.parent || parent.type.endsWith("block") ? [parent] : []), ...scopesOf(parent)];
}

const keyOf = ({ parent }: Syntax): string => {
  const holder = [parent, parent?.parent, parent?.parent?.parent, parent?.parent?.parent?.parent].find((each) =>
    /^(pair|keyed_element|keyword_argument|field_initializer)$/.test(each?.type ?? ""),
  );
  return spelled(parts(holder)[0]);
};

const holdsLists = (list: Syntax): boolean =>
  parts(list).length > 0 && parts(list).every((row) => listsIn(row).length > 0);

/** A list within a row is a table too if a loop names its key, or if it holds lists and a loop is over a part of a row. */
function addNested(tables: Map<Syntax, Syntax[]>, looped: Set<string>, overPart: boolean): void {
  const inner = (list: Syntax): Syntax[] => list.children.flatMap(listsIn);
  const visit = (list: Syntax): void => {
    const key = keyOf(list);
    if (looped.has(key) || (overPart && !key && holdsLists(list))) tables.set(list, rowsOf(list));
    else inner(list).forEach(visit);
  };
  // A map's iteration takes in the tables that are added on the way.
  for (const table of tables.keys())
    inner(table)
      .flatMap((row) => (keyOf(row) || row.parent?.type === "macro_invocation" ? [row] : inner(row)))
      .forEach(visit);
}

/** What a file's loops take their cases from, and the values to which it gives names. */
interface Survey {
  sources: Syntax[];
  values: [name: string, value: Syntax | undefined][];
}

function survey(root: Syntax, language: Language): Survey {
  const found: Survey = { sources: [], values: [] };
  let visited = 0;
  find(root, (node) => {
    if (node.type.endsWith("statement")) collectEvery(visited++);
    if (node.children.length === 0) return false;
    const source = language.iterated(node);
    const named = naming(node);
    if (source) found.sources.push(source);
    if (named[0]) found.values.push(named);
    return false;
  });
  return found;
}

const listsOf = (source: Syntax): Syntax[] =>
  source.type === "attribute_item" ? [] : source.type === "expression_list" ? [source] : listsIn(source);

/** The lists that a loop names, or that are named like a table. */
function namedTables(root: Syntax, { values }: Survey, indirect: Syntax[]): Syntax[] {
  const iterated = new Map<Syntax, Set<string>>();
  for (const name of indirect.flatMap((source) => find(source, ({ type }) => type === "identifier")))
    for (const scope of scopesOf(name)) iterated.set(scope, (iterated.get(scope) ?? new Set<string>()).add(name.text));
  const isIterated = (name: string, value: Syntax | undefined): boolean =>
    iterated.get((value?.type !== "return_statement" && scopesOf(value)[0]) || root)?.has(name) === true;
  return values
    .filter(([name, value]) => isIterated(name, value) || NAMED_LIKE_A_TABLE.test(name))
    .flatMap(([, value]) => listsIn(value))
    .filter((list) => list.type !== "token_tree" || spelled(field(list.parent, "macro")) === "vec");
}

/** The lists that tests take their cases from, with their rows. These may grow; any other list is one value. */
export function tablesIn(root: Syntax, language: Language): Map<Syntax, Syntax[]> {
  const found = survey(root, language);
  const indirect = found.sources.filter((source) => listsOf(source).length === 0);
  const tables = new Map(indirect.map((each) => [each, each.type === "template" ? linesOf(each) : [{ ...each }]]));
  for (const list of [...found.sources.flatMap(listsOf), ...namedTables(root, found, indirect)])
    tables.set(list, rowsOf(list));
  const named = new Set(found.values.map(([name]) => name));
  const looped = new Set(indirect.flatMap((source) => leavesOf(source).at(-1)?.text || []));
  addNested(
    tables,
    looped,
    indirect.some(({ type, text }) => type === "identifier" && !named.has(text)),
  );
  return tables;
}

/** A macro's tokens are not grouped into expressions, so there each token is a row. */
const rowsOf = (list: Syntax): Syntax[] => (list.type === "token_tree" ? list.children : parts(list).map(unlabelled));

/** `pytest.param(1, 2, id="a")` is the row `(1, 2)`. */
function unlabelled(row: Syntax): Syntax {
  if (callee(row) !== "pytest.param") return row;
  const values = argumentsOf(row).filter((each) => spelled(field(each, "name")) !== "id");
  return values.length > 1 ? { ...row, type: "tuple", children: values } : (values[0] ?? row);
}
