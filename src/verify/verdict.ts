import { z } from "zod";
import { cut } from "../base/excerpt.ts";
import { FILES } from "../base/files.ts";
import { grouped } from "../base/grouped.ts";
import { union } from "../base/lists.ts";
import { counted, oneLine } from "../base/text.ts";
import { fingerprint } from "../checks/failures.ts";
import { Acceptance, type Evidence, Finding, findingsIn, placeOf, quoteOf } from "./evidence.ts";
import { EMPTY } from "./stages/inspector.ts";
import { AT_THE_END, HEADLINES, listsFailures, NO_CHANGE, quotesTool } from "./stages/traits.ts";

/** Why the gate refused, trimmed to what the agent or the user can take in. */
export const Verdict = z.object({
  stage: z.string(),
  /** The first few findings. There are `count` in all. Prompts and stored loops know the field by this name. */
  faults: z.array(Finding),
  count: z.number(),
  /** How many different names all of the findings have. */
  nameCount: z.number().optional(),
  /** Of all the findings, those that the user may accept. */
  acceptable: z.array(Acceptance),
  fingerprint: z.string(),
  log: z.string().optional(),
});
export type Verdict = z.output<typeof Verdict>;

/** How many are shown. A check's failures are long, and other findings are short. */
const SHOWN = { failures: 8, findings: 30 };
const CHARACTERS = 6000;

const OWN_FILES = [FILES.state, FILES.plan, `${FILES.store}/`];

/** A formatter or spelling check may object to LoopCraft's own files, which the agent cannot change. */
function fixOf(stage: string, { fix, file, message }: Finding): string | undefined {
  if (!quotesTool(stage) || !OWN_FILES.some((own) => `${file} ${message}`.includes(own))) return fix;
  return `${OWN_FILES.join(", ")} are LoopCraft's, and are never committed. Leave them as they are, and add them to what this tool ignores.`;
}

/** Each check or rule that found something is shown at least once. */
function shownOf(stage: string, all: Finding[]): Finding[] {
  const firstOfEach = [...grouped(all, ({ source }) => source).values()].flatMap((group) => group.slice(0, 1));
  const most = Math.max(firstOfEach.length, listsFailures(stage) ? SHOWN.failures : SHOWN.findings);
  const shown = new Set(union(firstOfEach, all).slice(0, most));
  return all.filter((finding) => shown.has(finding));
}

const namesOf = (findings: Finding[]): string[] => union(findings.map(({ name, source }) => name || source));

export function verdictFromFindings(stage: string, all: Finding[], log?: string): Verdict {
  const shown = shownOf(stage, all);
  const each = Math.max(600, Math.floor(CHARACTERS / shown.length));
  return {
    stage: all[0]?.key === EMPTY.key ? NO_CHANGE : stage,
    faults: shown.map((finding) => ({ ...finding, message: cut(finding.message, each), fix: fixOf(stage, finding) })),
    count: all.length,
    nameCount: namesOf(all).length,
    acceptable: all.flatMap(({ kind, key, file, message }) =>
      key ? { stage, key, file, ...(kind === "objection" && { message }) } : [],
    ),
    fingerprint: fingerprint(all),
    log,
  };
}

export const verdictOf = (evidence: Evidence): Verdict =>
  verdictFromFindings(evidence.stage, findingsIn([evidence], "refusal"), evidence.log);

/** The findings of several stages as one verdict. Each finding is accepted in the name of its own stage. */
function together(name: string, evidence: Evidence[], strength: Finding["strength"]): Verdict {
  const logs = evidence.flatMap((each) => (findingsIn([each], strength).length > 0 && each.log) || []);
  return {
    ...verdictFromFindings(name, findingsIn(evidence, strength), logs.join(", ") || undefined),
    acceptable: evidence.flatMap((each) => verdictFromFindings(each.stage, findingsIn([each], strength)).acceptable),
  };
}

export const doubtsIn = (evidence: Evidence[]): Verdict => together("doubt", evidence, "doubt");

export const refusalsIn = (evidence: Evidence[]): Verdict => together(AT_THE_END, evidence, "refusal");

export function headline({ stage, faults, count, nameCount = namesOf(faults).length }: Verdict): string {
  const named = namesOf(faults).slice(0, 3);
  const more = nameCount > named.length ? ` and ${nameCount - named.length} more` : "";
  const names = named.map((name) => oneLine(name, 100)).join(", ");
  return HEADLINES[stage] ?? `${counted(count, listsFailures(stage) ? "failure" : "finding")} (${names}${more})`;
}

/** The findings as the user reads them. Each message is cut to `characters`. */
export function describeFindings({ faults, count, log }: Verdict, characters = 500): string {
  const line = (each: Finding): string =>
    `- ${placeOf(each)}${each.name && `${each.name} `}[${each.source}] ${cut(each.message, characters)}\n${quoteOf(each)}`.trimEnd();
  const rest = count > faults.length ? [`… and ${count - faults.length} more.`] : [];
  const lines = faults.map((each) => line(each).replace(/\n+/g, "\n    "));
  return [...lines, ...rest, ...(log ? [`Full output: ${log}`] : [])].join("\n");
}
