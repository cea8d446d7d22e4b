import { readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { orNothing } from "./problem.ts";

const dataOf = (program: string): string =>
  join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), program);

export const dataHome = (...path: string[]): string => join(dataOf("loopcraft"), ...path);

export const openCodeData = (): string => dataOf("opencode");

export const openCodeConfig = (): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");

/** Is false if `other` no longer exists, as after a rename. */
export const isSameFolder = (dir: string, other: string): boolean =>
  orNothing(() => realpathSync(other)) === realpathSync(dir);

/** Whether `path` is `folder` or lies beneath it. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return isAbsolute(path) && !isAbsolute(way) && way.split(sep)[0] !== "..";
}

/** How many links in a row are followed. A link may lead to itself. */
const MOST_LINKS = 8;

function follow(path: string, linksLeft: number): string {
  const real = orNothing(() => realpathSync.native(path));
  if (real) return real;
  const folder = follow(dirname(path), linksLeft);
  const target = linksLeft > 0 && orNothing(() => readlinkSync(path));
  return target ? follow(resolve(folder, target), linksLeft - 1) : join(folder, basename(path));
}

/** The real path of something that may not exist yet. A link to such a thing is followed too. */
export const realPath = (path: string): string => follow(path, MOST_LINKS);
