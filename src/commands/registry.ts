import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readText } from "../base/files.ts";
import { orNothing } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import type { Repository } from "../git/repository.ts";
import { backgroundOf } from "../workspace/background.ts";

/** A loop's id, its project's folder, and the top of its work tree. */
const Entry = z.object({ name: z.string(), dir: z.string(), root: z.string() });
type Entry = z.output<typeof Entry>;

// Loops are registered in git's common folder, which every project and work tree of a repository can find.
const folderOf = ({ commonDir }: Repository): string => join(commonDir, "loopcraft", "loops");

export function register(repository: Repository, name: string): void {
  // A background loop is found by its ticket.
  if (backgroundOf(repository.dir)) return;
  const file = join(folderOf(repository), `${name}.json`);
  const text = JSON.stringify({ name, dir: repository.dir, root: repository.root } satisfies Entry);
  if (readText(file) !== text) writeText(file, text);
}

/** A damaged entry is left out. Its loop writes it again when it next runs. */
const readEntry = (file: string): Entry[] => orNothing(() => [Entry.parse(JSON.parse(readText(file) ?? ""))]) ?? [];

export function registered(repository: Repository): Entry[] {
  const folder = folderOf(repository);
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(".json")) : [];
  return files.flatMap((file) => readEntry(join(folder, file)));
}
