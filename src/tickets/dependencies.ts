import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTyped } from "../base/files.ts";
import { Problem } from "../base/problem.ts";
import { readFrontmatter } from "../chart/frontmatter.ts";
import { nameOfFile } from "./names.ts";

function isDone(file: string): boolean {
  const head = readFrontmatter(file, readTyped(file) ?? "").document.toJS() ?? {};
  const [, status = ""] = Object.entries(head).find(([key]) => key.toLowerCase() === "status") ?? [];
  return /^\P{L}*(done|complete|closed|merged|archived)/iu.test(String(status));
}

/** A tracker begins a file's name with its id, as in `task-1 - Add carts.md`. `task-1.2` is another task. */
const fileHasId = (file: string, id: string): boolean =>
  file.toLowerCase().startsWith(id) && /^(\.md$|[ _-])/i.test(file.slice(id.length));

/**
 * The tickets that a tracker's `dependencies` name by their ids. A task is left out if the tracker has it as done, or
 * has moved its file away, as trackers do with finished tasks.
 */
export function ticketsOfIds(file: string, ids: string[], names: ReadonlySet<string>): string[] {
  if (ids.length === 0) return [];
  const folder = dirname(file);
  const neighbours = readdirSync(folder).filter((name) => /\.md$/i.test(name));
  return ids.flatMap((id) => {
    const found = neighbours.find((name) => fileHasId(name, id.toLowerCase()));
    const name = nameOfFile(found ?? id);
    if (names.has(name)) return name;
    if (!found || isDone(join(folder, found))) return [];
    throw new Problem(`${file}: it depends on ${id}, which is not done. Queue "${found}" too, or mark that as done.`);
  });
}
