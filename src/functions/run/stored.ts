import { join } from "node:path";
import { z } from "zod";
import { readText } from "../../base/files.ts";
import { messageOf, Problem } from "../../base/problem.ts";
import { StoredCondition } from "../../chart/condition.ts";
import { Value } from "../../chart/value.ts";
import { sessionFolder } from "../load/paths.ts";
import { ARTIFACT_NAME } from "../load/schema.ts";

export const VERSION = 1;
export const MAX_STORED_BYTES = 100_000_000;
export const PHASES = ["inactive", "gated", "active", "complete"] as const;
export type Phase = (typeof PHASES)[number];

const strings = z.array(z.string()).default([]);

/** The context of a function's actor. Every key has a default, so that a file from an earlier release opens. */
export const Memory = z.object({
  params: z.record(z.string(), z.string()).default({}),
  /** The params that the user gave, either to this function or to the function that handed over to it. */
  given: z.record(z.string(), z.string()).default({}),
  /** When the run began, by the session store's clock. */
  since: z.number().default(0),
  /** The agent whose role supplied the function. Other agents do not see the function. */
  role: z.string().optional(),
  locked: z.boolean().default(false),
  auto: z.boolean().default(false),
  state: z.record(z.string(), z.unknown()).default({}),
  evidence: z.record(z.string(), z.enum(["observed", "passed", "not checked"])).default({}),
  /** The results of the commands that have run since the last tool call that could change a file. */
  commands: z.record(z.string(), z.object({ succeeded: z.boolean(), output: z.string() })).default({}),
  tools: strings,
  signals: strings,
  /** For each synced todo, whether it is open. */
  openTodos: z.array(z.boolean()).default([]),
  turns: z.number().default(0),
  opened: z.boolean().default(false),
  /** The transitions whose condition was true at the last evaluation. */
  fired: strings,
  /** Artifacts that the handler has asked about. */
  wanted: strings,
  /** Text for the system prompt of the next call only. */
  injects: strings,
  /** The handler's reasons for another prompt, and its last answer to `shouldContinue`. */
  requests: strings,
  shouldContinue: z.boolean().optional(),
  prompts: z.number().default(0),
  /** The checks that failed last, and how many times in a row they have failed in that way. */
  failure: z
    .object({ headline: z.string().default("a check failed"), text: z.string(), key: z.string(), times: z.number() })
    .optional(),
});
export type Memory = z.output<typeof Memory>;

/** The part of a function's frontmatter that shapes its chart. */
export const Rules = z.object({
  requires: strings,
  gate: StoredCondition.optional(),
  continue_until: StoredCondition.optional(),
  transitions: z.array(z.object({ when: StoredCondition, activate: strings, deactivate: strings })),
  handlers: z.string().optional(),
});
export type Rules = z.output<typeof Rules>;

const StoredRun = z.object({
  name: z.string(),
  /** `phase` and `unmet` are derived from the snapshot, for readers that have no chart. */
  phase: z.enum(PHASES),
  unmet: strings,
  /** The agent whose folders the function was found in. */
  agent: z.string(),
  schemaVersion: z.number(),
  /** For the page: the rules as they were at activation, and the leaves of those rules that are true now. */
  rules: Rules.optional(),
  holding: z.array(z.string()).optional(),
  snapshot: z.object({ value: Value, context: Memory }),
});
export type StoredRun = z.output<typeof StoredRun>;

/** What the page shows about a session, besides its functions. */
const Caption = z.object({
  title: z.string().optional(),
  /** The latest round of `|loop|`. */
  round: z.object({ number: z.number(), of: z.number() }).optional(),
});
export type Caption = z.output<typeof Caption>;

export const Stored = z.object({
  version: z.literal(VERSION),
  agent: z.string().default(""),
  clock: z.number().default(0),
  capturedAt: z.number().default(0),
  /** The functions that have been active in this session. */
  been: strings,
  /** For each artifact, the functions that wrote it, and when. The artifact's text is in a separate file. */
  artifacts: z.record(z.string().regex(ARTIFACT_NAME), z.record(z.string(), z.number())).default({}),
  functions: z.array(StoredRun).default([]),
  ...Caption.shape,
});
export type Stored = z.output<typeof Stored>;

export const statePath = (dir: string, session: string): string => join(sessionFolder(dir, session), "state.json");

/** A session's functions as last saved. Throws a Problem if the file is damaged or from a newer release. */
export function readStored(dir: string, session: string): Stored | undefined {
  const path = statePath(dir, session);
  try {
    const text = readText(path, MAX_STORED_BYTES);
    if (text === undefined) return undefined;
    const data = JSON.parse(text);
    if (data?.version > VERSION) throw new Problem("is from a newer LoopCraft. Upgrade, or delete it.");
    return Stored.parse(data);
  } catch (error) {
    throw new Problem(
      `${path} ${error instanceof Problem ? messageOf(error) : "is damaged. Delete it to start afresh."}`,
    );
  }
}
