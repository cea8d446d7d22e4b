import { join } from "node:path";
import { FILES, inStore } from "../../base/files.ts";
import { writeText } from "../../base/write.ts";
import { parseState, type Restored, readStateText } from "./state.ts";

// A folder has one state file. When a new loop starts, the old loop's state file is copied next to its journal.

const pathOf = (loop: string): string[] => ["loops", loop, "state.json"];

export function keepPast(dir: string, loop: string): void {
  const text = readStateText(dir);
  if (text !== undefined) writeText(inStore(dir, ...pathOf(loop)), text);
}

export function readPast(dir: string, loop: string): Restored | undefined {
  const text = readStateText(dir, join(FILES.store, ...pathOf(loop)));
  return text === undefined ? undefined : parseState(text);
}
