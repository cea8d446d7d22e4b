// Tests that are kept in the source file that they test, as in Rust.
import { languageOf } from "./index.ts";
import { parseSource } from "./parse.ts";
import { field, inserting, nameOf, parts, replacing, type Syntax, sourceOf, spliced } from "./syntax.ts";

/** The file itself, or a module in it. */
interface Module {
  name: string;
  /** The offset after its last item. */
  end: number;
  tests: Syntax[];
}

export const mayHaveInlineTests = (path: string): boolean => languageOf(path)?.tests.inline !== undefined;

async function modulesOf(path: string, source: string): Promise<Module[]> {
  const tests = languageOf(path)?.tests;
  if (!tests?.inline) return [];
  const { isTest } = tests.inline;
  const walk = (scope: Syntax | undefined, name: string, end: number): Module[] => [
    { name, end, tests: parts(scope).filter(isTest) },
    ...parts(scope)
      .filter((item) => tests.role(item)?.kind === "suite" && !isTest(item))
      .flatMap((item) => walk(field(item, "body"), `${name}/${nameOf(item)}`, item.end - 1)),
  ];
  return walk(await parseSource(path, source), "", source.length);
}

/** Replaces the inline tests of `source` with those of `other`, which is another version of the same file. */
export async function withTestsOf(path: string, source: string, other: string): Promise<string> {
  const others = await modulesOf(path, other);
  const splices = (await modulesOf(path, source)).flatMap(({ name, end, tests }) => {
    const taken = others.find((module) => module.name === name)?.tests ?? [];
    const added = taken.map((test) => `\n${sourceOf(test, other)}\n`).join("");
    return [...tests.map((test) => replacing(test, "")), inserting(end, added)];
  });
  return spliced(source, splices);
}
