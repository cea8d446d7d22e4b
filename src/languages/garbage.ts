import { createRequire } from "node:module";
import { processWide } from "../base/process-wide.ts";

const BATCH = 250;

/**
 * Bun counts the parser's WebAssembly memory as live heap, and lets garbage grow in proportion: to over 1 GB for a
 * large file. Collecting young objects takes about a millisecond. Node needs none of this.
 */
export function collectGarbage(full = false): void {
  if (process.versions.bun) createRequire(import.meta.url)("bun:jsc")[full ? "fullGC" : "edenGC"]();
}

const FULL_AFTER_CHARACTERS = 500_000;
const parsed = processWide("parsed", { characters: 0 });

/** A syntax tree outlives the quick collections, so only a full collection frees the trees of earlier files. */
export function collectBeforeParsing(source: string): void {
  parsed.characters += source.length;
  if (parsed.characters < FULL_AFTER_CHARACTERS) return;
  parsed.characters = 0;
  collectGarbage(true);
}

/** For long loops: collects garbage once in each batch of items. */
export function collectEvery(index: number): void {
  if (index % BATCH === BATCH - 1) collectGarbage();
}

/** `map`, with a garbage collection after each batch. */
export const mapCollecting = <T, R>(items: Iterable<T>, map: (item: T) => R): R[] =>
  Array.from(items, (item, index) => {
    collectEvery(index);
    return map(item);
  });
