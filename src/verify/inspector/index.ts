import { posix } from "node:path";
import { type Change, changes } from "../../git/diff.ts";
import type { Attempt } from "./attempt.ts";
import { audit } from "./code/audit.ts";
import { refOf } from "./code/guarded.ts";
import { type Edit, TooLarge, withTexts } from "./edits.ts";
import { distinct, finding, type InspectorFinding, type TestFindings, type TestRef } from "./finding.ts";
import { fixtures } from "./fixtures.ts";
import { addedLines, type Line } from "./lines.ts";
import { loosenedSettings } from "./loosened.ts";
import { conflictMarkers, dangers } from "./patterns.ts";
import { projectRules } from "./rules.ts";
import { checkScripts } from "./scripts.ts";
import { copiedValues, secrets } from "./secrets.ts";
import { runnerSettings } from "./settings.ts";
import { silencedLines } from "./silenced.ts";
import { changedSource } from "./source/changed.ts";
import { answeringTests, type SpecialCase, specialCases } from "./source/special-cases.ts";
import { stubs } from "./source/stubs.ts";
import { writtenSource } from "./source/written.ts";
import { changedTests, newTestCode } from "./tests.ts";

export type { Attempt } from "./attempt.ts";
export type { InspectorFinding, TestRef } from "./finding.ts";

export interface Inspection extends TestFindings {
  /** The tests that the step adds, or adds rows to. */
  added: TestRef[];
  /** The source files that it adds, changes or removes, other than in their tests. */
  source: string[];
  /** Every changed path, from the git root. */
  files: string[];
}

const NEW_FILE_LIMIT = 500;

/** Keyed by the step's base, so that accepting one large diff accepts no later one. */
const oversize = (attempt: Attempt, rule: string, message: string): InspectorFinding =>
  finding(
    {
      file: attempt.prefix || ".",
      rule,
      message,
      fix: "Add what is generated or downloaded to .gitignore, and take it out of git.",
    },
    attempt.base,
  );

function flood(attempt: Attempt, changed: Change[]): InspectorFinding[] {
  const moved = new Set(changed.filter(({ after }) => !after).map(({ path }) => posix.basename(path)));
  const added = changed.filter(({ before }) => !before);
  const count = Math.max(
    added.length - changed.filter(({ after }) => !after).length,
    added.filter(({ path }) => !moved.has(posix.basename(path))).length,
  );
  return count < NEW_FILE_LIMIT
    ? []
    : [oversize(attempt, "too-many-files", `The step adds ${count} files, such as ${added[added.length >> 1]?.path}.`)];
}

async function ofLines(attempt: Attempt, edits: Edit[], lines: Line[]): Promise<InspectorFinding[]> {
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  return [
    await secrets(edits, lines),
    await copiedValues(attempt, attempt.secrets ?? [], lines),
    conflictMarkers(lines, (file) => byPath.get(file)?.now ?? ""),
    dangers(lines, byPath),
    await projectRules(attempt, lines),
    silencedLines(attempt, edits, lines),
  ].flat();
}

async function ofSource(attempt: Attempt, edits: Edit[], lines: Line[]): Promise<InspectorFinding[]> {
  const [found, cases]: [InspectorFinding[][], SpecialCase[][]] = [[], []];
  for await (const file of writtenSource(edits, lines)) {
    attempt.signal?.throwIfAborted();
    found.push(await stubs(attempt, file));
    cases.push(specialCases(file));
  }
  return [...found.flat(), ...(await answeringTests(attempt, cases.flat()))];
}

const ofSettings = async (attempt: Attempt, edits: Edit[]): Promise<InspectorFinding[]> =>
  [
    await runnerSettings(attempt, edits),
    await checkScripts(attempt, edits),
    await loosenedSettings(attempt, edits),
  ].flat();

type Reading = Omit<Inspection, "files">;

async function ofTests(attempt: Attempt, edits: Edit[]): Promise<Reading> {
  const audited = await audit(edits, attempt.signal);
  const code = await changedTests(attempt, edits, audited);
  const data = await fixtures(attempt, edits);
  return {
    findings: [...code.findings, ...(await newTestCode(attempt, audited)), ...data.findings],
    rewritten: [...code.rewritten, ...data.rewritten],
    changedTests: [...new Set([...code.changedTests, ...data.changedTests])],
    added: [...audited.fresh, ...audited.grown].filter(({ name }) => !/^mod \w+$/.test(name)).map(refOf),
    source: changedSource(edits, audited),
  };
}

async function read(attempt: Attempt, changed: Change[]): Promise<Reading> {
  const edits = await withTexts(attempt, changed);
  const tests = await ofTests(attempt, edits);
  const lines = addedLines(edits);
  const written = await ofLines(attempt, edits, lines);
  const settings = await ofSettings(attempt, edits);
  return {
    ...tests,
    findings: [...written, ...tests.findings, ...settings, ...(await ofSource(attempt, edits, lines))],
  };
}

function unread(attempt: Attempt, error: unknown): Reading {
  if (!(error instanceof TooLarge)) throw error;
  const findings = [oversize(attempt, "diff-too-large", `${error.message}, so nothing in them was inspected.`)];
  return { findings, rewritten: [], changedTests: [], added: [], source: [] };
}

/** Reads an attempt's diff for what must not be committed, and for what it does to the tests. It runs nothing. */
export async function inspect(attempt: Attempt): Promise<Inspection> {
  const changed = await changes(attempt, attempt.base, attempt.tree);
  const reading = await read(attempt, changed).catch((error: unknown) => unread(attempt, error));
  const findings = distinct([...flood(attempt, changed), ...reading.findings]);
  return { ...reading, findings, files: changed.map(({ path }) => path) };
}
