import { posix } from "node:path";
import { type Change, changes } from "../../git/diff.ts";
import { audit } from "./code/audit.ts";
import { refOf } from "./code/guarded.ts";
import { type Edit, TooLarge, withTexts } from "./edits.ts";
import { distinct, type Finding, finding, type Judged, type TestRef } from "./finding.ts";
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
import type { Step } from "./step.ts";
import { changedTests, newTestCode } from "./tests.ts";

export type { Finding, TestRef } from "./finding.ts";
export type { Step } from "./step.ts";

export interface Inspection extends Judged {
  /** The tests that the step adds, or adds rows to. */
  added: TestRef[];
  /** The source files that it adds, changes or removes, other than in their tests. */
  source: string[];
  /** Every changed path, from the git root. */
  files: string[];
}

const NEW_FILE_LIMIT = 500;

/** Keyed by the step's base, so that accepting one large diff accepts no later one. */
const oversize = (step: Step, rule: string, message: string): Finding =>
  finding(
    {
      file: step.prefix || ".",
      rule,
      message,
      fix: "Add what is generated or downloaded to .gitignore, and take it out of git.",
    },
    step.base,
  );

function flood(step: Step, changed: Change[]): Finding[] {
  const moved = new Set(changed.filter(({ after }) => !after).map(({ path }) => posix.basename(path)));
  const added = changed.filter(({ before }) => !before);
  const count = Math.max(
    added.length - changed.filter(({ after }) => !after).length,
    added.filter(({ path }) => !moved.has(posix.basename(path))).length,
  );
  return count < NEW_FILE_LIMIT
    ? []
    : [oversize(step, "too-many-files", `The step adds ${count} files, such as ${added[added.length >> 1]?.path}.`)];
}

async function ofLines(step: Step, edits: Edit[], lines: Line[]): Promise<Finding[]> {
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  return [
    await secrets(edits, lines),
    await copiedValues(step, step.secrets ?? [], lines),
    conflictMarkers(lines, (file) => byPath.get(file)?.now ?? ""),
    dangers(lines, byPath),
    await projectRules(step, lines),
    silencedLines(step, edits, lines),
  ].flat();
}

async function ofSource(step: Step, edits: Edit[], lines: Line[]): Promise<Finding[]> {
  const [found, cases]: [Finding[][], SpecialCase[][]] = [[], []];
  for await (const file of writtenSource(edits, lines)) {
    step.signal?.throwIfAborted();
    found.push(await stubs(step, file));
    cases.push(specialCases(file));
  }
  return [...found.flat(), ...(await answeringTests(step, cases.flat()))];
}

const ofSettings = async (step: Step, edits: Edit[]): Promise<Finding[]> =>
  [await runnerSettings(step, edits), await checkScripts(step, edits), await loosenedSettings(step, edits)].flat();

type Reading = Omit<Inspection, "files">;

async function ofTests(step: Step, edits: Edit[]): Promise<Reading> {
  const audited = await audit(edits, step.signal);
  const code = await changedTests(step, edits, audited);
  const data = await fixtures(step, edits);
  return {
    findings: [...code.findings, ...(await newTestCode(step, audited)), ...data.findings],
    rewritten: [...code.rewritten, ...data.rewritten],
    changedTests: [...new Set([...code.changedTests, ...data.changedTests])],
    added: [...audited.fresh, ...audited.grown].filter(({ name }) => !/^mod \w+$/.test(name)).map(refOf),
    source: changedSource(edits, audited),
  };
}

async function read(step: Step, changed: Change[]): Promise<Reading> {
  const edits = await withTexts(step, changed);
  const tests = await ofTests(step, edits);
  const lines = addedLines(edits);
  const written = await ofLines(step, edits, lines);
  const settings = await ofSettings(step, edits);
  return { ...tests, findings: [...written, ...tests.findings, ...settings, ...(await ofSource(step, edits, lines))] };
}

function unread(step: Step, error: unknown): Reading {
  if (!(error instanceof TooLarge)) throw error;
  const findings = [oversize(step, "diff-too-large", `${error.message}, so nothing in them was inspected.`)];
  return { findings, rewritten: [], changedTests: [], added: [], source: [] };
}

/** Reads an attempt's diff for what must not be committed, and for what it does to the tests. It runs nothing. */
export async function inspect(step: Step): Promise<Inspection> {
  const changed = await changes(step, step.base, step.tree);
  const reading = await read(step, changed).catch((error: unknown) => unread(step, error));
  const findings = distinct([...flood(step, changed), ...reading.findings]);
  return { ...reading, findings, files: changed.map(({ path }) => path) };
}
