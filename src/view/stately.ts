import { createInspector, type StatelyInspectionEvent } from "@statelyai/inspect";
import { z } from "zod";
import { toConfig } from "../chart/compile.ts";
import { Reason } from "../loop/context.ts";
import { Step } from "../loop/plan/steps.ts";
import { Spent } from "../session/budget.ts";
import type { ActorUpdate } from "./actor-updates.ts";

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
function allowedIn(context: unknown): object | undefined {
  const { plan, pause, spending, ...rest } = (context ?? {}) as Record<string, object | undefined>;
  return Allowed.safeParse({ ...rest, ...plan, ...pause, ...spending }).data;
}

/** Converts updates to the protocol of Stately's inspector. Only an event's name is sent, never its payload. */
export async function* statelyEvents(updates: AsyncIterable<ActorUpdate>): AsyncGenerator<StatelyInspectionEvent> {
  const made: StatelyInspectionEvent[] = [];
  const inspector = createInspector({ send: (event) => made.push(event) }, { serializationDepthLimit: 64 });
  const known = new Set<string>();
  for await (const { id, name, chart, snapshot, event } of updates) {
    const sent = { status: snapshot.status, value: snapshot.value, context: allowedIn(snapshot.context) };
    // The library takes an actor's definition from its logic, and its name from the definition.
    if (!known.has(id))
      inspector.actor({ sessionId: id, logic: { config: toConfig({ ...chart.root, name }) } } as never, sent);
    known.add(id);
    if (event) inspector.event(id, event);
    inspector.snapshot(id, sent, { event: { type: event ?? "present" } });
    yield* made.splice(0);
  }
}
