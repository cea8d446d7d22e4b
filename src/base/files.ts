import { isUtf8 } from "node:buffer";
import { closeSync, mkdirSync, openSync, readFileSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { requireLock } from "./fence.ts";
import { Problem } from "./problem.ts";

/** Where LoopCraft's files are, from the project's folder. */
export const FILES = {
  architecture: "ARCHITECTURE.md",
  config: ".opencode/loopcraft.json",
  plan: ".opencode/loop-plan.md",
  prompts: ".opencode/prompts",
  stages: ".opencode/stages",
  state: ".opencode/loop-state.json",
  store: ".opencode/loopcraft",
} as const;

/** Text with no BOM and no CR. */
export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");

const MAX_BYTES = 1_000_000;
const CHUNK_BYTES = 65_536;

const tooLong = (name: string, maxBytes: number): Problem =>
  new Problem(`${name} has more than ${maxBytes} bytes, which is the limit. Make it shorter.`);

/** Reads a pipe or a device, such as /dev/stdin. It has no size, and may never end. */
function readUnsized(path: string, maxBytes: number): Buffer {
  const file = openSync(path, "r");
  const buffer = Buffer.alloc(CHUNK_BYTES);
  const chunks: Buffer[] = [];
  try {
    for (let total = 0; total <= maxBytes; ) {
      const length = readSync(file, buffer);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(buffer.subarray(0, length)));
      total += length;
    }
    throw tooLong(path, maxBytes);
  } finally {
    closeSync(file);
  }
}

/** Returns undefined if the file does not exist. */
export function readBytes(path: string, maxBytes = MAX_BYTES): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const { size } = stats;
  if (stats.isDirectory()) throw new Problem(`${path} is not a file but a folder. Give a file.`);
  if (size > maxBytes) throw new Problem(`${path} has ${size} bytes, and the limit is ${maxBytes}. Make it shorter.`);
  return stats.isFile() ? readFileSync(path) : readUnsized(path, maxBytes);
}

export function readText(path: string, maxBytes?: number): string | undefined {
  const bytes = readBytes(path, maxBytes);
  return bytes && textOf(bytes);
}

/** Decodes a file that a person wrote. Bytes that are not UTF-8 would be misread, so they are refused. */
export function typedText(name: string, bytes: Uint8Array): string {
  const text = textOf(bytes);
  if (isUtf8(bytes) && !text.includes("\0")) return text;
  const line = text.slice(0, text.search(/[\0\ufffd]/)).split("\n").length;
  throw new Problem(`${name}:${line}: this is not UTF-8 text. Save the file as UTF-8.`);
}

export function readTyped(path: string, maxBytes?: number): string | undefined {
  const bytes = readBytes(path, maxBytes);
  return bytes && typedText(path, bytes);
}

export async function readStandardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let total = 0;
  for await (const chunk of process.stdin) {
    total += chunk.length;
    if (total > MAX_BYTES) throw tooLong("Standard input", MAX_BYTES);
    chunks.push(chunk);
  }
  return typedText("Standard input", Buffer.concat(chunks));
}

/** Returns a path in the project's store. Creates the path's folder, and a .gitignore for the store. */
export function inStore(dir: string, ...path: string[]): string {
  requireLock();
  const file = join(dir, FILES.store, ...path);
  const ignore = join(dir, FILES.store, ".gitignore");
  mkdirSync(dirname(file), { recursive: true });
  if (!statSync(ignore, { throwIfNoEntry: false })?.size) writeFileSync(ignore, "*\n");
  return file;
}
