import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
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

/** The real path of something that may not exist yet. */
export const realPath = (path: string): string =>
  orNothing(() => realpathSync.native(path)) ?? join(realPath(dirname(path)), basename(path));
