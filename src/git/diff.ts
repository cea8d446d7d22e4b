import picomatch from "picomatch";
import { lines } from "../base/text.ts";
import { git, gitBytes } from "./git.ts";
import { differences, type TreeEntry } from "./trees.ts";

/** Where git's objects are read from. */
export interface ObjectSource {
  root: string;
  signal?: AbortSignal;
}

/** A path that differs between two trees, with its blob on each side that has one. A submodule has none. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
}

const isLockfile: (path: string) => boolean = picomatch(
  "**/{*.lock,*.lockb,*-lock.json,*-lock.yaml,npm-shrinkwrap.json,go.sum}",
  { dot: true },
);

const blobAt = ({ mode, blob }: TreeEntry): string | undefined => (/^1[02]0/.test(mode) ? blob : undefined);

export async function changes(source: ObjectSource, base: string, tree: string): Promise<FileChange[]> {
  const found = [...(await differences(source, base, tree))];
  return found.map(([path, [old, now]]) => ({ path, before: blobAt(old), after: blobAt(now) }));
}

/** The size in bytes of each blob, which git knows without reading it. */
export async function sizes({ root, signal }: ObjectSource, ids: string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const input = `${ids.join("\n")}\n`;
  const lines = (await git(root, ["cat-file", "--batch-check=%(objectsize)"], { input, signal })).split("\n");
  return new Map(ids.map((id, index) => [id, Number(lines[index])]));
}

/** The text of each blob, named by id or as `tree:path`, with no BOM and no CRLF. What is not a blob is left out. */
export async function texts(
  { root, signal }: ObjectSource,
  names: string[],
  maxBytes?: number,
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const asked = [...new Set(names)].filter((name) => !name.includes("\n"));
  if (asked.length === 0) return found;
  const output = await gitBytes(root, ["cat-file", "--batch"], { input: `${asked.join("\n")}\n`, signal, maxBytes });
  let at = 0;
  for (const name of asked) {
    const start = output.indexOf("\n", at) + 1;
    const [, type, size] = /^[0-9a-f]+ (\w+) (\d+)\n$/.exec(output.toString("utf8", at, start)) ?? [];
    at = size ? start + Number(size) + 1 : start;
    if (type === "blob")
      found.set(name, new TextDecoder().decode(output.subarray(start, at - 1)).replaceAll("\r\n", "\n"));
  }
  return found;
}

/** git's own test for a binary file. Unlike git, this ignores .gitattributes. */
export const isBinary = (text: string): boolean => text.slice(0, 8000).includes("\0");

export const blobsOf = (changed: FileChange[]): string[] =>
  changed.flatMap(({ before, after }) => [before, after]).filter((id) => id !== undefined);

/** Files larger than this are named in a patch, and not read. */
const LARGEST_SHOWN = 16 * 1024 * 1024;

export interface Unified {
  text: string;
  /** The lockfiles and binaries that changed. */
  leftOut: string[];
}

/** A unified diff, or nothing when it is over `maxBytes`. */
export async function unified(
  root: string,
  base: string,
  tree: string,
  maxBytes: number,
): Promise<Unified | undefined> {
  const changed = await changes({ root }, base, tree);
  const size = await sizes({ root }, blobsOf(changed));
  if ([...size.values()].reduce((sum, bytes) => sum + bytes, 0) > Math.max(4 * LARGEST_SHOWN, maxBytes))
    return undefined;
  const text = await texts({ root }, blobsOf(changed));
  const hidden = changed.filter(
    (each) => isLockfile(each.path) || blobsOf([each]).some((id) => isBinary(text.get(id) ?? "")),
  );
  const excluded = hidden.map(({ path }) => `:(exclude,literal)${path}`);
  const diff = await git(root, [
    "--no-literal-pathspecs",
    "diff-tree",
    "-p",
    "-M",
    "--text",
    base,
    tree,
    "--",
    ...excluded,
  ]);
  return Buffer.byteLength(diff) > maxBytes ? undefined : { text: diff, leftOut: hidden.map(({ path }) => path) };
}

/** A unified diff for a model to read, or nothing when it is over `maxBytes`. */
export async function patch(root: string, base: string, tree: string, maxBytes: number): Promise<string | undefined> {
  const diff = await unified(root, base, tree, maxBytes);
  const whole =
    diff &&
    lines(
      diff.text,
      diff.leftOut.map((path) => `Changed, contents left out: ${path}`),
    );
  return whole !== undefined && Buffer.byteLength(whole) <= maxBytes ? whole : undefined;
}

export interface Summary {
  /** A renamed file has both of its paths here. */
  paths: string[];
  size: Record<"files" | "added" | "removed", number>;
}

/** The paths that differ between two trees, and how many lines were added and removed. */
export async function summarize(root: string, base: string, tree: string): Promise<Summary> {
  const output = await git(root, ["diff-tree", "-r", "-M", "--numstat", "-z", base, tree]);
  const files = [...output.matchAll(/([\d-]+)\t([\d-]+)\t(\0[^\0]+\0[^\0]+|[^\0]+)\0/g)];
  // git counts "-" lines in a binary file.
  const total = (column: number): number => files.reduce((sum, file) => sum + (Number(file[column]) || 0), 0);
  return {
    paths: files.flatMap(([, , , names = ""]) => names.split("\0").filter(Boolean)),
    size: { files: files.length, added: total(1), removed: total(2) },
  };
}
