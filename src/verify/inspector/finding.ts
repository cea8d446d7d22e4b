import { createHash } from "node:crypto";

/** Strongest first. The agent is told of a reminder once. If it remains, it becomes a caveat. */
const STRENGTHS = ["refusal", "doubt", "reminder", "caveat"] as const;
export type Strength = (typeof STRENGTHS)[number];

export interface InspectorFinding {
  /** From the git root. */
  file: string;
  /** In the new file. For removed code, in the old file. */
  line?: number;
  rule: string;
  strength: Strength;
  /** What is wrong. Never holds a secret. */
  message: string;
  /** What to do about it. */
  fix: string;
  /** A few lines from before and after the step. They are quoted as they are, so they may hold a secret. */
  old?: string;
  new?: string;
  /** Stays the same for the same problem, across attempts and when its lines move. */
  key: string;
}

/** The default strength is "refusal". `about` tells apart the findings of one rule in one file, and may be a secret. */
export function finding(
  found: Omit<InspectorFinding, "key" | "strength"> & { strength?: Strength },
  about = "",
): InspectorFinding {
  const hash = createHash("sha256").update(about).digest("hex").slice(0, 12);
  return { strength: "refusal", ...found, key: `${found.rule}:${found.file}:${hash}` };
}

export interface TestRef {
  /** From the git root. */
  file: string;
  /** As written in the source. "" stands for every test that the file holds or serves. */
  name: string;
  /** The name, after those of its suites. */
  title: string;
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
