import { Problem } from "../../base/problem.ts";
import { spliced } from "../../languages/syntax.ts";
import { itemsIn, readStatements } from "../inspector/tests/items.ts";
import { filesWith } from "./run.ts";
import type { Spec, SpecFile } from "./spec.ts";
import { readFiles } from "./store.ts";
import { withTitle } from "./titles.ts";

/** A file that cannot be parsed, or whose titles are computed, is given whole. */
async function withOnly({ path, content }: SpecFile, titles: string[]): Promise<SpecFile> {
  const file = await readStatements(path, content);
  const items = file ? itemsIn(file).filter(({ kind }) => kind === "test") : [];
  const tests = items.map(({ title, statement }) => ({ file: path, name: title, statement }));
  const found = titles.map((title) => withTitle(tests, title));
  if (found.some((each) => each.length === 0)) return { path, content };
  const others = tests.filter((test) => !found.flat().includes(test));
  const cuts = others.map(({ statement: { at, end } }) => ({
    at,
    end: content[end] === ";" ? end + 1 : end,
    text: "",
  }));
  const rest = spliced(content, cuts);
  return { path, content: rest.replace(/\n\s*\n/g, "\n\n").trim() };
}

/** The files of these tests, with their imports and helpers, and without their other tests. */
export async function sourceOfTests(files: SpecFile[], titles: string[]): Promise<SpecFile[]> {
  const sources: SpecFile[] = [];
  for (const file of files) {
    const own = titles.filter((title) => filesWith(files, title).includes(file));
    if (own.length > 0) sources.push(await withOnly(file, own));
  }
  return sources;
}

export function sourceOfRequirement(spec: Spec, key: string): Promise<SpecFile[]> {
  const files = readFiles(spec);
  if (!files) throw new Problem("The tester's files are not on this machine.");
  return sourceOfTests(files, spec.requirements.find((each) => each.key === key)?.tests ?? []);
}
