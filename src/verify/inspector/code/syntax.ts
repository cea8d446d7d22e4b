import { createRequire } from "node:module";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { processWide } from "../../../base/process-wide.ts";
import { TooLarge } from "../edits.ts";
import { collectEvery } from "../garbage.ts";

/** A syntax tree with what formatters change taken out: comments, separators, brackets, quotes and types. */
export interface Syntax {
  type: string;
  /** Its place in its parent, as the grammar names it. */
  field?: string;
  /** Of a leaf only. */
  text: string;
  named: boolean;
  children: Syntax[];
  parent?: Syntax;
  /** Its offsets in the source. */
  at: number;
  end: number;
}

/** Shared by all that hold nothing, since a list for each would be much of a tree's memory. */
export const NONE: never[] = Object.freeze([]) as never[];

export const oneOf = (words: string): Set<string> => new Set(words.split(/\s+/));

const DROPPED = oneOf(`; : ( ) [ ] { } => async function let const var mut mutable_specifier visibility_modifier else
  line_comment block_comment line_continuation empty_statement pass_statement hash_bang_line
  type_annotation type_arguments type_parameters -> type type_declaration type_alias_declaration interface_declaration`);
const UNWRAPPED = oneOf("parenthesized_expression as_expression satisfies_expression non_null_expression");
const STRINGS = oneOf("string template_string string_literal interpreted_string_literal raw_string_literal");
const NUMBERS = oneOf("number integer float integer_literal float_literal int_literal");

