import { realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../../base/problem.ts";
import { writeText } from "../../base/write.ts";
import type { Check } from "../../checks/find.ts";
import { type CheckRun, runCheck } from "../../checks/run.ts";
import type { Contents, Copy } from "../../workspace/copy.ts";
import { clearWayTo, takeFromTree } from "../../workspace/copy-files.ts";
import { inCheckTurn } from "../../workspace/lock.ts";
import { ownPythonPath } from "../../workspace/python-path.ts";
import { withCheckoutPackages, withoutVenv } from "./borrow.ts";
import type { Lab } from "./lab.ts";

/** A tree, altered for one run. Paths are from the git root. */
export interface Variant {
  tree: string;
  /** These paths are taken from another tree. A path that the other tree lacks is removed. */
  from?: { tree: string; paths: string[] };
  /** The new text of some files. It is written last. */
  texts?: Map<string, string>;
  /** Files that replace whatever is at their paths, and are removed again after the run. */
  heldBack?: Map<string, string>;
}

export interface RunOptions {
  /** The test files that matter, from the git root. */
  only?: string[];
  /** Do not use the packages that are installed in the checkout. */
  clean?: boolean;
  /** Remove any earlier install or build first. */
  fresh?: boolean;
}

export interface CopyRun {
  checks: CheckRun[];
  /** Two runs with the same value look for their code and packages in the same places. */
  setting: string;
  hasSetup: boolean;
}

export const isBuild = ({ kind, name, command }: Check): boolean =>
  kind !== "test" && kind !== "lint" && /\b(build|compile|generate|codegen|bundle)\b/i.test(`${name} ${command}`);

/** The checks that run tests. If no check is known to, every check but linters, type checks and builds counts. */
export function suitesOf({ checks }: Lab): Check[] {
  const tests = checks.filter(({ kind }) => kind === "test");
  return tests.length > 0 ? tests : checks.filter((check) => check.kind === "other" && !isBuild(check));
}

/** Runs the tests on a variant, after the builds that they may need. */
export async function runTests(lab: Lab, variant: Variant, options: RunOptions = {}): Promise<CopyRun> {
  const suites = suitesOf(lab);
  if (suites.length === 0) throw new Problem("no check runs tests");
  return runChecksInCopy(lab, [...lab.checks.filter(isBuild), ...suites], variant, options);
}

export function runChecksInCopy(lab: Lab, checks: Check[], variant: Variant, options: RunOptions): Promise<CopyRun> {
  const { copy, signal } = lab;
  for (const check of checks) refuseCheckoutPath(lab, check);
  const work = async (dir: string, contents: Contents): Promise<CopyRun> => {
    try {
      await alter(copy.root, variant);
      return await inCheckTurn(lab.repository, lab.concurrent ?? 1, signal, () =>
        runIn(lab, checks, variant, dir, contents, options),
      );
    } finally {
      for (const path of variant.heldBack?.keys() ?? []) await clearWayTo(copy.root, path);
    }
  };
  return copy.use(variant.tree, work, signal, { ...options, bare: lab.bare });
}

/** For each copy, its last run of all tests on an unaltered tree. The key names the tree and what the copy had with it. */
const lastRuns = new WeakMap<Copy, { key: string; runs: CheckRun[] }>();

/** The runs of these checks if all of them have just passed in the same conditions, or else none. */
function earlierRuns({ copy }: Lab, key: string, checks: Check[]): CheckRun[] {
  const last = lastRuns.get(copy);
  const passed = last?.key === key ? last.runs.filter((run) => run.outcome === "passed" && !run.incomplete) : [];
  const runs = checks.flatMap((check) => {
    const run = passed.find((each) => each.check.command === check.command);
    return run ? { ...run, check } : [];
  });
  return runs.length === checks.length ? runs : [];
}

async function runIn(
  lab: Lab,
  checks: Check[],
  variant: Variant,
  dir: string,
  contents: Contents,
  options: RunOptions,
): Promise<CopyRun> {
  const { setup, manifests } = contents;
  const own = setup ? contents.env : { ...contents.env, ...ownPythonPath(dir, contents.env.PYTHONPATH) };
  const borrowed = setup || options.clean ? undefined : withCheckoutPackages(lab, own);
  const only = options.only?.map((file) => join(lab.copy.root, file));
  const shared = { dir, exec: lab.exec, env: borrowed ?? own, only, signal: lab.signal };
  const isPlain = !variant.from && !variant.texts && !variant.heldBack && !only;
  const key = JSON.stringify([variant.tree, manifests, Boolean(borrowed), contents.hasIgnored]);
  const runs = isPlain && !options.clean ? earlierRuns(lab, key, checks) : [];
  for (const check of checks.slice(runs.length)) {
    const command = borrowed ? withoutVenv(check.command) : check.command;
    runs.push({ ...(await runCheck({ ...check, command }, { ...shared, timeoutMs: lab.timeoutMs(check) })), check });
  }
  if (isPlain) lastRuns.set(lab.copy, { key, runs });
  const setting = JSON.stringify([manifests, Boolean(borrowed), lab.checks]);
  return { checks: runs, setting, hasSetup: Boolean(setup) };
}

/** A command with the checkout's path in it would test the checkout. A path to an installed program is fine. */
function refuseCheckoutPath({ repository }: Lab, { name, command }: Check): void {
  const [, ...rests] = command.split(repository.root);
  if (rests.some((rest) => !/^[\w.-]|^\S*\/(node_modules|\.?venv)\//.test(rest)))
    throw new Problem(`the check "${name}" names the checkout by its full path`);
}

async function alter(root: string, { from, texts, heldBack }: Variant): Promise<void> {
  if (from) await takeFromTree(root, from.tree, from.paths);
  for (const [path, text] of texts ?? []) {
    const file = join(root, path);
    // The variant may lack the file, and a link may lead out of the copy.
    if ((await realpath(file).catch(() => undefined)) === file) await writeFile(file, text);
  }
  for (const [path, text] of heldBack ?? []) {
    await clearWayTo(root, path);
    writeText(join(root, path), text, { flush: false });
  }
}
