import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import picomatch from "picomatch";
import { requireLock } from "../base/fence.ts";
import { sha256 } from "../base/hash.ts";
import { union } from "../base/lists.ts";
import { dataHome } from "../base/paths.ts";
import { orNothing } from "../base/problem.ts";
import { holdsSecrets, isGenerated, isLitter } from "../git/excluded.ts";
import { git, gitOrNothing, records } from "../git/git.ts";
import type { WorkTreeFiles } from "../git/snapshot.ts";
import type { Facts, Loss } from "./record.ts";

// The user's files that git cannot restore are copied before the agent works, and compared afterwards.

/** The largest file that is copied. Only the user's checkout has files of theirs that exist nowhere else. */
export const MAX_COPY_BYTES = { inCheckout: 100 * 1024 * 1024, elsewhere: 1_000_000 };
const MAX_TOTAL_BYTES = 1024 * 1024 * 1024;
/** The most files that are watched, besides the sensitive ones. */
const MAX_ORDINARY_FILES = 1000;
/** A larger file is not compared with its copy line by line. */
const MAX_COMPARED_BYTES = 2_000_000;

/** Installed packages, beyond those that count as litter. A tracked folder of such a name may hold the user's work. */
const isInstalled = picomatch(
  "**/{vendor,site-packages,bower_components,Pods,deps,.bundle,.terraform,.dart_tool,.direnv,.pixi,.yarn}/**",
  { dot: true },
);

/** A check that resets a database may destroy the user's data, so that is never taken for a rebuild. */
export const isDatabase: (path: string) => boolean = picomatch("**/*.{db,sqlite,sqlite3,duckdb}", { dot: true });

const statOf = (file: string): Stats | undefined => (existsSync(file) ? statSync(file) : undefined);
const stampOf = (stats: Stats | undefined): string => (stats?.isFile() ? `${stats.size} ${stats.mtimeMs}` : "");

const copiesOf = (loop: string): string => dataHome("kept", loop);

/** Makes a reflink where the disk has those. The file is never read into memory. */
function keepCopy(loop: string, file: string, stamp: string): string | undefined {
  const folder = join(copiesOf(loop), sha256(`${file} ${stamp}`, 12));
  const copy = join(folder, basename(file));
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    copyFileSync(file, copy, constants.COPYFILE_FICLONE);
    chmodSync(copy, 0o600);
    return copy;
  } catch {
    // An unreadable file or a full disk must not stop the loop. Approval names the files that have no copy.
    orNothing(() => rmSync(folder, { recursive: true }));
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
    .filter((path) => path.endsWith("/") && !isGenerated(`${path}file`) && !isInstalled(`${path}file`))
    .slice(0, MAX_ORDINARY_FILES);
  const listing = folders.length > 0 ? await git(root, ["ls-files", "--others", "-z", "--", ...folders]) : "";
  const inside = records(listing).filter((path) => !isLitter(path) && !isInstalled(path));
  const repositories = [...now.unreachable, ...inside.filter((path) => path.endsWith("/"))];
  const nested = (await Promise.all(repositories.map((folder) => uncommittedIn(root, folder)))).flat();
  const { sensitive, ordinary } = listedFiles(now);
  return {
    sensitive: [...sensitive, ...assumeUnchanged, ...[...inside, ...nested].filter(holdsSecrets)],
    ordinary: [...nested.filter((path) => !isLitter(path)), ...ordinary, ...inside],
  };
}

/** The files that are worth a copy: the sensitive ones first. */
const worthCopying = ({ sensitive, ordinary }: Candidates): string[] =>
  union(
    sensitive,
    ordinary.filter((path) => !isGenerated(path) || isDatabase(path)),
  );

/** Copies the files as they are now, unless `before` has that copy. Small files get their room first. */
export function watch(
  root: string,
  loop: string,
  files: Candidates,
  before: Facts["watched"],
  maxBytes: number,
): Facts["watched"] {
  const sensitive = new Set(files.sensitive);
  const found = worthCopying(files)
    .slice(0, sensitive.size + MAX_ORDINARY_FILES)
    .flatMap((path) => {
      const stats = statOf(join(root, path));
      return stats?.isFile() ? { path, size: stats.size, stamp: stampOf(stats) } : [];
    });
  let room = MAX_TOTAL_BYTES;
  const watched: Facts["watched"] = {};
  for (const { path, size, stamp } of found.sort((a, b) => a.size - b.size)) {
    const fits = size <= Math.min(maxBytes, room);
    if (fits) room -= size;
    const known = before[path];
    if (known?.stamp === stamp && known.copy && existsSync(known.copy)) watched[path] = known;
    else
      watched[path] = {
        stamp,
        isSensitive: sensitive.has(path),
        copy: fits ? keepCopy(loop, join(root, path), stamp) : undefined,
      };
  }
  return watched;
}

/** The files that have no copy. Those that are too large come first, and then those that are too many. */
export function uncopiedOf(root: string, files: Candidates, watched: Facts["watched"]): Facts["uncopied"] {
  const unwatched = worthCopying(files).filter((path) => !watched[path] && statOf(join(root, path))?.isFile());
  const paths = [
    ...Object.keys(watched)
      .filter((path) => !watched[path]?.copy)
      .reverse(),
    ...unwatched,
  ];
  return { paths: paths.slice(0, 20), count: paths.length };
}

/** Whether each line of the copy is still in the file, as when a variable was added to a `.env`. */
function holdsAll(file: string, copy: string | undefined): boolean {
  if (!copy || !existsSync(copy) || [file, copy].some((each) => statSync(each).size > MAX_COMPARED_BYTES)) return false;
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

/** Secrets and large files must not pile up, so this removes every copy but those of `needed`. */
export function dropCopies(loop: string, needed: { copy?: string }[]): void {
  const kept = new Set(needed.flatMap(({ copy }) => (copy ? dirname(copy) : [])));
  const folder = copiesOf(loop);
  if (!loop || !existsSync(folder)) return;
  requireLock();
  const all = kept.size === 0 ? [folder] : readdirSync(folder).map((name) => join(folder, name));
  for (const each of all) if (!kept.has(each)) rmSync(each, { recursive: true, force: true });
}
