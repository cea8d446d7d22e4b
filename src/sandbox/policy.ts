import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, extname, isAbsolute, join, resolve } from "node:path";
import { union } from "../base/lists.ts";
import { dataHome, isInside, realPath } from "../base/paths.ts";
import { orNothing, Problem } from "../base/problem.ts";
import type { Variables } from "../base/variables.ts";
import type { Allowed } from "../config/config.ts";
import { CACHES, CARGO_LOCKS, CREDENTIALS, DEVICES, SOCKETS } from "./defaults.ts";
import { expand, foldersOf } from "./paths.ts";

/** What one command may do. The paths are real and absolute, and each covers all that is beneath it. */
export interface Policy {
  write: string[];
  /** The Unix sockets that it may connect to. */
  sockets: string[];
  /** These cannot be read. */
  hidden: string[];
  /** These cannot be written, though they are beneath one of `write`. */
  readOnly: string[];
}

/** The work tree that a sandbox is for. */
export interface Place {
  root: string;
  /** The git folder of its repository. */
  commonDir: string;
  /** The folder that has the config. Relative paths in the config start there. */
  settingsDir: string;
}

export interface Request {
  /** Setup and git's hooks may write git's folder. Setup may also use the user's tokens for package registries. */
  purpose?: "setup" | "hook";
  /** The command's folder, which is in the work tree or in a copy. The default is the work tree. */
  cwd?: string;
  /** More folders that it may write. */
  writable?: string[];
}

/** The work tree's own temporary folder. Its name is short, because the path of a Unix socket has a limit. */
export const temporaryFolderOf = (root: string): string =>
  join(tmpdir(), `loopcraft-${createHash("sha256").update(root).digest("hex").slice(0, 10)}`);

/** What cannot be removed, such as a read-only folder that a test has made, is left to the system's own clean-up. */
export const removeTemporaryFolder = (root: string): Promise<void> =>
  rm(temporaryFolderOf(root), { recursive: true, force: true }).catch(() => {});

function makeTemporaryFolder(root: string): string {
  const folder = temporaryFolderOf(root);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (stats.isDirectory() && stats.uid === process.getuid?.()) return folder;
  throw new Problem(`${folder} belongs to another user. Remove it, or set TMPDIR to a folder of your own.`);
}

/** Landlock can allow only what exists, and a confined tool could not make its own cache. */
function makeCaches(folders: Variables): string[] {
  const path = folders.PATH?.split(delimiter) ?? [];
  const isInstalled = (programs: string): boolean =>
    programs.split(" ").some((program) => program && path.some((folder) => existsSync(join(folder, program))));
  // macOS has a folder of its own for caches, but many tools use Linux's there too.
  const systems = [folders, ...(process.platform === "darwin" ? [onMacOs(folders)] : [])];
  const caches = CACHES.flatMap(([programs, paths]) => {
    const all = systems.flatMap((each) => expand(paths, each)).filter(isAbsolute);
    const missing = all.filter((each) => !existsSync(each));
    if (missing.length > 0 && isInstalled(programs))
      for (const each of missing) orNothing(() => mkdirSync(each, { recursive: true }));
    return all;
  });
  const locks = CARGO_LOCKS.map((name) => join(folders.CARGO_HOME ?? "", name));
  for (const lock of locks) orNothing(() => writeFileSync(lock, "", { flag: "wx" }));
  return [...caches, ...locks].filter((each) => existsSync(each));
}

function onMacOs(folders: Variables): Variables {
  const library = join(folders.HOME ?? "", "Library");
  return { ...folders, CACHE: join(library, "Caches"), DATA: library };
}

/** People link their dotfiles, so the targets of the links in a hidden folder are hidden too. */
function withLinkedFiles(path: string): string[] {
  const entries = orNothing(() => readdirSync(path, { withFileTypes: true })) ?? [];
  const links = entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(path, name));
  return [path, ...links].filter((each) => existsSync(each));
}

/** The top of the work tree or the copy that has this folder. */
function topOf(cwd: string, root: string): string {
  if (isInside(root, cwd)) return root;
  const copies = realPath(dataHome("copies"));
  if (!isInside(copies, cwd)) throw new Error(`${cwd} is neither in the loop's work tree nor in a copy`);
  return join(copies, cwd.slice(copies.length + 1).split("/")[0] ?? "", "tree");
}

/** `secretFiles` are hidden besides the usual credentials. */
export function policyFor(
  place: Place,
  allowed: Allowed,
  { purpose, cwd = place.root, writable = [] }: Request,
  env: Variables,
  secretFiles: string[],
): Policy {
  const folders = foldersOf(env);
  const real = (paths: string[]): string[] => union(paths.map(realPath));
  const listed = (paths: string[] = []): string[] =>
    real(expand(paths, folders).map((path) => resolve(place.settingsDir, path)));
  const root = realPath(place.root);
  const commonDir = realPath(place.commonDir);
  const top = topOf(realPath(cwd), root);
  const writesGit = purpose !== undefined && top === root;

  const ofUser = listed(allowed.write);
  for (const path of ofUser.filter((each) => !extname(each))) orNothing(() => mkdirSync(path, { recursive: true }));
  const own = real([top, makeTemporaryFolder(place.root), ...writable, ...makeCaches(folders), ...ofUser]);
  // A right cannot be taken back beneath a folder, so /tmp stays closed if the user's files are in it.
  const guarded = real([folders.HOME, place.settingsDir, commonDir, dataHome()]);
  const shared = real(["/tmp", "/var/tmp", tmpdir()]).filter((path) => !guarded.some((each) => isInside(path, each)));
  // Chromium writes to /proc to make its own sandbox. Root could change the kernel's settings there.
  const system = process.getuid?.() === 0 ? DEVICES : [...DEVICES, "/proc"];

  // On OpenCode 2, a copy of the user's settings lies beside the worktrees.
  const settings = isInside(root, realPath(place.settingsDir))
    ? []
    : [join(dirname(root), ".opencode", "opencode.json")];
  const credentials = [...expand(CREDENTIALS, folders).filter(isAbsolute), ...settings, ...secretFiles];
  const readable = [top, ...listed(allowed.read), ...ofUser];
  return {
    write: [...own, ...shared, ...real(system), ...(writesGit ? [commonDir] : [])],
    sockets: [...own, ...real(SOCKETS), ...listed(allowed.sockets)],
    hidden: real(credentials.flatMap(withLinkedFiles)).flatMap((path) => exceptReadable(path, readable)),
    readOnly: !writesGit && own.some((path) => isInside(path, commonDir)) ? [commonDir] : [],
  };
}

/** What stays hidden of `path`. If the user lists one file in a hidden folder, the others stay hidden. */
function exceptReadable(path: string, readable: string[]): string[] {
  if (readable.some((each) => isInside(each, path))) return [];
  if (!readable.some((each) => isInside(path, each))) return [path];
  return readdirSync(path).flatMap((name) => exceptReadable(join(path, name), readable));
}
