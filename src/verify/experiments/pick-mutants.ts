import { createHash } from "node:crypto";
import { grouped } from "../../base/grouped.ts";
import type { FileChange } from "../../git/diff.ts";
import { git } from "../../git/git.ts";
import { spliced } from "../../languages/syntax.ts";
import { isSource, versionsOf } from "./files.ts";
import type { Lab } from "./lab.ts";
import { type Mutation, mutationsIn } from "./mutations.ts";

export interface Mutant extends Pick<Mutation, "line" | "change"> {
  /** From the git root. */
  file: string;
  /** The whole file with the mutation in it. */
  text: string;
}

const GENERATED = /@generated|DO NOT EDIT/;

/** An order that looks random, and is the same every time. */
function shuffled<T>(items: T[], keyOf: (item: T) => string): T[] {
  const keyed = items.map((item) => ({ item, key: createHash("sha1").update(keyOf(item)).digest("hex") }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ item }) => item);
}

/** The first of each list, then the second of each, and so on. */
const interleaved = <T>(lists: T[][]): T[] =>
  lists
    .flatMap((list) => list.map((item, rank) => ({ item, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);

/** Up to `most` mutants in the changed source lines. They are spread evenly over the files, and over the lines. */
export async function pickMutants(lab: Lab, changed: FileChange[], most: number): Promise<Mutant[]> {
  const moved = new Set(changed.filter(({ after }) => !after).map(({ before }) => before));
  const source = changed.filter(
    ({ path, after }) => after && !moved.has(after) && isSource(path) && path.startsWith(lab.repository.prefix),
  );
  const byFile: Mutant[][] = [];
  for (const change of shuffled(source, ({ path }) => path)) {
    if (byFile.length === most) break;
    const mutants = await mutantsOf(lab, change, most);
    if (mutants.length > 0) byFile.push(mutants);
  }
  return interleaved(byFile).slice(0, most);
}

async function mutantsOf(lab: Lab, changed: FileChange, most: number): Promise<Mutant[]> {
  const [{ now: text = "" } = {}] = await versionsOf(lab, [changed]);
  if (GENERATED.test(text.slice(0, 1000))) return [];
  const isChanged = await changedLines(lab, changed);
  const mutations = (await mutationsIn(changed.path, text)).filter(({ line }) => isChanged(line));
  const lines = shuffled([...grouped(mutations, ({ line }) => `${line}`)], ([line]) => line);
  const toMutant = ({ line, change, ...splice }: Mutation): Mutant => ({
    file: changed.path,
    line,
    change,
    text: spliced(text, [splice]),
  });
  return interleaved(lines.map(([, onLine]) => onLine))
    .slice(0, most)
    .map(toMutant);
}

async function changedLines(
  { repository, signal }: Lab,
  { before, after }: FileChange,
): Promise<(line: number) => boolean> {
  if (!before || !after) return () => true;
  const flags = ["--unified=0", "--inter-hunk-context=0", "--ignore-all-space", "--no-color", "--no-ext-diff"];
  const diff = await git(repository.root, ["diff", ...flags, "--no-textconv", before, after], { signal });
  const hunks = [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)];
  return (line) => hunks.some(([, first, count = 1]) => line >= Number(first) && line < Number(first) + Number(count));
}