/** A string's value, whatever its quotes and the case of its escapes, and however deep a block of lines is indented. */
function unquoted(literal: string): string {
  const [, prefix = "", , body = literal] = /^(\w*)#*("""|'''|["'`])(.*)\2#*$/s.exec(literal) ?? [];
  const indent = /\n[ \t]*$/.exec(body)?.[0] ?? "\n";
  const value = body.replaceAll(indent, "\n").replace(/\\(["'`])/g, "$1");
  return (
    (/b/i.test(prefix) ? "b:" : "") +
    value.replace(/(?<=\\)(x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4})/g, (hex) => hex.toLowerCase())
  );
}

function leaf(node: Syntax, text: string): Syntax | undefined {
  if (STRINGS.has(node.type)) return Object.assign(node, { type: "string", text: unquoted(text), children: NONE });
  if (NUMBERS.has(node.type))
    node.text = text
      .toLowerCase()
      .replace(/_|(?<=\.\d*)0+$/g, "")
      .replace(/^0\.|\.$/, ".");
  else node.text = node.type === "jsx_text" ? text.trim().replace(/\s+/g, " ") : text;
  return node.text ? node : undefined;
}

/** A macro's tokens, less the last comma and the braces of closures, both of which rustfmt adds. */
function tokens(tree: Syntax, text: () => string): Syntax[] {
  const { children } = tree;
  if (children.at(-1)?.type === ",") children.pop();
  return children.flatMap((child, index) =>
    /^\|\|?$/.test(children[index - 1]?.type ?? "") && text()[child.at - tree.at] === "{" ? child.children : child,
  );
}

function tidied(node: Syntax, text: () => string): Syntax | undefined {
  const { type, children } = node;
  // A copy has no spare room.
  node.children = (type === "token_tree" ? tokens(node, text) : children.filter((each) => each.type !== ",")).slice();
  if (UNWRAPPED.has(type) && children[0]) return Object.assign(children[0], { field: node.field });
  if (type === "concatenated_string" && children.every((part) => part.type === "string"))
    return Object.assign(node, { type: "string", text: children.map((part) => part.text).join(""), children: [] });
  if (!STRINGS.has(type)) return node;
  if (!children.some((part) => part.type === "interpolation" || part.type === "template_substitution"))
    return leaf(node, text());
  return Object.assign(node, {
    type: "template",
    children: children.filter((part) => !/_(start|end)$/.test(part.type)),
  });
}

/** The two comments that Go gives a meaning: a build tag, and an example's output, which runs to the function's end. */
const DIRECTIVE = /\/\/(?:go:| \+)build.*|\/\/ (?:Unordered o|O)utput:.*(?:\s*\/\/.*)*/y;

function directive(source: string, at: number): string {
  const pattern = Object.assign(new RegExp(DIRECTIVE), { lastIndex: at });
  return pattern.exec(source)?.[0].replace(/\s+(\/\/\s*)?/g, " ") ?? "";
}

/** Every walk of the tree is recursive. */
const DEPTH_LIMIT = 500;

function read(cursor: TreeSitter.TreeCursor, source: string, grammar: string, depth = 0): Syntax | undefined {
  if (depth > DEPTH_LIMIT) throw new TooLarge(`The changed files nest code over ${DEPTH_LIMIT} levels deep`);
  const type = cursor.nodeType;
  // Only Rust's macros need their commas, having no other structure.
  if (DROPPED.has(type) || (type === "," && grammar !== "rust") || (type === "comment" && grammar !== "go"))
    return undefined;
  const named = cursor.nodeIsNamed;
  const at = cursor.startIndex;
  const field = cursor.currentFieldName ?? undefined;
  const end = cursor.endIndex;
  const node: Syntax = { type, field, text: named ? "" : type, named, children: NONE, parent: undefined, at, end };
  if (!named) return node;
  if (type === "comment") return leaf(node, directive(source, at));
  if (type === "import" || !cursor.gotoFirstChild()) return leaf(node, source.slice(at, end));
  node.children = [];
  do {
    const child = read(cursor, source, grammar, depth + 1);
    if (child) node.children.push(Object.assign(child, { parent: node }));
    if (child) collectEvery(node.children.length);
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  if (type === "string_content") return leaf(Object.assign(node, { children: NONE }), source.slice(at, end));
  return tidied(node, () => source.slice(at, end));
}

/** WebAssembly cannot be unloaded, so the runtime and each grammar are loaded once for the process. */
const loaded = processWide("grammars", new Map<string, Promise<unknown>>());
function once<T>(name: string, load: () => Promise<T>): Promise<T> {
  if (!loaded.has(name)) loaded.set(name, load());
  return loaded.get(name) as Promise<T>;
}

export function parserFor(grammar: string): Promise<TreeSitter.Parser> {
  return once(grammar, async () => {
    const require = createRequire(import.meta.url);
    const { Parser, Language }: typeof TreeSitter = require("@vscode/tree-sitter-wasm");
    const locateFile = (file: string): string => require.resolve(`@vscode/tree-sitter-wasm/wasm/${file}`);
    await once("runtime", () => Parser.init({ locateFile }));
    return new Parser().setLanguage(await Language.load(locateFile(`tree-sitter-${grammar}.wasm`)));
  });
}

export async function parse(grammar: string, source: string): Promise<Syntax> {
  const tree = (await parserFor(grammar)).parse(source) as TreeSitter.Tree;
  const cursor = tree.walk();
  try {
    return read(cursor, source, grammar) ?? { type: "module", text: "", named: true, children: [], at: 0, end: 0 };
  } finally {
    cursor.delete();
    tree.delete();
  }
}

export const field = (node: Syntax | undefined, name: string): Syntax | undefined =>
  node?.children.find((child) => child.field === name);

export const parts = (node: Syntax | undefined): Syntax[] => node?.children.filter((child) => child.named) ?? [];

/** The outermost nodes that fit, in `node` or `node` itself. */
export function find(node: Syntax | undefined, fits: (node: Syntax) => boolean, found: Syntax[] = []): Syntax[] {
  if (node && fits(node)) found.push(node);
  else for (const child of node?.children ?? []) find(child, fits, found);
  return found;
}

/** Its leaves run together, as in `assert.equal`. */
export const spelled = (node: Syntax | undefined): string =>
  node ? node.text || node.children.map(spelled).join("") : "";

export const leavesOf = (node: Syntax | undefined): Syntax[] =>
  find(node, ({ type, text }) => text !== "" || type === "string");

/** Its leaves apart, with strings in quotes, as in `sys . platform == "win32"`. */
export const spaced = (node: Syntax | undefined): string =>
  leavesOf(node)
    .map(({ type, text }) => (type === "string" ? JSON.stringify(text) : text))
    .join(" ");

export const ancestors = (node: Syntax): Syntax[] => (node.parent ? [node.parent, ...ancestors(node.parent)] : []);

export const isLiteral = ({ type }: Syntax): boolean =>
  type === "string" || NUMBERS.has(type) || type === "char_literal" || type === "rune_literal";

const isPath = (node: Syntax | undefined): boolean =>
  node !== undefined && (node.children.length === 0 || (isMember(node) && isPath(node.children[0])));

const MEMBERS = oneOf("member_expression attribute selector_expression field_expression scoped_identifier");
export const isMember = (node: Syntax): boolean => MEMBERS.has(node.type);

/** `a.b.c` for a plain chain of names, and "" for any other expression. */
export const dotted = (node: Syntax | undefined): string => (isPath(node) ? spelled(node) : "");

export const isCall = (node: Syntax): boolean => node.type === "call_expression" || node.type === "call";
export const callee = (node: Syntax | undefined): string => (node && isCall(node) ? dotted(node.children[0]) : "");
export const argumentsOf = (call: Syntax | undefined): Syntax[] => parts(field(call, "arguments"));
