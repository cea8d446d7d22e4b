import { existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, extname, isAbsolute, join, resolve } from "node:path";
import { sha256 } from "../base/hash.ts";
import { union } from "../base/lists.ts";
import { dataHome, isInside, realPath } from "../base/paths.ts";
import { orNothing, Problem } from "../base/problem.ts";
import type { Variables } from "../base/variables.ts";
import { removeAll } from "../base/write.ts";
import type { Allowed } from "../config/config.ts";
import { makeCaches } from "./caches.ts";
import { CREDENTIALS, DEVICES, HELD_BACK, SOCKETS } from "./defaults.ts";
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

/** A policy, with the secret variables that the command does not get, and the user's home. */
export type Confinement = Policy & { unset: string[]; home: string };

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
export const temporaryFolderOf = (root: string): string => join(tmpdir(), `loopcraft-${sha256(root, 10)}`);

/** What cannot be removed, such as a read-only folder that a test has made, is left to the system's own clean-up. */
export const removeTemporaryFolder = (root: string): Promise<void> =>
  removeAll(temporaryFolderOf(root)).catch(() => {});

function makeTemporaryFolder(root: string): string {
  const folder = temporaryFolderOf(root);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (stats.isDirectory() && stats.uid === process.getuid?.()) return folder;
  throw new Problem(`${folder} belongs to another user. Remove it, or set TMPDIR to a folder of your own.`);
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

const real = (paths: string[]): string[] => union(paths.map(realPath));

/** The credential files that exist, except those that the user allows. */
function hiddenPaths(
  place: Place,
  folders: Variables,
  secretFiles: string[],
  listed: Record<"read" | "write", string[]>,
): string[] {
  // On OpenCode 2, a copy of the user's settings lies beside the worktrees.
  const isWorktree = !isInside(realPath(place.root), realPath(place.settingsDir));
  const settings = isWorktree ? [join(dirname(place.root), ".opencode", "opencode.json")] : [];
  const credentials = [...expand(CREDENTIALS, folders).filter(isAbsolute), ...settings, ...secretFiles];
  return real(credentials.flatMap(withLinkedFiles)).flatMap((path) => {
    // Writing to `~/.config` is no reason to read the tokens beneath it.
    const written = listed.write.filter((each) => isInside(path, each));
    return exceptReadable(path, [realPath(place.root), ...listed.read, ...written]);
  });
}

/** The tester's files are in LoopCraft's data, and for a while in a copy. No setting lets the agent read them. */
export const heldBackFolders = (): string[] => real([dataHome(HELD_BACK), dataHome("copies")]);

const heldBackFrom = (top: string): string[] =>
  heldBackFolders().filter((folder) => existsSync(folder) && !isInside(folder, top));

/** `secretFiles` are hidden besides the usual credentials. */
export function policyFor(
  place: Place,
  allowed: Allowed,
  { purpose, cwd = place.root, writable = [] }: Request,
  env: Variables,
  secretFiles: string[],
): Policy {
  const folders = foldersOf(env);
  const listed = (paths: string[] = []): string[] =>
    real(expand(paths, folders).map((path) => resolve(place.settingsDir, path)));
  const commonDir = realPath(place.commonDir);
  const top = topOf(realPath(cwd), realPath(place.root));
  const writesGit = purpose !== undefined && top === realPath(place.root);

  const write = listed(allowed.write);
  for (const path of write.filter((each) => !extname(each))) orNothing(() => mkdirSync(path, { recursive: true }));
  // A writable folder makes all that is in it writable. So /tmp, or a cache, is left out if the user's files are in it.
  const guarded = real([folders.HOME, place.settingsDir, commonDir, dataHome()]);
  const isHarmless = (folder: string): boolean => !guarded.some((each) => isInside(folder, each));
  const caches = real(makeCaches(folders, top)).filter(isHarmless);
  const shared = real(["/tmp", "/var/tmp", tmpdir()]).filter(isHarmless);
  const own = [top, ...real([makeTemporaryFolder(place.root), ...writable]), ...caches, ...write];
  // Chromium writes to /proc to make its own sandbox. Root could change the kernel's settings there.
  const system = process.getuid?.() === 0 ? DEVICES : [...DEVICES, "/proc"];

  return {
    write: [...own, ...shared, ...real(system), ...(writesGit ? [commonDir] : [])],
    sockets: [...own, ...real(SOCKETS), ...listed(allowed.sockets)],
    hidden: [...hiddenPaths(place, folders, secretFiles, { read: listed(allowed.read), write }), ...heldBackFrom(top)],
    readOnly: !writesGit && own.some((path) => isInside(path, commonDir)) ? [commonDir] : [],
  };
}

/** What stays hidden of `path`. If the user lists one file in a hidden folder, the others stay hidden. */
function exceptReadable(path: string, readable: string[]): string[] {
  if (readable.some((each) => isInside(each, path))) return [];
  if (!readable.some((each) => isInside(path, each))) return [path];
  return readdirSync(path).flatMap((name) => exceptReadable(join(path, name), readable));
}
