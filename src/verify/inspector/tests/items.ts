import { grouped } from "../../../base/grouped.ts";
import { collectGarbage, mapCollecting } from "../../../languages/garbage.ts";
import { languageOf } from "../../../languages/index.ts";
import { parse } from "../../../languages/parse.ts";
import { appliesHere } from "../../../languages/platform.ts";
import type { TestRef } from "../../evidence.ts";
import { type Edit, refuseOver } from "../edits.ts";
import { isTestSide, mayHoldTests } from "../paths.ts";
import { outline } from "./outline.ts";
import { analyse } from "./scope.ts";
import { inside, outside, type Statement } from "./statements.ts";

/** A part of test code that must not be weakened. An "assertion" is one outside any test. */
export interface TestItem {
  kind: "test" | "assertion" | "helper";
  path: string;
  name: string;
  /** The names of its suites, and then its own. */
  title: string;
  statement: Statement;
}

/** For each side of a diff. A syntax tree takes some hundred times the memory of its source. */
export const TEST_CODE_LIMIT = 1_500_000;
/** Garbage is collected after a file of over `SMALL` characters. A file of over `LARGE` needs a full collection. */
const SMALL = 10_000;
const LARGE = 200_000;

export async function readStatements(path: string, source: string): Promise<Statement | undefined> {
  const root = await parse(path, source);
  const language = languageOf(path);
  return root && language && outline(root, path, source, language);
}

/** The test files on one side of some edits. */
export async function readTestFiles(edits: Edit[], side: "old" | "now", signal?: AbortSignal): Promise<Statement[]> {
  const tests = edits.filter(
    ({ path, [side]: text }) =>
      text && mayHoldTests(path) && (isTestSide(path) || languageOf(path)?.tests.inline?.hint.test(text)),
  );
  refuseOver(TEST_CODE_LIMIT, "characters of test code", tests, (edit) => edit[side]?.length ?? 0);
  const files: Statement[] = [];
  for (const { path, [side]: text = "" } of tests) {
    signal?.throwIfAborted();
    const file = await readStatements(path, text);
    if (file) files.push(file);
    if (text.length > SMALL) collectGarbage(text.length > LARGE);
  }
  const definitions = files.flatMap(({ children }) => children).filter(({ role, imported }) => !role && !imported);
  const neighbours = grouped(definitions, ({ writes }) => writes[0]);
  for (const file of files) {
    file.file.neighbours = neighbours;
    analyse(file);
  }
  return files;
}

export const asserts = ({ text, file }: Pick<Statement, "text" | "file">): boolean =>
  file.language.assertions.any.test(text);

function kindOf(statement: Statement): TestItem["kind"] | undefined {
  const { role, imported, writes, parent } = statement;
  if (role) return role.kind === "test" ? "test" : undefined;
  const isItem = (each: Statement): unknown =>
    each.role ? each.role.kind === "test" : each.isFunction && each.writes[0];
  if (outside(statement).some(isItem) || imported || (statement.isFunction && writes[0]?.startsWith("Benchmark")))
    return undefined;
  const isMethod = parent?.role?.kind === "suite" && parent.type.endsWith("_definition");
  if (writes[0] && (isMethod || !parent?.parent)) return "helper";
  return asserts(statement) ? "assertion" : undefined;
}

function itemsAt(statement: Statement): TestItem[] {
  const kind = kindOf(statement);
  if (!kind) return [];
  const name = { test: statement.role?.name, helper: statement.writes[0], assertion: statement.text }[kind] ?? "";
  const suites = outside(statement).flatMap(({ role }) => (role?.kind === "suite" ? role.name : []));
  return [{ kind, path: statement.file.path, name, title: [...suites.reverse(), name].join(" > "), statement }];
}

export function itemsIn(file: Statement): TestItem[] {
  const items = mapCollecting(inside(file, true), itemsAt).flat();
  // A test or helper that is a named definition is silently replaced by a later one with the same name.
  const keyOf = (item: TestItem): unknown =>
    /_definition$|^assignment$/.test(item.statement.type) ? item.title : item;
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

export const textOf = (statements: Statement[]): string => statements.map(({ text }) => text).join("\n");
export const bodyOf = ({ statement, name }: TestItem): string => textOf(inside(statement)) || name;
export const placeOf = ({ kind, path, title }: TestItem): string => `${kind} ${path} ${title}`;

/** The marks of a test and of the suites around it that apply on this machine. */
export const marksOf = (statement: Statement): string[] =>
  [statement, ...outside(statement)].flatMap(({ marks }) => marks).filter(appliesHere);

export const wholeFile = (file: string): TestRef => ({ file, name: "", title: "" });

export const refOf = ({ kind, path, name, title }: TestItem): TestRef =>
  kind === "test" ? { file: path, name, title } : wholeFile(path);
