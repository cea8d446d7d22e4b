import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { isInside } from "../base/paths.ts";
import { orNothing } from "../base/problem.ts";
import type { Variables } from "../base/variables.ts";
import { CACHES, CARGO_LOCKS } from "./defaults.ts";
import { expand } from "./paths.ts";

function onMacOs(folders: Variables): Variables {
  const library = join(folders.HOME ?? "", "Library");
  return { ...folders, CACHE: join(library, "Caches"), DATA: library };
}

/**
 * Makes the caches of the installed tools, and returns those that exist outside the work tree `top`. Landlock can allow
 * only what exists, and a confined tool could not make its own cache.
 */
export function makeCaches(folders: Variables, top: string): string[] {
  const path = folders.PATH?.split(delimiter) ?? [];
  const isInstalled = (program: string): boolean => path.some((folder) => existsSync(join(folder, program)));
  // macOS has a folder of its own for caches, but many tools use Linux's there too.
  const systems = [folders, ...(process.platform === "darwin" ? [onMacOs(folders)] : [])];
  const caches = CACHES.flatMap(([programs, paths]) => {
    const all = systems
      .flatMap((each) => expand(paths, each))
      .filter((each) => isAbsolute(each) && !isInside(top, each));
    const missing = all.filter((each) => !existsSync(each));
    if (missing.length > 0 && programs.some(isInstalled))
      for (const each of missing) orNothing(() => mkdirSync(each, { recursive: true }));
    return all;
  });
  const locks = CARGO_LOCKS.map((name) => join(folders.CARGO_HOME ?? "", name));
  for (const lock of locks) orNothing(() => writeFileSync(lock, "", { flag: "wx" }));
  return [...caches, ...locks].filter((each) => existsSync(each));
}
