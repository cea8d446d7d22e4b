import type { Kind, Splice, Syntax } from "./syntax.ts";

/** All that LoopCraft knows of one language. To add a language, write one of these and list it in `index.ts`. */
export interface Language {
  files: Files;
  setup: Setup;
  syntax: Grammar;
  tests: Tests;
  assertions: Assertions;
  experiments: Experiments;
}

/** Globs match in every folder. */
interface Files {
  /** The file extensions for each tree-sitter grammar. */
  grammars: Record<string, string[]>;
  /** The files that a runner finds by their names. */
  tests: string[];
  /** Files that serve tests, even outside a test folder. */
  support?: string[];
  /** Build scripts, settings and generated code. */
  tooling: string[];
  /** Whether runners take every file in a test folder for tests, whatever its name. */
  runsWholeFolder?: boolean;
  /** Test files that the runner passes over on this machine. */
  ignored?: RegExp;
  /** The files whose set-up code runs for the tests of other files too. */
  sharedSetup?: RegExp;
  /** Whether the file `user` sees the names that `owner` defines, with no import. */
  sharesNames?(owner: string, user: string): boolean;
  /** What a runner gives in place of a test's file: its folder, or the first file of its build target. */
  reportedAs?: "folder" | "target";
}

export interface Check {
  name: string;
  command: string;
  kind: "test" | "lint" | "types" | "other";
}

/** A project's top folder. */
export interface Folder {
  dir: string;
  has(name: RegExp): boolean;
  /** Whether a path at any depth below this folder matches. */
  hasBelow(folder: string, path: RegExp): Promise<boolean>;
  /** The text of these files together. A missing file is empty. */
  text(...names: string[]): Promise<string>;
  isOnPath(program: string): boolean;
}

interface Setup {
  /** Absent if the language has several runners, and each finds its own check. */
  findChecks?(folder: Folder): Promise<Check[]>;
  /** Globs for the files that say what is installed. */
  manifests: string[];
  /** The install command for the lockfile in one folder, if the folder has one. */
  install?(dir: string): string | undefined;
}

interface Grammar {
  /** The tree-sitter node types of each kind, separated by spaces. */
  nodes: Partial<Record<Kind, string>>;
  /** Evens out formatting that only this language has. Returns nothing to drop the node. */
  normalize?(node: Syntax, source: string): Syntax | undefined;
}

export interface Role {
  kind: "test" | "suite" | "hook";
  name: string;
}

/** `name` stands for `symbol` of the module `from`. A relative module becomes a path from the git root. */
export interface Import {
  name: string;
  symbol: string;
  from: string;
}

interface Tests {
  role(statement: Syntax): Role | undefined;
  /** Whether a test's name is a free string, and not the name of a function. */
  namedByString?: boolean;
  /** The marks that keep a test or suite from running or failing. A conditional mark is `skip if …` or `run if …`. */
  marks?(statement: Syntax): string[];
  /** A mark that a statement puts on the whole suite or file around it. */
  outerMark?(statement: Syntax): string | undefined;
  /** Describes how a statement can silence other tests, if it can. */
  hazard?(statement: Syntax): string | undefined;
  imports?(statement: Syntax, path: string): Import[];
  /** The expression that a loop or a parameterised test takes its cases from. */
  cases(node: Syntax): Syntax | undefined;
  /** The names that a node replaces with mocks: `add`, `.add` of any object, or `from <module>`. */
  mocks?(node: Syntax, path: string): string[];
  /** Whether a node has no effect on the test's result, as a log line has none. */
  isIrrelevant(node: Syntax): boolean;
  /** The calls that end a test without failing it. */
  quits: RegExp;
  /** For a language that keeps tests in source files: whether a file may have some, and whether an item is one. */
  inline?: { hint: RegExp; isTest(item: Syntax): boolean };
}

/** The patterns are tried on a statement's normal form, such as `((assert . equal) (sum 9))`. */
interface Assertions {
  any: RegExp;
  equality: RegExp;
  /** Assertions that many values pass, such as "is not null", where the common words do not cover them. */
  vague?: RegExp;
  /** Assertion functions with their number of operands. Further arguments are the failure message. */
  operands?: [callee: RegExp, count: number][];
  /** Whether "is true" is stricter than a bare assertion, which any truthy value passes. */
  tellsTrueFromTruthy?: boolean;
}

interface Experiments {
  /** Makes a function do nothing. A compiler still needs the old body, so that its imports stay in use. */
  emptyBody(definition: Syntax, body: Syntax, source: string, path: string): Splice;
  /** Adjusts a file with emptied functions so that it still builds. */
  keepBuilding?(source: string, path: string): string;
  /** A line for the end of a file that makes the file fail with this message. */
  crash(message: string): string;
  /** For mutants: the negation if it is not `!`, the empty statement if it is not `{}`, and a value that any function may return. */
  not?: string;
  emptyStatement?: string;
  noValue?(path: string): string;
  /** For mutants: opposite operators that only this language has. */
  opposites?: Record<string, string>;
  /** Calls that get no mutants, since no test is expected to notice: logs, delays and sizes. */
  unmutated: RegExp;
}
