// A table is a list that tests take their cases from. A table may gain rows, while any other list is a single value.
import type { Language } from "./language.ts";
import { ancestors, field, find, findAll, nameOf, parts, type Syntax, spelled } from "./syntax.ts";

const NAMED_LIKE_A_TABLE = /(cases|rows|table|examples|scenarios|tests|vectors|^module)$/i;

const listsIn = (node: Syntax | undefined): Syntax[] =>
  find(node, ({ kind }) => kind === "list" || kind === "block").filter(({ kind }) => kind === "list");

/** A macro's tokens are not grouped into expressions, so each token is a row. */
const rowsOf = (list: Syntax): Syntax[] => (list.type === "token_tree" ? list.children : parts(list));

/** A tagged template has a row for each line. Any other source of cases, such as a variable, is its own one row. */
function rowsOfSource(source: Syntax): Syntax[] {
  if (source.type !== "template") return [{ ...source }];
  const lines: Syntax[][] = [[]];
  for (const part of parts(source)) {
    if (part.text.includes("\n")) lines.push([]);
    else if (!part.text) lines.at(-1)?.push(part);
  }
  return lines.filter((cells) => cells.length > 0).map((children) => ({ ...source, type: "row", children }));
}

const isScope = ({ kind, parent }: Syntax): boolean => kind === "block" || !parent;

/** The name that a node gives to a value, and the scope of that name. A returned value is named by its function. */
function naming(node: Syntax): [name: string, scope: Syntax | undefined] {
  const owner = node.type === "return_statement" ? ancestors(node).find(({ kind }) => kind === "function") : node;
  const name =
    field(owner, "name") ?? field(owner, "pattern") ?? field(owner, "left")?.children[0] ?? field(owner, "left");
  return [name?.text ?? "", owner && ancestors(owner).find(isScope)];
}

/** The lists that a loop names, or that are named like a table. */
function namedTables(root: Syntax, sources: Syntax[]): Syntax[] {
  const looped = new Map<Syntax | undefined, Set<string>>();
  for (const name of sources.flatMap((source) => find(source, ({ kind }) => kind === "name")))
    for (const scope of ancestors(name).filter(isScope))
      looped.set(scope, (looped.get(scope) ?? new Set<string>()).add(name.text));
  return findAll(
    root,
    ({ kind, type }) => kind === "declaration" || kind === "assignment" || type === "return_statement",
  )
    .filter((node) => {
      const [name, scope] = naming(node);
      return NAMED_LIKE_A_TABLE.test(name) || looped.get(scope)?.has(name);
    })
    .flatMap((node) => listsIn(field(node, "value") ?? field(node, "right") ?? parts(node)[0]))
    .filter((list) => list.type !== "token_tree" || spelled(field(list.parent, "macro")) === "vec");
}

/** The key under which a list stands in a row, as `rows` in `{ rows: [1, 2] }`. */
function keyOf(list: Syntax): string {
  const holder = ancestors(list).find(
    ({ kind, type }) => kind === "list" || /^(pair|keyed_element|keyword_argument|field_initializer)$/.test(type),
  );
  return holder?.kind === "list" ? "" : nameOf(holder) || spelled(parts(holder)[0]);
}

/** The tables of a file, each with its rows. */
export function tablesIn(root: Syntax, { tests }: Language): Map<Syntax, Syntax[]> {
  const sources = findAll(root, (node) => tests.cases(node) !== undefined).flatMap((node) => tests.cases(node) ?? []);
  const inPlace = (source: Syntax): Syntax[] =>
    source.type === "attribute_item" ? [] : source.type === "expression_list" ? [source] : listsIn(source);
  const indirect = sources.filter((source) => inPlace(source).length === 0);
  const lists = [...sources.flatMap(inPlace), ...namedTables(root, indirect)];
  // A list inside a row is a table too, if a loop names its key.
  const keys = new Set(indirect.flatMap((source) => spelled(source).match(/\w+$/) ?? []));
  const nested = lists.flatMap((table) => findAll(table, (node) => node.kind === "list" && keys.has(keyOf(node))));
  return new Map([
    ...indirect.map((source) => [source, rowsOfSource(source)] as const),
    ...[...lists, ...nested].map((list) => [list, rowsOf(list)] as const),
  ]);
}
