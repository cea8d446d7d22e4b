import { z } from "zod";
import type { EarlierResult } from "../checks/failures.ts";
import type { Check } from "../checks/find.ts";
import { Outcome } from "./requirements/spec.ts";

/** Strongest first. */
export const STRENGTHS = ["refusal", "doubt", "flag", "reminder", "caveat"] as const;
export type Strength = (typeof STRENGTHS)[number];

/** Something that a stage has to say: a failing test, a weakened one, a hook's refusal. */
export const Finding = z.object({
  /** The check's name, or the rule. */
  source: z.string(),
  name: z.string().default(""),
  file: z.string().optional(),
  /** In the new file. For removed code, in the old file. */
  line: z.number().optional(),
  message: z.string(),
  /** The lines that the finding is about, before and after the step. */
  old: z.string().optional(),
  new: z.string().optional(),
  fix: z.string().optional(),
  /**
   * A refusal fails the stage. The agent is asked once about a doubt or a reminder. If it then stands, the user must
   * accept the doubt, and the reminder becomes a caveat, which is a line in the report. A flag goes straight to the user.
   */
  strength: z.enum(STRENGTHS).default("refusal"),
  /** Identifies the finding across attempts. Only a finding that the user may accept has a key. */
  key: z.string().optional(),
  /** For a check's failure, what failed. For a reviewer's finding, "objection". For a requirement, its key. */
  kind: z.string().optional(),
  /** The failure may be a flake, since the same thing passed before. */
  passedBefore: z.boolean().optional(),
});
export type Finding = z.output<typeof Finding>;

/** The user has accepted this one finding of this stage. */
export const Acceptance = z.object({
  stage: z.string(),
  key: z.string(),
  file: z.string().optional(),
  /** An objection's text. The reviewer is shown it, and would otherwise raise it again in other words. */
  message: z.string().optional(),
});
export type Acceptance = z.output<typeof Acceptance>;

export const isAccepted = (accepted: Acceptance[], stage: string, { key }: Pick<Finding, "key">): boolean =>
  accepted.some((each) => each.stage === stage && each.key === key);

/** The source of a caveat which says that the final checks fail, and that the user has accepted that. */
export const ACCEPTED = "accepted";

export const Results = z.record(z.string(), z.custom<EarlierResult>());
export type Results = z.output<typeof Results>;

/** How many test files are in a language that the inspector parses, and how many are not. */
export const TestFiles = z.object({ parsed: z.number(), unparsed: z.number() });
export type TestFiles = z.output<typeof TestFiles>;

const TestRef = z.object({
  /** From the git root. */
  file: z.string(),
  /** As written in the source. "" stands for every test that the file holds or serves. */
  name: z.string(),
  /** The name, after those of its suites. */
  title: z.string(),
});
export type TestRef = z.output<typeof TestRef>;

/** A changed test. `finding` is raised unless the test's version in `base` passes on the new code. */
export const OldTest = z.object({ base: z.string(), test: TestRef, finding: Finding });
export type OldTest = z.output<typeof OldTest>;

/** What the inspector cannot decide by reading, and leaves to the experiments. */
const Undecided = z.object({
  rewritten: z.array(OldTest),
  /** New tests, and the source that they are to be run without. */
  added: z.array(TestRef),
  source: z.array(z.string()),
  /** What the step wrote and its commit would lack. */
  hidden: z.array(z.string()),
});
export type Undecided = z.output<typeof Undecided>;

export const Mutants = z.object({
  tried: z.number(),
  survived: z.array(z.object({ file: z.string(), line: z.number(), change: z.string() })),
});
export type Mutants = z.output<typeof Mutants>;

/** What one stage found out about one tree. */
export const Evidence = z.object({
  stage: z.string(),
  tree: z.string(),
  outcome: z.enum(["pass", "fail", "not measured"]),
  findings: z.array(Finding),
  /** Why the stage could not measure. */
  why: z.string().optional(),
  /** What the experiments showed, or why there was none, for the report. */
  lines: z.array(z.string()).optional(),
  /** The path of the log with the whole output. */
  log: z.string().optional(),
  /** For the later stages: files whose tests may vanish, tests that have a new name, and what needs an experiment. */
  changedTests: z.array(z.string()).optional(),
  renamedTests: z.array(TestRef).optional(),
  undecided: Undecided.optional(),
  /** The project's checks that were run, and their results by name. */
  checks: z.array(z.custom<Check>()).optional(),
  results: Results.optional(),
  /** The commands that failed for another reason than a named test. */
  brokenCommands: z.array(z.string()).optional(),
  /** The ids of the failures that the base has too. */
  failingOnBase: z.array(z.string()).optional(),
  /** The changed tests whose old versions passed. */
  stillPassing: z.array(OldTest).optional(),
  mutants: Mutants.optional(),
  /** What the tester's tests showed, and the source of those that fail. */
  requirements: z.array(Outcome).optional(),
  failedTests: z.string().optional(),
});
export type Evidence = z.output<typeof Evidence>;

/** Makes a finding that names no test and no rule of a linter. */
export const newFinding = (
  strength: Strength,
  source: string,
  rest: Omit<Finding, "strength" | "source" | "name">,
): Finding => ({ source, name: "", strength, ...rest });

export const caveat = (source: string, message: string): Finding => newFinding("caveat", source, { message });

export { placeOf } from "./flags.ts";

/** The old and the new lines, as a diff shows them. */
export const quoteOf = (finding: Pick<Finding, "old" | "new">): string =>
  [finding.old?.replace(/^(?=.)/gm, "- "), finding.new?.replace(/^(?=.)/gm, "+ ")].filter(Boolean).join("\n");

export const findingsIn = (evidence: Evidence[], ...strengths: Strength[]): Finding[] =>
  evidence.flatMap(({ findings }) => findings.filter(({ strength }) => strengths.includes(strength)));
