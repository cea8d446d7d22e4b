import { randomUUID } from "node:crypto";
import {
  chmodSync,
  chownSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { cp, open, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { requireLock } from "./fence.ts";
import { orNothing } from "./problem.ts";

// write-file-atomic is not used: on a disk that is nearly full, it puts part of the text in place and reports no error.

interface Options {
  /** The mode of a new file. An existing file keeps its mode. */
  mode?: number;
  flush?: boolean;
}

/** Writes atomically: readers see the old text or the new text, never a part. Creates the folder if needed. */
export function writeText(path: string, text: string | Buffer, { mode, flush = true }: Options = {}): void {
  requireLock();
  mkdirSync(dirname(path), { recursive: true });
  const old = statSync(path, { throwIfNoEntry: false });
  const file = old ? realpathSync(path) : path;
  const temporary = `${file}.${randomUUID()}`;
  try {
    writeFileSync(temporary, text, { mode: old?.mode ?? mode, flush });
    // Some file systems have no owners or modes.
    if (old) orNothing(() => chownSync(temporary, old.uid, old.gid));
    if (old) orNothing(() => chmodSync(temporary, old.mode));
    requireLock();
    renameSync(temporary, file);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** For a file that is saved many times a second. Starts the flush to disk, but does not wait for it. */
export function writeTextQuickly(path: string, text: string): void {
  writeText(path, text, { flush: false });
  open(path)
    .then((file) => file.sync().finally(() => file.close()))
    .catch(() => {});
}

/** Removes a file, or a folder with all that is in it, if it exists. */
export async function removeAll(path: string): Promise<void> {
  requireLock();
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
  requireLock();
}

/** A named pipe, a socket or a device has no contents that could be copied. */
export function hasContents(file: string): boolean {
  const stats = lstatSync(file);
  return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
}

/** Copies a file, or a folder with all that has contents in it. Modes are kept, and links stay links. */
export async function copyAll(from: string, to: string): Promise<void> {
  requireLock();
  await cp(from, to, { recursive: true, verbatimSymlinks: true, filter: hasContents });
}
