import type { Import, Language, Role } from "../../../languages/language.ts";
import { type Kind, NONE, type Syntax } from "../../../languages/syntax.ts";

/** Statements that read no name share this set. Like `NONE`, it saves memory in a large file. */
export const NO_NAMES: Set<string> = new Set();

/** A statement, or a row of a table. Its blocks and tables are in `children`, and not in its `text`. */
export class Statement {
  type: string;
  kind?: Kind;
  at: number;
  end: number;
  file: TestFile;
  parent?: Statement;
  children: Statement[] = NONE;
  /** Its place in its parent: "row", "consequence", "alternative"… */
  slot: string;
  /** The offset of the block that it is in. */
  block = 0;
  /** The normal form, such as `((assert . equal) (sum 9))`. */
  text = "";
  role?: Role;
  marks: string[] = NONE;
  /** How it can silence other tests. */
  hazard?: string;
  imported?: Import;
  reads: Set<string> = NO_NAMES;
  /** The names that it gives values to, for the code after it. */
  writes: string[] = NONE;
  /** Whether it assigns or mocks those names, rather than declares them. */
  assigns = false;
  /** The variable whose contents it changes in place. */
  mutates?: string;
  /** Its parameters and loop variables. */
  locals: string[] = NONE;
  /** For each name, the statements inside this one that write it. */
  writers?: Map<string, Statement[]>;
  isFunction = false;
  /** How often it awaits or returns. Dropping either can lose an assertion's failure. */
  awaits = 0;
  /** How it leaves the code around it. "quit" ends the test without failing it. */
  exit?: "return" | "break" | "throw" | "quit";
  exitsBefore = 0;

  constructor(node: Statement | Syntax, file: TestFile, slot: string, parent?: Statement) {
    this.type = node.type;
    this.kind = node.kind;
    this.at = node.at;
    this.end = node.end;
    this.file = file;
    this.slot = slot;
    this.parent = parent;
  }
}

export interface TestFile {
  path: string;
  source: string;
  language: Language;
  lineStarts: number[];
  tables: Map<Syntax, Syntax[]>;
  /** The top-level definitions of all the test files that were read with this one, by name. */
  neighbours: Map<string, Statement[]>;
}

/** The statements inside one, in order. Tests, suites and hooks are left out unless `all` is set. */
export function inside(statement: Statement, all = false, found: Statement[] = []): Statement[] {
  for (const child of statement.children.filter(({ role }) => all || !role)) {
    found.push(child);
    inside(child, all, found);
  }
  return found;
}

/** The statements around one, from its parent to the file. */
export const outside = ({ parent }: Statement): Statement[] => (parent ? [parent, ...outside(parent)] : []);

export const isRow = ({ slot }: Statement): boolean => slot === "row";

/** The strings, numbers, names, signs and brackets in a statement's text. */
export const tokensOf = (text: string): string[] => text.match(/"(?:[^"\\]|\\.)*"|[()]|[^\s()]+/g) ?? [];

export const isValue = (token: string): boolean => /^(["'\d]|\.\d)/.test(token);

/** The names and values in some statements. */
export const wordsIn = (statements: Statement[]): string[] =>
  statements.flatMap(({ text }) => tokensOf(text)).filter((token) => /^[\w$#]/.test(token) || isValue(token));
