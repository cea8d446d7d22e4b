import { join } from "node:path";
import { FILES, inStore } from "../../base/files.ts";
import { writeText } from "../../base/write.ts";
import { parseState, type Restored, readStateText } from "./state.ts";

// A folder has one state file, so the one of a loop that has ended is kept beside its journal when the next begins.

const pathOf = (loop: string): string[] => ["loops", loop, "state.json"];

export function keepPast(dir: string, loop: string): void {
  const text = readStateText(dir);
  if (text !== undefined) writeText(inStore(dir, ...pathOf(loop)), text);
}

export function readPast(dir: string, loop: string): Restored | undefined {
  const text = readStateText(dir, join(FILES.store, ...pathOf(loop)));
  return text === undefined ? undefined : parseState(text);
}
