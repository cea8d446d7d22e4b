import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { union } from "../../base/lists.ts";
import { messageOf } from "../../base/problem.ts";
import type { Reading } from "../result.ts";
import { RUNNERS } from "../runners/index.ts";
import { readProbe } from "../runners/node.ts";

const SIZE_LIMIT = 32_000_000;
const USUAL_FOLDERS = [
  "test-results",
  "test-reports",
  "reports",
  ...RUNNERS.flatMap(({ modules }) => modules?.reports ?? []),
  "target/nextest",
];

const list = async (folder: string, recursive: boolean): Promise<string[]> =>
  (await readdir(folder, { recursive }).catch(() => [])).sort().map((name) => join(folder, name));

/** The reports in the folder that the runners were given. */
export const requestedReports = async (folder: string, output: string): Promise<Reading[]> =>
  readAll(
    (await list(folder, false)).filter((file) => /\.(json|xml|trx)$/.test(file)),
    output,
  );

/** How many folders deep a module may lie. */
const MODULE_DEPTH = 3;

/** The folders of reports in the modules below `dir`. In a project of another kind, nothing is searched. */
async function inModules(dir: string, depth = 0): Promise<string[]> {
  const entries = await readdir(dir, { withFileTypes: true }).catch(() => []);
  const own = RUNNERS.flatMap(({ modules }) =>
    entries.some(({ name }) => modules?.manifest.test(name)) ? (modules?.reports ?? []) : [],
  );
  if (depth === 0 && own.length === 0) return [];
  const below = entries.filter(
    (entry) =>
      depth < MODULE_DEPTH && entry.isDirectory() && !/^(\.|(src|target|build|node_modules)$)/.test(entry.name),
  );
  const nested = await Promise.all(below.map(({ name }) => inModules(join(dir, name), depth + 1)));
  return [...own.map((name) => join(dir, name)), ...nested.flat()];
}

/** JUnit files written since `began`, in the usual places or at a path that `text` mentions. */
export async function strayReports(dir: string, began: number, text: string): Promise<Reading[]> {
  const named = text.split(/[\s"'=]+/).map((word) => resolve(dir, word));
  const folders = union(
    USUAL_FOLDERS.map((name) => join(dir, name)),
    await inModules(dir),
  ).filter(existsSync);
  const usual = await Promise.all([list(dir, false), ...folders.map((folder) => list(folder, true))]);
  const files = [...new Set([...named, ...usual.flat()])].filter((file) => file.endsWith(".xml"));
  const stats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  const fresh = files.filter((_, index) => stats[index]?.isFile() && stats[index].mtimeMs >= began);
  return readAll(fresh, "");
}

async function readAll(files: string[], output: string): Promise<Reading[]> {
  const readings: (Reading | undefined)[] = [];
  for (const file of files) readings.push(await read(file, output));
  return readings.filter((reading) => reading !== undefined);
}

async function read(file: string, output: string): Promise<Reading | undefined> {
  try {
    if ((await stat(file)).size > SIZE_LIMIT) throw new Error(`it is over ${SIZE_LIMIT / 1e6} MB`);
    if (file.endsWith(".json")) return await readProbe(file, output);
    if (file.endsWith(".trx")) return await (await import("./trx.ts")).readTrx(file);
    return await (await import("./junit.ts")).readJUnit(file);
  } catch (error) {
    return { tests: [], incomplete: `its report cannot be read: ${messageOf(error)}` };
  }
}
