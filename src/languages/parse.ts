import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { processWide } from "../base/process-wide.ts";
import { collectBeforeParsing, collectEvery } from "./garbage.ts";
import { grammarOf, languageOf } from "./index.ts";
import type { Language } from "./language.ts";
import { type Kind, NONE, type Syntax } from "./syntax.ts";

export class TooLarge extends Error {}

/** Every walk of a tree is recursive. */
const DEPTH_LIMIT = 500;
/** A larger source file is generated or bundled. */
export const LARGEST_SOURCE = 500_000;
const PUNCTUATION = new Set("; : ( ) [ ] { } => -> else".split(" "));

/** A string's value, whatever its quotes, its indentation and the case of its escapes. */
function unquoted(literal: string): string {
  const [, prefix = "", , body = literal] = /^(\w*)#*("""|'''|["'`])(.*)\2#*$/s.exec(literal) ?? [];
  const indent = /\n[ \t]*$/.exec(body)?.[0] ?? "\n";
  const value = body
    .replaceAll(indent, "\n")
    .replace(/\\(["'`])/g, "$1")
    .replace(/(?<=\\)(x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4})/g, (hex) => hex.toLowerCase());
  return /b/i.test(prefix) ? `b:${value}` : value;
}

const plainNumber = (literal: string): string =>
  literal
    .toLowerCase()
    .replace(/_|(?<=\.\d*)0+$/g, "")
    .replace(/^0\.|\.$/, ".");

/** Gives one form to the spellings that a formatter chooses between. */
function normalized(node: Syntax, source: string): Syntax {
  const { kind, children, at, end } = node;
  if (kind === "transparent" && children[0]) return Object.assign(children[0], { field: node.field });
  if (kind === "number") return Object.assign(node, { text: plainNumber(node.text) });
  if (kind !== "string") return node;
  if (children.some(({ type }) => /^(interpolation|template_substitution)$/.test(type)))
    return Object.assign(node, {
      type: "template",
      children: children.filter(({ type }) => !/_(start|end)$/.test(type)),
    });
  return Object.assign(node, { type: "string", text: unquoted(source.slice(at, end)), children: NONE });
}

interface Reader {
  cursor: TreeSitter.TreeCursor;
  source: string;
  language: Language;
  kinds: Map<string, Kind>;
}

function readNode(reader: Reader, depth: number): Syntax | undefined {
  if (depth > DEPTH_LIMIT) throw new TooLarge(`The changed files nest code over ${DEPTH_LIMIT} levels deep`);
  const { cursor, source, language, kinds } = reader;
  const type = cursor.nodeType;
  if ((PUNCTUATION.has(type) && !cursor.nodeIsNamed) || kinds.get(type) === "ignored") return undefined;
  const { nodeIsNamed: named, startIndex: at, endIndex: end } = cursor;
  const field = cursor.currentFieldName ?? undefined;
  const kind = named ? kinds.get(type) : undefined;
  const node: Syntax = {
    type,
    kind,
    field,
    text: named ? "" : type,
    named,
    children: NONE,
    parent: undefined,
    at,
    end,
  };
  if (!named) return node;
  if (type === "import" || type === "string_content" || !cursor.gotoFirstChild()) node.text = source.slice(at, end);
  else node.children = readChildren(reader, node, depth);
  const plain = normalized(node, source);
  return language.syntax.normalize && plain === node ? language.syntax.normalize(node, source) : plain;
}

function readChildren(reader: Reader, parent: Syntax, depth: number): Syntax[] {
  const children: Syntax[] = [];
  do {
    const child = readNode(reader, depth + 1);
    if (child) collectEvery(children.push(Object.assign(child, { parent })));
  } while (reader.cursor.gotoNextSibling());
  reader.cursor.gotoParent();
  // A copy has no spare capacity, which saves memory.
  return children.slice();
}

/** WebAssembly cannot be unloaded, so the runtime and each grammar are loaded once for the process. */
const loaded = processWide("grammars", new Map<string, Promise<unknown>>());
function once<T>(name: string, load: () => Promise<T>): Promise<T> {
  if (!loaded.has(name)) loaded.set(name, load());
  return loaded.get(name) as Promise<T>;
}

function parserFor(grammar: string): Promise<TreeSitter.Parser> {
  return once(grammar, async () => {
    const require = createRequire(import.meta.url);
    const { Parser, Language }: typeof TreeSitter = require("@vscode/tree-sitter-wasm");
    const locateFile = (file: string): string => require.resolve(`@vscode/tree-sitter-wasm/wasm/${file}`);
    await once("runtime", () => Parser.init({ locateFile }));
    return new Parser().setLanguage(await Language.load(locateFile(`tree-sitter-${grammar}.wasm`)));
  });
}

const kindsOf = ({ syntax }: Language): Map<string, Kind> =>
  new Map(
    Object.entries(syntax.nodes).flatMap(([kind, types]) => types.split(/\s+/).map((type) => [type, kind as Kind])),
  );

/** Returns undefined for a file in an unknown language. Throws `TooLarge` for code that is nested too deeply. */
export async function parse(path: string, source: string): Promise<Syntax | undefined> {
  const language = languageOf(path);
  const grammar = language && grammarOf(path, language);
  if (!language || !grammar) return undefined;
  // Between two files, the process answers its other sessions and takes a pause or a stop.
  await setImmediate();
  collectBeforeParsing(source);
  const tree = (await parserFor(grammar)).parse(source) as TreeSitter.Tree;
  const cursor = tree.walk();
  try {
    return readNode({ cursor, source, language, kinds: kindsOf(language) }, 0);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

export function unlessTooLarge(error: unknown): undefined {
  if (!(error instanceof TooLarge)) throw error;
}

/** Like `parse`, but returns undefined for a file that is too large. */
export const parseSource = async (path: string, source: string): Promise<Syntax | undefined> =>
  source.length > LARGEST_SOURCE ? undefined : parse(path, source).catch(unlessTooLarge);
