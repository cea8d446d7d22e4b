import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { FILES, inStore, readBytes, textOf } from "../base/files.ts";
import { writeText } from "../base/write.ts";
import { overridePaths } from "../config/prompts.ts";
import type { WorkspaceState } from "./state.ts";

type Protected = WorkspaceState["protectedFiles"];

const bytesOf = (stored: string | null | undefined): Buffer => Buffer.from(stored ?? "", "base64");

export const protectedText = (files: Protected, path: string): string => textOf(bytesOf(files[path]));

/** The files that no turn may change once the plan is approved, as they stand. */
export const readProtected = (dir: string): Protected =>
  Object.fromEntries(
    [FILES.plan, FILES.config, FILES.architecture, ...overridePaths()].map((path) => [
      path,
      readBytes(join(dir, path), path === FILES.plan ? Number.POSITIVE_INFINITY : undefined)?.toString("base64") ??
        null,
    ]),
  );

/** Those that now say something else. Line endings and a BOM say nothing. */
export const changedProtected = (dir: string, files: Protected): string[] =>
  Object.keys(files).filter((path) => {
    const now = readBytes(join(dir, path), Number.POSITIVE_INFINITY) ?? Buffer.alloc(0);
    return textOf(now) !== protectedText(files, path);
  });

/** Puts them back, and names those that had changed. The edit may have been the user's, so a copy is kept. */
export function undoProtected(dir: string, id: string, files: Protected): string {
  const changed = changedProtected(dir, files);
  for (const path of changed) {
    const file = join(dir, path);
    const now = readBytes(file, Number.POSITIVE_INFINITY);
    if (now) writeText(inStore(dir, "loops", id, "undone", `${Date.now()}-${basename(path)}`), now);
    if (files[path] === null) rmSync(file, { force: true });
    else writeText(file, bytesOf(files[path]));
  }
  const copies = `${FILES.store}/loops/${id}/undone/`;
  return changed.length === 0
    ? ""
    : `A change to ${changed.join(", ")} was undone, and kept in ${copies}. To change these files, pause first.`;
}
