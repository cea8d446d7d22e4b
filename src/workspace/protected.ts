import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { requireLock } from "../base/fence.ts";
import { FILES, inStore, readBytes, textOf } from "../base/files.ts";
import { union } from "../base/lists.ts";
import { writeText } from "../base/write.ts";
import { overridePaths } from "../config/prompts.ts";
import type { WorkspaceState } from "./state.ts";

type Protected = WorkspaceState["protectedFiles"];

const bytesOf = (stored: string | null | undefined): Buffer => Buffer.from(stored ?? "", "base64");

export const protectedText = (files: Protected, path: string): string => textOf(bytesOf(files[path]));

/** The user's stage files, from the project's folder. A README there is not a stage. */
export function stagePaths(dir: string): string[] {
  const folder = join(dir, FILES.stages);
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => /^(?!\.|readme\.md$).+\.md$/i.test(name)).map((name) => `${FILES.stages}/${name}`);
}

/** Reads the files that the agent may not change once the plan is approved. */
export const readProtected = (dir: string): Protected =>
  Object.fromEntries(
    [FILES.plan, FILES.config, FILES.architecture, ...overridePaths(), ...stagePaths(dir)].map((path) => [
      path,
      readBytes(join(dir, path), path === FILES.plan ? Number.POSITIVE_INFINITY : undefined)?.toString("base64") ??
        null,
    ]),
  );

/** The protected files whose text has changed, and any new stage file. Line endings and a BOM do not count. */
export const changedProtected = (dir: string, files: Protected): string[] =>
  union(Object.keys(files), stagePaths(dir)).filter((path) => {
    const now = readBytes(join(dir, path), Number.POSITIVE_INFINITY) ?? Buffer.alloc(0);
    return textOf(now) !== protectedText(files, path);
  });

/** Restores the protected files, and names those that had changed. The user may have made the edit, so it is saved. */
export function undoProtected(dir: string, id: string, files: Protected): string {
  requireLock();
  const changed = changedProtected(dir, files);
  for (const path of changed) {
    const file = join(dir, path);
    const now = readBytes(file, Number.POSITIVE_INFINITY);
    if (now) writeText(inStore(dir, "loops", id, "undone", `${Date.now()}-${basename(path)}`), now);
    if (typeof files[path] === "string") writeText(file, bytesOf(files[path]));
    else rmSync(file, { force: true });
  }
  const copies = `${FILES.store}/loops/${id}/undone/`;
  return changed.length === 0
    ? ""
    : `A change to ${changed.join(", ")} was undone, and kept in ${copies}. To change these files, pause first.`;
}
