import { createReadStream } from "node:fs";
import { arrayBuffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createInspector, type StatelyInspectionEvent } from "@statelyai/inspect";
import type { StateValue } from "xstate";
import { z } from "zod";
import { toConfig } from "../chart/compile.ts";
import { findTarget } from "../commands/where.ts";
import { Catalog } from "../functions/load/catalog.ts";
import { Reason } from "../loop/context.ts";
import { Step } from "../loop/plan/steps.ts";
import type { Entry } from "../loop/store/journal.ts";
import { Spent } from "../session/budget.ts";
import { actorsOf, type ShownActor } from "./actors.ts";
import { JournalReader } from "./journal.ts";
import type { Project } from "./project.ts";

const POLL_MS = 400;
/** The inspector first gets the end of a journal, which is about the last thousand events. */
const REPLAY_BYTES = 300_000;
/** The most messages that wait for a slow reader. Later ones are dropped, and the reader then gets the present state. */
const MAX_BEHIND = 10_000;

const ifAny = <Field extends z.ZodType>(field: Field): z.ZodCatch<z.ZodOptional<Field>> =>
  field.optional().catch(undefined);

/** The only fields of a context that are sent to the inspector: numbers, booleans and fixed codes. */
const Allowed = z.object({
  approved: ifAny(z.boolean()),
  steps: ifAny(z.array(Step.pick({ status: true, attempts: true, costUsd: true }))),
  reason: ifAny(Reason.pick({ code: true })),
  spent: ifAny(Spent.partial()),
  turns: ifAny(z.number()),
  prompts: ifAny(z.number()),
});

/** The loop nests these fields in `plan`, `pause` and `spending`, so flatten those first. */
function allowedIn({ status = "active", value, context }: ShownActor["snapshot"]): ShownActor["snapshot"] {
  const { plan, pause, spending, ...rest } = context as Record<string, object | undefined>;
  return { status, value, context: Allowed.parse({ ...rest, ...plan, ...pause, ...spending }) };
}

const snapshotAt = ({ states, actions, costUsd }: Entry): ShownActor["snapshot"] => ({
  value: states.slice(0, -1).reduceRight<StateValue>((inner, name) => ({ [name]: inner }), states.at(-1) ?? ""),
  context: { spent: { actions, costUsd } },
});

async function newEntries({ journal }: ShownActor, reader: JournalReader): Promise<Entry[]> {
  if (!journal || journal.size <= reader.position) return [];
  return reader.read(await arrayBuffer(createReadStream(journal.file, { start: reader.position })));
}

/**
 * Yields the actors of the named loop, or else of the project's own, and their changes, in the protocol of Stately's
 * inspector. Of an event, only the name is sent.
 */
export async function* statelyEvents(
  project: Project,
  loop: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<StatelyInspectionEvent> {
  const catalog = new Catalog(project.dir);
  const waiting: StatelyInspectionEvent[] = [];
  const inspector = createInspector({ send: (event) => waiting.push(event) }, { serializationDepthLimit: 64 });
  const lastSent = new Map<string, string>();
  const readers = new Map<string, JournalReader>();
  const send = (id: string, snapshot: ShownActor["snapshot"], event?: string): void => {
    const allowed = allowedIn(snapshot);
    if (waiting.length > MAX_BEHIND || (!event && lastSent.get(id) === JSON.stringify(allowed))) return;
    lastSent.set(id, JSON.stringify(allowed));
    if (event) inspector.event(id, event);
    inspector.snapshot(id, allowed, { event: { type: event ?? "present" } });
  };
  const introduce = ({ id, name, chart, snapshot, actor, journal }: ShownActor): JournalReader => {
    // The library takes an actor's definition from its logic, and its name from the definition.
    const logic = { config: toConfig({ ...chart.root, name }) };
    inspector.actor({ sessionId: id, logic } as never, allowedIn(snapshot));
    const subscription = actor?.system.inspect((seen) => {
      if (seen.type === "@xstate.snapshot" && seen.actorRef === actor) send(id, actor.getSnapshot(), seen.event.type);
    });
    signal.addEventListener("abort", () => subscription?.unsubscribe());
    return new JournalReader(Math.max(0, (journal?.size ?? 0) - REPLAY_BYTES));
  };
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    // The page itself names a state file that cannot be read.
    const target = await findTarget({ dir: project.dir, loop }).catch(() => ({ dir: loop ? "" : project.dir }));
    for (const shown of actorsOf(project, catalog, target)) {
      const reader = readers.get(shown.id) ?? introduce(shown);
      readers.set(shown.id, reader);
      const entries = await newEntries(shown, reader);
      for (const entry of entries) send(shown.id, snapshotAt(entry), entry.event);
      // The stored state may be older than the newest entries, so it is sent only when none has come.
      if (entries.length === 0) send(shown.id, shown.actor?.getSnapshot() ?? shown.snapshot);
    }
    yield* waiting.splice(0);
  }
}
