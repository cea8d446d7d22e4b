import { posix } from "node:path";
import { hasFailed } from "../../checks/result.ts";
import { isManifest } from "../../checks/setup.ts";
import { languageOf } from "../../languages/index.ts";
import type { Copy } from "../../workspace/copy.ts";
import { entriesOf, type FileEntry } from "../../workspace/copy-files.ts";
import { contentsOf, isAnySource } from "./files.ts";
import type { Lab } from "./lab.ts";
import { isWorse, resultsOf } from "./results.ts";
import { type CopyRun, type RunOptions, runTests, type Variant } from "./run.ts";

// Tests in the copy may silently run the checkout's code, or an old build. Breaking the copy's files shows if they do.

export const NOT_COPYS_CODE = "no test fails when the copy's source is broken, so its tests may not run that source";

const MARK = "LoopCraft broke this file on purpose";
/** The line goes at the end of a file, where it leaves the exports and a build alone. Other languages get a syntax error. */
const breakOf = (path: string): string => languageOf(path)?.experiments.crash(MARK) ?? `)]} ${MARK}`;

/** For each copy, the areas whose code its tests were seen to run. The key is the run's `setting`, then the area. */
const proven = new WeakMap<Copy, Set<string>>();

/** An area is one language in one top folder of a package, such as `packages/api/src`. */
function areaOf(path: string, packages: Set<string>): string {
  let folder = posix.dirname(path);
  let top = folder;
  for (; folder !== "." && !packages.has(folder); folder = posix.dirname(folder)) top = folder;
  return `${top}\0${breakOf(path)}`;
}

interface Question extends RunOptions {
  variant: Variant;
  /** The variant's run with nothing broken. */
  run: CopyRun;
  /** Source files. It is enough that the tests run one of them. */
  files: string[];
}

/** The areas of these files, and all the source files in those areas. */
async function areasOf(lab: Lab, tree: string, files: string[]): Promise<{ areas: string[]; sources: FileEntry[] }> {
  const entries = await entriesOf(lab.repository.root, tree);
  const packages = new Set(entries.filter(({ path }) => isManifest(path)).map(({ path }) => posix.dirname(path)));
  const areas = [...new Set(files.map((path) => areaOf(path, packages)))];
  return { areas, sources: entries.filter(({ path }) => isAnySource(path) && areas.includes(areaOf(path, packages))) };
}

/** Records that a change to these files made a test fail. With several areas, it is not known which one was run. */
export async function markAsRun(lab: Lab, { variant, run, files }: Question): Promise<void> {
  const { areas } = await areasOf(lab, variant.tree, files);
  if (areas.length === 1) proven.set(lab.copy, new Set(proven.get(lab.copy)).add(run.setting + areas[0]));
}

/** Whether the tests run the copy's own version of one of these files, or of its neighbours. */
export async function runsCopysCode(lab: Lab, question: Question): Promise<boolean> {
  const { areas, sources } = await areasOf(lab, question.variant.tree, question.files);
  if (areas.some((area) => proven.get(lab.copy)?.has(question.run.setting + area))) return true;
  const versions = await contentsOf(lab, sources);
  const texts = new Map(question.variant.texts);
  for (const { path, now } of versions) texts.set(path, `${texts.get(path) ?? now}\n${breakOf(path)}\n`);
  if (versions.length === 0 || !(await isNoticed(lab, question, { ...question.variant, texts }))) return false;
  await markAsRun(lab, question);
  return true;
}

async function isNoticed(lab: Lab, { run, only, clean }: Question, broken: Variant): Promise<boolean> {
  const first = await runTests(lab, broken, { only, clean });
  if (showsMark(lab, first)) return true;
  // Without the mark the failure may be a flake, so it must come twice.
  if (isWorse(lab, run, first)) return isWorse(lab, run, await runTests(lab, broken, { only, clean }));
  return only !== undefined && showsMark(lab, await runTests(lab, broken, { clean }));
}

function showsMark(lab: Lab, run: CopyRun): boolean {
  const failed = resultsOf(lab, run).filter(hasFailed);
  const printed = [...failed.map(({ message }) => message), ...run.checks.map(({ output }) => output)];
  return failed.length > 0 && printed.some((text) => text?.includes(MARK));
}
