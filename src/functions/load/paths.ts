import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import { FILES, readText } from "../../base/files.ts";
import { shipped } from "../../base/package.ts";
import { openCodeConfig } from "../../base/paths.ts";

export type Origin = "role" | "project" | "user" | "built-in";

/** Where roles are found when the config names no folder. */
export const roleHomes = (dir: string): string[] => [join(dir, "rolebox"), join(openCodeConfig(), "rolebox")];

export function roleFolder(dir: string, agent: string, roles: Record<string, string>): string | undefined {
  const named = Object.entries(roles).find(([name]) => name.toLowerCase() === agent.toLowerCase())?.[1];
  if (named !== undefined) return resolve(dir, named.replace(/^~(?=\/)/, homedir));
  const folders = roleHomes(dir).flatMap((home) => [join(home, agent), join(home, agent.toLowerCase())]);
  return agent ? folders.find(existsSync) : undefined;
}

/** If several folders have a function of the same name, the first folder wins. */
export const functionFolders = (dir: string, role?: string): [Origin, string][] => [
  ...(role ? [["role", join(role, "functions")] as [Origin, string]] : []),
  ["project", join(dir, ".opencode", "functions")],
  ["user", join(openCodeConfig(), "functions")],
  ["built-in", shipped("functions")],
];

export const sessionFolder = (dir: string, session: string): string =>
  join(dir, FILES.store, "functions", encodeURIComponent(session).replaceAll(".", "%2E"));

/** A path as messages show it: relative to the project if it is inside the project. */
export function labelOf(dir: string, path: string): string {
  const inner = relative(dir, path);
  return inner.startsWith("..") || isAbsolute(inner) ? path : inner;
}

/** A cheap test that avoids loading the functions' code when there is no function file, role or stored state. */
export function mayBeInUse(dir: string, session: string): boolean {
  const own = functionFolders(dir).flatMap(([origin, folder]) => (origin === "built-in" ? [] : folder));
  if ([...own, ...roleHomes(dir), sessionFolder(dir, session)].some(existsSync)) return true;
  return readText(join(dir, FILES.config), Number.POSITIVE_INFINITY)?.includes('"roles"') ?? false;
}
