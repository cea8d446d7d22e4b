/** What a node is, in words that hold for every language. */
export type Kind =
  | "ignored" // left out of the tree: punctuation, keywords, comments and types
  | "transparent" // replaced by its first child, as brackets around an expression are
  | "wrapper" // only holds statements or declarations, as `export` does
  | "string"
  | "number"
  | "name"
  | "member"
  | "call"
  | "list"
  | "operation"
  | "declaration"
  | "assignment"
  | "block"
  | "if"
  | "case"
  | "loop"
  | "function"
  | "class";

/** A syntax tree without what formatters change: comments, separators, brackets, quotes and types. */
export interface Syntax {
  type: string;
  kind?: Kind;
  /** The node's place in its parent, as the grammar names it. */
  field?: string;
  /** Only a leaf has text. */
  text: string;
  named: boolean;
  children: Syntax[];
  parent?: Syntax;
  /** Offsets in the source. */
  at: number;
  end: number;
}

/** All empty lists share this one. A list for each leaf would be much of a tree's memory. */
export const NONE: never[] = Object.freeze([]) as never[];

export const field = (node: Syntax | undefined, name: string): Syntax | undefined =>
  node?.children.find((child) => child.field === name);

/** The children that are not keywords or operators. */
export const parts = (node: Syntax | undefined): Syntax[] => node?.children.filter((child) => child.named) ?? [];

/** The outermost matching nodes, `node` included. */
export function find(node: Syntax | undefined, matches: (node: Syntax) => boolean, found: Syntax[] = []): Syntax[] {
  if (node && matches(node)) found.push(node);
  else for (const child of node?.children ?? []) find(child, matches, found);
  return found;
}

/** All matching nodes, nested ones too. */
export function findAll(node: Syntax | undefined, matches: (node: Syntax) => boolean, found: Syntax[] = []): Syntax[] {
  if (node && matches(node)) found.push(node);
  for (const child of node?.children ?? []) findAll(child, matches, found);
  return found;
}

export const ancestors = (node: Syntax): Syntax[] => (node.parent ? [node.parent, ...ancestors(node.parent)] : []);

/** The node's text with no spaces, as in `assert.equal`. */
export const spelled = (node: Syntax | undefined): string =>
  node ? node.text || node.children.map(spelled).join("") : "";

/** The node's tokens with a space between them and strings in quotes, as in `sys . platform == "linux"`. */
export const spaced = (node: Syntax | undefined): string =>
  find(node, ({ type, text }) => text !== "" || type === "string")
    .map(({ type, text }) => (type === "string" ? JSON.stringify(text) : text))
    .join(" ");

export const nameOf = (node: Syntax | undefined): string => spelled(field(node, "name"));

const isPath = (node: Syntax | undefined): boolean =>
  node !== undefined && (node.children.length === 0 || (node.kind === "member" && isPath(node.children[0])));

/** `a.b.c` for a plain chain of names, and "" for any other expression. */
export const dotted = (node: Syntax | undefined): string => (isPath(node) ? spelled(node) : "");

export const callee = (node: Syntax | undefined): string => (node?.kind === "call" ? dotted(node.children[0]) : "");
export const argumentsOf = (call: Syntax | undefined): Syntax[] => parts(field(call, "arguments"));

/** A `finally` that returns swallows a failure, as a `catch` does. */
const catches = (clause: Syntax): boolean =>
  /^(catch|except)_/.test(clause.type) ||
  (clause.type === "finally_clause" && find(clause, ({ type }) => type === "return_statement").length > 0);

/** The statements of a file or block, taken out of wrappers that do not change what they do. */
export function statementsIn(node: Syntax): Syntax[] {
  const isBareTry = node.type === "try_statement" && !node.children.some(catches);
  const isWrapper = node.kind === "block" || node.kind === "wrapper" || !node.parent || isBareTry;
  return isWrapper ? parts(node).flatMap(statementsIn) : [node];
}

/** Replaces the source between two offsets. */
export interface Splice {
  at: number;
  end: number;
  text: string;
}

export const sourceOf = (node: Syntax, source: string): string => source.slice(node.at, node.end);
export const replacing = ({ at, end }: Syntax, text: string): Splice => ({ at, end, text });
export const inserting = (at: number, text: string): Splice => ({ at, end: at, text });

/** The splices must not overlap. */
export const spliced = (source: string, splices: Splice[]): string =>
  splices
    .toSorted((a, b) => b.at - a.at)
    .reduce((rest, { at, end, text }) => rest.slice(0, at) + text + rest.slice(end), source);
