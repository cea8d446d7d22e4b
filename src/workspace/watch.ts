import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, type Stats, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import picomatch from "picomatch";
import { union } from "../base/lists.ts";
import { dataHome } from "../base/paths.ts";
import { holdsSecrets, isLitter } from "../git/excluded.ts";
import { git, gitOrNothing, records } from "../git/git.ts";
import type { WorkTreeFiles } from "../git/snapshot.ts";
import type { Facts, Loss, Watched } from "./record.ts";

// The user's files that git cannot restore are copied before the agent works, and compared afterwards.

const MAX_COPY_BYTES = 1_000_000;
/** The limits for watching and copying ignored files that are not sensitive. */
const MAX_ORDINARY = { files: 1000, bytes: 50_000_000 };

const isGenerated = picomatch(
  [
    "**/{dist,build,out,coverage,htmlcov,target,tmp,logs,.idea,.svelte-kit,.output}/**",
    "**/{*.{log,pyc,o,so,class,tsbuildinfo,swp,pid},.coverage}",
    "**/.opencode/{package.json,package-lock.json,bun.lock,.gitignore}",
  ],
  { dot: true },
);

const statOf = (file: string): Stats | undefined => (existsSync(file) ? statSync(file) : undefined);
const stampOf = (stats: Stats | undefined): string => (stats?.isFile() ? `${stats.size} ${stats.mtimeMs}` : "");

const copiesOf = (loop: string): string => dataHome("kept", loop);

function keepCopy(loop: string, file: string): string | undefined {
  try {
    const bytes = readFileSync(file);
    const copy = join(copiesOf(loop), createHash("sha256").update(bytes).digest("hex").slice(0, 12), basename(file));
    mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    writeFileSync(copy, bytes, { mode: 0o600 });
    return copy;
  } catch {
    // An unreadable file or a read-only home must not stop the loop. If the file is lost, the report says so.
    return undefined;
  }
}

export type Candidates = Record<"sensitive" | "ordinary", string[]>;

/** The ignored and withheld files that a snapshot lists by name. */
export function listedFiles({ ignored, withheld }: WorkTreeFiles): Candidates {
  const files = ignored.filter((path) => !path.endsWith("/"));
  return {
    sensitive: [...withheld.filter((path) => !path.endsWith("/")), ...files.filter(holdsSecrets)],
    ordinary: files,
  };
}

async function uncommittedIn(root: string, folder: string): Promise<string[]> {
  const status = await gitOrNothing(join(root, folder), ["status", "--porcelain", "-z", "-uall", "--no-renames"]);
  return records(status ?? "").map((record) => join(folder, record.slice(3)));
}

/** The listed files, and the files inside the snapshot's folders, submodules and nested repositories. */
export async function allFiles(root: string, now: WorkTreeFiles, assumeUnchanged: string[]): Promise<Candidates> {
  const folders = [...now.ignored, ...now.withheld]
    .filter((path) => path.endsWith("/") && !isGenerated(`${path}file`))
    .slice(0, MAX_ORDINARY.files);
  const listing = folders.length > 0 ? await git(root, ["ls-files", "--others", "-z", "--", ...folders]) : "";
  const inside = records(listing).filter((path) => !isLitter(path));
  const repositories = [...now.unreachable, ...inside.filter((path) => path.endsWith("/"))];
  const nested = (await Promise.all(repositories.map((folder) => uncommittedIn(root, folder)))).flat();
  const { sensitive, ordinary } = listedFiles(now);
  return {
    sensitive: [...sensitive, ...assumeUnchanged, ...[...inside, ...nested].filter(holdsSecrets)],
    ordinary: [...nested.filter((path) => !isLitter(path)), ...ordinary, ...inside],
  };
}

/** Copies the files as they are now, unless `before` has that copy. */
export function watch(root: string, loop: string, files: Candidates, before: Facts["watched"]): Facts["watched"] {
  const sensitive = new Set(files.sensitive);
  const ordinary = files.ordinary.filter((path) => !isGenerated(path)).slice(0, MAX_ORDINARY.files);
  let room = MAX_ORDINARY.bytes;
  const entries = union(files.sensitive, ordinary).flatMap((path): [string, Watched][] => {
    const stats = statOf(join(root, path));
    const stamp = stampOf(stats);
    const known = before[path];
    if (!stats || !stamp) return [];
    const fits = stats.size < MAX_COPY_BYTES && (sensitive.has(path) || stats.size <= room);
    if (fits) room -= stats.size;
    if (known?.stamp === stamp && known.copy && existsSync(known.copy)) return [[path, known]];
    return [
      [path, { stamp, isSensitive: sensitive.has(path), copy: fits ? keepCopy(loop, join(root, path)) : undefined }],
    ];
  });
  return Object.fromEntries(entries);
}

/** Whether each line of the copy is still in the file, as when a variable was added to a `.env`. */
function holdsAll(file: string, copy: string | undefined): boolean {
  if (!copy || !existsSync(copy) || statSync(file).size > 10 * MAX_COPY_BYTES) return false;
  const linesOf = (path: string): string[] => readFileSync(path, "latin1").split(/\r?\n/);
  const present = new Set(linesOf(file));
  return linesOf(copy).every((line) => !line || present.has(line));
}

/** The watched files that have been removed or overwritten. */
export const lossesOf = (root: string, watched: Facts["watched"]): Loss[] =>
  Object.entries(watched).flatMap(([path, { stamp, ...rest }]) => {
    const now = stampOf(statOf(join(root, path)));
    return now === stamp || (now && holdsAll(join(root, path), rest.copy)) ? [] : { ...rest, path, removed: !now };
  });

export const describeLoss = ({ path, removed, copy }: Loss): string =>
  `${path} was yours, and was ${removed ? "removed" : "overwritten"} while the loop ran. ${copy ? `A copy is in ${copy}` : "There is no copy."}`;

/** Secrets must not pile up, so a loop that ends keeps only the copies of what was lost. */
export function dropCopies({ loop, lost }: Facts): void {
  const needed = lost.flatMap(({ copy }) => (copy ? dirname(copy) : []));
  const folder = copiesOf(loop);
  if (!loop || !existsSync(folder)) return;
  const all = needed.length === 0 ? [folder] : readdirSync(folder).map((name) => join(folder, name));
  for (const each of all) if (!needed.includes(each)) rmSync(each, { recursive: true, force: true });
}
