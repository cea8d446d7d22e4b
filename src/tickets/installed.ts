import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openCodeConfig } from "../base/paths.ts";
import type { Repository } from "../git/repository.ts";
import type { TicketContext } from "./context.ts";

// OpenCode 1 installs its plugin package into each `.opencode` that lacks it, and its first request waits for that.
// With no network, the wait is over a minute. So a new folder gets links to an install that exists.

const INSTALLED = ["node_modules", "package.json", "package-lock.json"];

const entryAt = (path: string): ReturnType<typeof lstatSync> => lstatSync(path, { throwIfNoEntry: false });

/** Links what the project in `dir` lacks of the install in the folder `from`. Returns the links' paths from `dir`. */
export function linkInstalled(from: string, dir: string): string[] {
  const names = INSTALLED.filter((name) => existsSync(join(from, name)) && !entryAt(join(dir, ".opencode", name)));
  for (const name of names) {
    mkdirSync(join(dir, ".opencode"), { recursive: true });
    symlinkSync(join(from, name), join(dir, ".opencode", name));
  }
  return names.map((name) => `.opencode/${name}`);
}

/** Gives a fresh clone the install in the user's own config folder, unless the project lists packages of its own. */
export function linkGlobalInstall(dir: string): void {
  const folder = join(dir, ".opencode");
  if (existsSync(folder) && !INSTALLED.some((name) => entryAt(join(folder, name))))
    linkInstalled(openCodeConfig(), dir);
}

/** If the checkout has moved, the links to its install are made again. */
export function repairLinks(checkout: Repository, { dir }: TicketContext): void {
  for (const name of INSTALLED) {
    const link = join(dir, ".opencode", name);
    const target = join(checkout.dir, ".opencode", name);
    if (existsSync(link) || !entryAt(link)?.isSymbolicLink()) continue;
    rmSync(link);
    if (existsSync(target)) symlinkSync(target, link);
  }
}
