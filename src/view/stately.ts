import { setTimeout as sleep } from "node:timers/promises";
import { createInspector, type StatelyInspectionEvent } from "@statelyai/inspect";
import { z } from "zod";
import { toConfig } from "../chart/compile.ts";
import { Catalog } from "../functions/load/catalog.ts";
import { Reason } from "../loop/context.ts";
import { Step } from "../loop/plan/steps.ts";
import { Spent } from "../session/budget.ts";
import { actorsOf, type ShownActor } from "./actors.ts";
import type { Project } from "./project.ts";

const POLL_MS = 400;
/** The most messages that wait for a slow reader. Later ones are dropped, and the reader then gets the present state. */
const MAX_BEHIND = 10_000;

const ifAny = <Field extends z.ZodType>(field: Field): z.ZodCatch<z.ZodOptional<Field>> =>
  field.optional().catch(undefined);

/** The only fields of a context that are sent to the inspector: numbers, booleans and fixed codes. */
const Allowed = z.object({
  approved: ifAny(z.boolean()),
  steps: ifAny(z.array(Step.pick({ status: true, attempts: true, costUsd: true }))),
  reason: ifAny(Reason.pick({ code: true })),
  spent: ifAny(Spent),
  turns: ifAny(z.number()),
  prompts: ifAny(z.number()),
});

/** The loop nests these fields in `plan`, `pause` and `spending`, so flatten those first. */
function allowedIn({ status, value, context }: ShownActor["snapshot"]): ShownActor["snapshot"] {
  const { plan, pause, spending, ...rest } = context as Record<string, object | undefined>;
  return { status, value, context: Allowed.parse({ ...rest, ...plan, ...pause, ...spending }) };
}

/** Yields each actor and its changes, in the protocol of Stately's inspector. Of an event, only the name is sent. */
export async function* statelyEvents(project: Project, signal: AbortSignal): AsyncGenerator<StatelyInspectionEvent> {
  const catalog = new Catalog(project.dir);
  const waiting: StatelyInspectionEvent[] = [];
  const inspector = createInspector({ send: (event) => waiting.push(event) }, { serializationDepthLimit: 64 });
  const lastSent = new Map<string, string>();
  const send = (id: string, snapshot: ShownActor["snapshot"], event?: string): void => {
    const allowed = allowedIn(snapshot);
    if (waiting.length > MAX_BEHIND || (!event && lastSent.get(id) === JSON.stringify(allowed))) return;
    lastSent.set(id, JSON.stringify(allowed));
    if (event) inspector.event(id, event);
    inspector.snapshot(id, allowed, { event: { type: event ?? "present" } });
  };
  const introduce = ({ id, name, chart, snapshot, actor }: ShownActor): void => {
    lastSent.set(id, "");
    // The library takes an actor's definition from its logic, and its name from the definition.
    const logic = { config: toConfig({ ...chart.root, name }) };
    inspector.actor({ sessionId: id, logic } as never, allowedIn(snapshot));
    const subscription = actor?.system.inspect((seen) => {
      if (seen.type === "@xstate.snapshot" && seen.actorRef === actor) send(id, actor.getSnapshot(), seen.event.type);
    });
    signal.addEventListener("abort", () => subscription?.unsubscribe());
  };
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    for (const shown of await actorsOf(project, catalog)) {
      if (!lastSent.has(shown.id)) introduce(shown);
      send(shown.id, shown.actor?.getSnapshot() ?? shown.snapshot);
    }
    yield* waiting.splice(0);
  }
}
