import { sha256 } from "../../base/hash.ts";
import { type Finding, STRENGTHS, type Strength, type TestRef } from "../evidence.ts";

/** `file` is from the git root. The message never holds a secret, but the quoted lines may. */
export type InspectorFinding = Finding & { file: string; key: string };

type Found = Pick<InspectorFinding, "file" | "line" | "message" | "old" | "new"> & { rule: string; fix: string };

/** `about` tells apart the findings of one rule in one file, wherever their lines move. It may be a secret. */
export function finding(
  { rule, strength = "refusal", ...found }: Found & { strength?: Strength },
  about = "",
): InspectorFinding {
  return { ...found, source: rule, name: "", strength, key: `${rule}:${found.file}:${sha256(about, 12)}` };
}

/** A change that is a doubt, unless the old version of the test passes on the new code. */
export interface Rewritten {
  /** As in the base tree. */
  test: TestRef;
  finding: InspectorFinding;
}

export interface TestFindings {
  findings: InspectorFinding[];
  rewritten: Rewritten[];
  /** Files with a reported, but not refused, change to their tests. The checks let tests vanish from these files. */
  changedTests: string[];
}

/** The fix for a change that only the user can allow. */
export const askFor = (undo: string): string =>
  `${undo}. If the step cannot be done without this change, report that you are blocked, and say why.`;

/** The fix for a doubt. The change may be right, so it never orders the agent to undo it. */
export const askWhether = (question: string): string =>
  `${question}? If it is, say why in your report. If it hides a bug, fix the code.`;

/** One finding for each key: the strongest. */
export function distinct(findings: InspectorFinding[]): InspectorFinding[] {
  const kept = new Map<string, InspectorFinding>();
  for (const each of findings) {
    const other = kept.get(each.key);
    if (!other || STRENGTHS.indexOf(each.strength) < STRENGTHS.indexOf(other.strength)) kept.set(each.key, each);
  }
  return [...kept.values()];
}
