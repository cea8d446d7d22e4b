import { z } from "zod";
import { oneLine } from "../../base/text.ts";
import { caveat, type Finding } from "../../verify/evidence.ts";
import { finalKey, objectionKey } from "../../verify/keys.ts";
import { headline } from "../../verify/verdict.ts";
import type { WorkspaceState } from "../../workspace/state.ts";
import { offerOf } from "../actions/reasons.ts";
import { LoopContext } from "../context.ts";

// The context as format 1 stored it. This schema is frozen; what it leaves unchecked, today's schema checks.

const strings = z.array(z.string()).default([]);
const asIs = z.unknown().optional();

const Fault = z.looseObject({
  source: z.string(),
  name: z.string().default(""),
  message: z.string(),
  key: z.string().optional(),
  file: z.string().optional(),
});
const Failure = z.object({ stage: z.string(), count: z.number(), keys: strings, fingerprint: z.string() });
const Verdict = Failure.extend({ faults: z.array(Fault), log: z.string().optional() });

const Work = z.object({
  base: z.string(),
  chapter: z.string(),
  ownCheckWasRed: z.boolean().default(false),
  verdictDue: z.boolean().default(false),
  attemptOpen: z.boolean().default(false),
  shared: z.boolean().default(false),
  judged: z
    .object({ tree: z.string(), added: strings, passed: asIs, caveats: strings, sealed: z.boolean().default(false) })
    .optional(),
  checks: asIs,
  verdict: Verdict.optional(),
  failures: z.array(Failure).default([]),
  rejudgings: asIs,
  failed: asIs,
  hook: asIs,
  accepted: z.array(Fault.pick({ key: true, file: true })).default([]),
});

const Context = z.object({
  id: z.string(),
  goal: z.string(),
  session: z.string(),
  speaker: asIs,
  startedBy: asIs,
  config: asIs,
  override: asIs,
  spent: asIs,
  hints: asIs,
  reason: asIs,
  acceptable: z.enum(["verdict", "baseline", "final"]).optional(),
  questions: asIs,
  opening: z.object({ tree: z.string(), architecture: z.boolean() }).optional(),
  planGiven: asIs,
  draft: asIs,
  planTurns: z.number().default(0),
  complaint: asIs,
  steps: asIs,
  baseline: asIs,
  approved: z.boolean().default(false),
  fixed: z.record(z.string(), z.string().nullable()).default({}),
  changes: asIs,
  needsReading: z.boolean().default(false),
  branch: z.string().optional(),
  head: z.string().optional(),
  origin: z.string().optional(),
  pausedAt: z.string().optional(),
  userFiles: strings,
  leftovers: strings,
  withheld: strings,
  checks: asIs,
  known: asIs,
  baselineMs: asIs,
  offered: asIs,
  work: Work.optional(),
  ending: z.object({ text: z.string() }).optional(),
  report: z.looseObject({ summary: z.string() }).optional(),
  waits: asIs,
  reruns: asIs,
  rollbackTo: asIs,
  news: z.string().default(""),
  final: z.object({ verdict: Verdict.optional(), caveats: strings }).optional(),
  finalAccepted: z.boolean().default(false),
});
type Context = z.output<typeof Context>;

const stageOf = (key: string): string =>
  key.startsWith("gone:") ? "checks" : key.startsWith("review") ? "review" : "inspector";

/** Format 1 gave every objection of the review one key, and the final checks' failures none. */
function verdictOf(
  { faults: old, keys, ...verdict }: z.output<typeof Verdict>,
  stage?: "final",
): NonNullable<LoopContext["step"]["verdict"]> {
  const faults = old.map((fault) => ({
    strength: "refusal",
    ...fault,
    ...(fault.key === "review" && { key: objectionKey(fault.message) }),
  })) as Finding[];
  const acceptable = faults.flatMap(({ key, file, message }) =>
    key ? { stage: stageOf(key), key, file, message } : [],
  );
  return { ...verdict, ...(stage && { stage }), faults, acceptable };
}

