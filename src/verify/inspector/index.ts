import { posix } from "node:path";
import { changes, type FileChange } from "../../git/diff.ts";
import { mayHaveInlineTests, withTestsOf } from "../../languages/inline-tests.ts";
import { TooLarge } from "../../languages/parse.ts";
import type { TestRef } from "../evidence.ts";
import type { Attempt } from "./attempt.ts";
import { type Edit, withTexts } from "./edits.ts";
import { distinct, finding, type InspectorFinding, type TestFindings } from "./finding.ts";
import { addedLines } from "./lines.ts";
import { isSource, isUnparsedSource, isUnparsedTest } from "./paths.ts";
import { dangers } from "./patterns.ts";
import { projectRules } from "./rules.ts";
import { leaksIn } from "./secrets.ts";
import { loosenedSettings } from "./settings/loosened.ts";
import { runnerSettings } from "./settings/runners.ts";
import { checkScripts } from "./settings/scripts.ts";
import { silencedLines } from "./silenced.ts";
import { unfinishedCode } from "./source/unfinished.ts";
import { inspectTests } from "./tests/changed.ts";
import { inspectFixtures } from "./tests/fixtures.ts";
import { wholeFile } from "./tests/items.ts";

export type { Attempt } from "./attempt.ts";
export type { InspectorFinding } from "./finding.ts";

export interface Inspection extends TestFindings {
  /** The tests that the step adds, or adds rows to. */
  added: TestRef[];
  /** The tests that have a new name or suite, as they were called before. */
  renamed: TestRef[];
  /** The source files that the step adds, removes, or changes outside their inline tests. */
  source: string[];
  /** Every changed path, from the git root. */
  files: string[];
}

const NEW_FILE_LIMIT = 500;

/** The key is made from the step's base, so that accepting one large diff does not accept a later one. */
function tooLarge({ prefix, base }: Attempt, rule: string, message: string): InspectorFinding {
  const fix = "Add generated and downloaded files to .gitignore, and remove them from git.";
  return finding({ file: prefix || ".", rule, message, fix }, base);
}

function tooManyFiles(attempt: Attempt, changed: FileChange[]): InspectorFinding[] {
  const removed = changed.filter(({ after }) => !after);
  const added = changed.filter(({ before }) => !before);
  const moved = new Set(removed.map(({ path }) => posix.basename(path)));
  const count = Math.max(
    added.length - removed.length,
    added.filter(({ path }) => !moved.has(posix.basename(path))).length,
  );
  const message = `The step adds ${count} files, such as ${added[added.length >> 1]?.path}.`;
  return count < NEW_FILE_LIMIT ? [] : [tooLarge(attempt, "too-many-files", message)];
}

async function changedSource(edits: Edit[]): Promise<string[]> {
  const paths: string[] = [];
  for (const { path, old = "", now = "" } of edits.filter((edit) => isSource(edit.path) && edit.old !== edit.now)) {
    const withoutTests = async (text: string): Promise<string> =>
      (await withTestsOf(path, text, "")).replace(/\s+/g, "");
    if (!mayHaveInlineTests(path) || (await withoutTests(old)) !== (await withoutTests(now))) paths.push(path);
  }
  return paths;
}

/** The new test files in languages that are not parsed, and the changed files that they may test. */
function newUnparsedTests(edits: Edit[]): Pick<Inspection, "added" | "source"> {
  const moved = new Set(edits.filter(({ after }) => !after).map(({ path }) => posix.basename(path)));
  const added = edits.filter(({ path, before }) => !before && isUnparsedTest(path) && !moved.has(posix.basename(path)));
  const source = added.length > 0 ? edits.map(({ path }) => path).filter(isUnparsedSource) : [];
  return { added: added.map(({ path }) => wholeFile(path)), source };
}

async function inspectContents(attempt: Attempt, changed: FileChange[]): Promise<Omit<Inspection, "files">> {
  const edits = (await withTexts(attempt, changed)).filter(({ before, after }) => before !== after);
  const tests = await inspectTests(attempt, edits);
  const fixtures = await inspectFixtures(attempt, edits);
  const unparsed = newUnparsedTests(edits);
  const lines = addedLines(edits);
  const findings = [
    await leaksIn(attempt, edits, lines),
    dangers(lines),
    await projectRules(attempt, lines),
    silencedLines(attempt, lines),
    tests.findings,
    fixtures.findings,
    await runnerSettings(attempt, edits),
    await checkScripts(attempt, edits),
    await loosenedSettings(attempt, edits),
    await unfinishedCode(attempt, edits, lines),
  ].flat();
  return {
    findings,
    rewritten: [...tests.rewritten, ...fixtures.rewritten],
    changedTests: [...new Set([...tests.changedTests, ...fixtures.changedTests])],
    added: [...tests.added, ...unparsed.added],
    renamed: tests.renamed,
    source: [...(await changedSource(edits)), ...unparsed.source],
  };
}

/** Reads an attempt's diff for what must not be committed, and for what it does to the tests. Nothing is run. */
export async function inspect(attempt: Attempt): Promise<Inspection> {
  const changed = await changes(attempt, attempt.base, attempt.tree);
  const inspection = await inspectContents(attempt, changed).catch((error: unknown) => {
    if (!(error instanceof TooLarge)) throw error;
    const findings = [tooLarge(attempt, "diff-too-large", `${error.message}, so nothing in them was inspected.`)];
    return { findings, rewritten: [], changedTests: [], added: [], renamed: [], source: [] };
  });
  const findings = distinct([...tooManyFiles(attempt, changed), ...inspection.findings]);
  return { ...inspection, findings, files: changed.map(({ path }) => path) };
}
