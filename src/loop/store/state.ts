import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { StateValue } from "xstate";
import { z } from "zod";
import { FILES, readText } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { messageOf, orNothing, Problem } from "../../base/problem.ts";
import { UNCOMPILED } from "../../base/schema.ts";
import { oneLine } from "../../base/text.ts";
import type { State } from "../../chart/chart.ts";
import { activeNames, Value } from "../../chart/value.ts";
import { chartWith } from "../chart.ts";
import { LoopContext, Reason } from "../context.ts";
import { Step } from "../plan/steps.ts";
import { PHASES, type Phase, phaseOf, type Snapshot, statusOf, VERSION } from "../report/status.ts";
import { migrateFormat1 } from "./format-1.ts";

const MAX_BYTES = 200_000_000;

const Stored = z.object({
  version: z.literal([1, VERSION]),
  goal: z.string(),
  phase: z.enum(PHASES),
  reason: Reason.optional(),
  steps: z.array(Step),
  budget: z.object({
    enabled: z.boolean(),
    actionsCount: z.number(),
    maxActions: z.number(),
    estimatedCostUsd: z.number(),
    maxCostUsd: z.number(),
    tokens: z.number().default(0),
  }),
  snapshot: z
    .object({ chart: z.string().optional(), value: Value.optional().catch(undefined), context: z.unknown().optional() })
    .catch({}),
});
type Stored = z.output<typeof Stored>;

export interface Restored extends Snapshot {
  /** Where the file must be copied before it is written again, since part of it could not be read. */
  keepAt?: string;
}

export const newLoopId = (): string =>
  `${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}-${randomUUID().slice(0, 6)}`;

/** Rebuilds a loop from the documented fields, if its snapshot is unusable. Uncommitted changes get no known owner. */
function rebuild({ goal, phase, reason, steps, budget }: Stored, text: string): Pick<Restored, "context" | "keepAt"> {
  const { actionsCount: actions, estimatedCostUsd: costUsd, tokens, ...override } = budget;
  const id = `rebuilt-${sha256(text, 12)}`;
  const keepAt = `${FILES.store}/loops/${id}/unreadable-state.json`;
  const approved = phase !== "awaiting_approval" && steps.some(({ status }) => status !== "pending");
  const files = steps.some(({ status }) => status === "active")
    ? { owner: { is: "unknown", at: 0 }, trees: { base: "HEAD", committed: "HEAD", origin: "HEAD" } }
    : { owner: { is: "user", tree: "", at: 0 } };
  const note = `The loop's snapshot could not be read, so the loop was rebuilt from its steps, without its hints, and its baseline is taken again from the last commit. The file is kept as ${keepAt}.`;
  const context = LoopContext.parse({
    id,
    task: { goal, title: oneLine(goal), session: "", agentModel: { agent: "", model: "" } },
    plan: { steps, approved },
    spending: { override, spent: { actions, tokens, costUsd, unpriced: false } },
    workspace: { ...files, notes: [note] },
    pause: { reason },
  });
  return { context, keepAt };
}

function contextOf({ version, phase, snapshot }: Stored): LoopContext {
  return version === 1 ? migrateFormat1(snapshot.context, phase) : LoopContext.parse(snapshot.context, UNCOMPILED);
}

function isState(value: StateValue, among: State): boolean {
  const [name, inner] = (typeof value === "string" ? [value] : Object.entries(value)[0]) ?? [];
  const state = among.states.find((each) => each.name === name);
  return Boolean(state && (inner ? isState(inner, state) : state.states.length === 0));
}

/** The states that mean the same under any chart. */
export const AT_REST: Partial<Record<Phase, StateValue>> = {
  awaiting_approval: "awaiting_approval",
  paused: { paused: "waiting" },
  done: { ended: "done" },
  stopped: { ended: "stopped" },
};

/** The state to restore. If the chart has changed, a stop stays a stop, and any other running state becomes a pause. */
function stateOf({ phase, snapshot: { value, chart: hash } }: Stored, context: LoopContext): StateValue {
  const chart = chartWith(context.task.stages);
  if (value && hash === chart.hash && isState(value, chart.root) && phaseOf(value) === phase) return value;
  if (value && activeNames(value).includes("stopping")) return "stopping";
  return (context.workspace.owner.is !== "chat" && AT_REST[phase]) || "pausing";
}

export const readStateText = (dir: string, file: string = FILES.state): string | undefined =>
  readText(join(dir, file), MAX_BYTES);

export function parseState(text: string): Restored {
  const refuse = (cause: string, fix: string): never => {
    throw new Problem(`${FILES.state} ${cause}. It is kept as it is. ${fix}`);
  };
  const damaged = (why: string): never =>
    refuse(`cannot be read (${why})`, "Move it away to start a new loop; the commits so far are safe in git.");
  let data: { version?: unknown } | null;
  try {
    data = JSON.parse(text);
  } catch (error) {
    return damaged(`it is cut short or damaged: ${messageOf(error)}`);
  }
  if (Number(data?.version) > VERSION)
    refuse(`is of a newer version (${data?.version})`, "Upgrade LoopCraft to go on with it.");
  const { data: stored, error } = Stored.safeParse(data, UNCOMPILED);
  if (!stored) return damaged(`${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
  const context = orNothing(() => contextOf(stored));
  if (context) return { value: stateOf(stored, context), context };
  return { value: AT_REST[stored.phase] ?? "pausing", ...rebuild(stored, text) };
}

/** `snapshot` is XState's persisted snapshot. */
export const stateText = (snapshot: Snapshot): string =>
  `${JSON.stringify({ ...statusOf(snapshot), snapshot: { ...snapshot, chart: chartWith(snapshot.context.task.stages).hash } }, null, 2)}\n`;
