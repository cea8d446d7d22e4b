import { z } from "zod";
import { cut } from "../base/excerpt.ts";
import { FILES } from "../base/files.ts";
import { counted, some } from "../base/text.ts";
import { fingerprint } from "../checks/ratchet.ts";
import { Acceptance, type Evidence, Finding, findingsIn, placeOf, quoteOf } from "./evidence.ts";
import { EMPTY } from "./inspect.ts";

/** What failed, at the first stage that had something to refuse. */
export const Verdict = z.object({
  /** The stage's name; `empty` for a step that changed nothing, and `hook` for a commit that was refused. */
  stage: z.string(),
  /** The first few, of `count`. */
  faults: z.array(Finding),
  count: z.number(),
  /** Those of all the faults that the user may accept. */
  acceptable: z.array(Acceptance),
  fingerprint: z.string(),
  log: z.string().optional(),
});
export type Verdict = z.output<typeof Verdict>;

/** A correction is for one sitting: the first few failures, and more of the findings, which are short. */
const SHOWN = { failures: 8, findings: 30 };
const CHARACTERS = 6000;

const ranChecks = (stage: string): boolean => stage === "checks" || stage === "final";

const OWN_FILES = [FILES.state, FILES.plan, `${FILES.store}/`];

/** A formatter or spelling check may object to files that the agent cannot mend. */
function fixOf(stage: string, { fix, file, message }: Finding): string | undefined {
  const isTool = ranChecks(stage) || stage === "hook";
  if (!isTool || !OWN_FILES.some((own) => `${file} ${message}`.includes(own))) return fix;
  return `${OWN_FILES.join(", ")} are LoopCraft's, and are never committed. Leave them as they are, and add them to what this tool ignores.`;
}

/** These findings of a stage as a verdict, trimmed to what matters. */
export function verdictOn(stage: string, all: Finding[], log?: string): Verdict {
  const first = all.slice(0, ranChecks(stage) ? SHOWN.failures : SHOWN.findings);
  const each = Math.max(600, Math.floor(CHARACTERS / first.length));
  return {
    stage: all[0]?.key === EMPTY.key ? "empty" : stage,
    faults: first.map((fault) => ({ ...fault, message: cut(fault.message, each), fix: fixOf(stage, fault) })),
    count: all.length,
    acceptable: all.flatMap(({ source, key, file, message }) =>
      key ? { stage, key, file, ...(source === "review" && { message }) } : [],
    ),
    fingerprint: fingerprint(all),
    log,
  };
}

export const verdictOf = (evidence: Evidence): Verdict =>
  verdictOn(evidence.stage, findingsIn([evidence], "refusal"), evidence.log);

/** The doubts of all stages as one verdict. Each is accepted in the name of its own stage. */
export const doubtsIn = (evidence: Evidence[]): Verdict => ({
  ...verdictOn("doubt", findingsIn(evidence, "doubt")),
  acceptable: evidence.flatMap((each) => verdictOn(each.stage, findingsIn([each], "doubt")).acceptable),
});

export function headline({ stage, faults, count }: Verdict): string {
  const names = some([...new Set(faults.map(({ name, source }) => name || source))], 3);
  if (stage === "empty") return "no file was changed";
  if (stage === "hook") return "the pre-commit hook refused";
  if (stage === "review") return "the review objected";
  return `${counted(count, ranChecks(stage) ? "failure" : "finding")} (${cut(names, 200)})`;
}

/** The faults as the user reads them, each message cut to `characters`. */
export function describeFaults({ faults, count, log }: Verdict, characters = 500): string {
  const line = (fault: Finding): string =>
    `- ${placeOf(fault)}${fault.name && `${fault.name} `}[${fault.source}] ${cut(fault.message, characters)}\n${quoteOf(fault)}`.trimEnd();
  const rest = count > faults.length ? [`… and ${count - faults.length} more.`] : [];
  const lines = faults.map((fault) => line(fault).replace(/\n+/g, "\n    "));
  return [...lines, ...rest, ...(log ? [`Full output: ${log}`] : [])].join("\n");
}