/** With no open step, all changes were the user's. With an open step and no `pausedAt`, the owner is unknown. */
function ownerOf({ work, pausedAt, head }: Context, isResting: boolean): WorkspaceState["owner"] {
  if (!work) return { is: "user", tree: head ?? "", at: 0 };
  if (pausedAt) return { is: "user", tree: pausedAt, at: 0 };
  return isResting ? { is: "unknown", at: 0 } : { is: "loop" };
}

function workspaceOf(old: Context, isResting: boolean): object {
  const { branch, head, userFiles, withheld } = old;
  const base = old.work?.base ?? head;
  const trees = base && { base, committed: base, origin: old.origin ?? base };
  return {
    owner: ownerOf(old, isResting),
    branch,
    head,
    trees,
    userFiles,
    withheld,
    protectedFiles: old.fixed,
    checkOutput: old.leftovers,
  };
}

function stepOf({ work, report, ending, reruns }: Context): object {
  if (!work) return {};
  const { judged, verdict, accepted } = work;
  const findings = judged?.caveats.map((message) => caveat("checks", message));
  return {
    ...work,
    reruns,
    progress: work.verdictDue ? (judged?.sealed ? "committing" : "unjudged") : "working",
    mayBeEmpty: work.ownCheckWasRed || work.shared,
    summary: (report?.summary ?? ending?.text ?? "").trim().slice(0, 1000),
    evidence: judged?.sealed
      ? [{ stage: "checks", tree: judged.tree, outcome: "pass", findings, results: judged.passed }]
      : [],
    verdict: verdict && verdictOf(verdict),
    accepted: accepted.flatMap(({ key, file }) => (key ? { stage: stageOf(key), key, file } : [])),
  };
}

/** The failures of the final checks that were shown, by the keys that they have today. */
const finalFaults = ({ final, pausedAt = "" }: Context): object[] =>
  (final?.verdict?.faults ?? []).map(({ source, file, name, message }) => {
    const command = /^`(.*?)` (failed|did not|could not|has not|ran no)/s.exec(message)?.[1] ?? "";
    return { stage: "final", key: finalKey({ check: source, file, name: name || source }, command, pausedAt) };
  });

function offerIn(old: Context): object | undefined {
  const verdict = old.work?.verdict && verdictOf(old.work.verdict);
  if (old.acceptable === "baseline") return { of: "baseline", results: old.offered ?? {} };
  if (old.acceptable === "final") return { of: "final", faults: finalFaults(old), shown: [] };
  return old.acceptable && verdict && offerOf("step", { ...verdict, count: verdict.faults.length });
}

function finalOf({ final }: Context, phase: string): object {
  if (!final || phase !== "done") return {};
  const accepted = final.verdict
    ? [`Accepted by you: the final checks fail, with ${headline(verdictOf(final.verdict, "final"))}.`]
    : [];
  return { outcome: final.verdict ? "accepted" : "pass", caveats: [...accepted, ...final.caveats] };
}

/** A context of format 1 as today's. Throws if it cannot be read. */
export function migrateFormat1(stored: unknown, phase: string): LoopContext {
  const old = Context.parse(stored);
  const { id, goal, session, startedBy, config, hints, opening, news, needsReading } = old;
  const isResting = ["paused", "awaiting_approval", "done", "stopped"].includes(phase);
  return LoopContext.parse({
    id,
    task: { goal, session, startedBy, config, hints, title: oneLine(goal), agentModel: old.speaker },
    plan: {
      ...old,
      opening: opening?.tree,
      hadArchitecture: opening?.architecture,
      given: old.planGiven,
      retries: Math.max(0, old.planTurns - 1),
      proposal: phase === "awaiting_approval" ? { text: news, needsReading } : undefined,
    },
    spending: old,
    workspace: workspaceOf(old, isResting),
    baseline: { checks: old.checks, results: old.known, ms: old.baselineMs },
    step: { ...stepOf(old), ...(old.finalAccepted && { accepted: finalFaults(old) }) },
    turn: old,
    pause: { reason: old.reason, offer: offerIn(old), rollbackTo: old.rollbackTo },
    final: finalOf(old, phase),
  });
}
