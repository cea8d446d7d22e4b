import { messageOf } from "../../base/problem.ts";
import { type HostEvent, usageOf } from "../host.ts";
import type { Instance } from "../instance.ts";
import { type Context, EVENT_TYPES, type Event, sessionOf } from "./api.ts";
import type { HostV2 } from "./host.ts";
import type { ToolHooks } from "./tool-hooks.ts";

function translate(session: string, { type, data }: Event): HostEvent | undefined {
  switch (type) {
    case "session.created":
      return { type: "created", session, parent: data.parentID };
    case "session.renamed":
      return { type: "titled", session, title: data.title };
    case "session.deleted":
      return { type: "deleted", session };
    case "session.moved":
      return { type: "moved", session };
    case "session.execution.started":
      return { type: "busy", session };
    case "session.execution.succeeded":
    case "session.execution.failed":
    case "session.execution.interrupted":
      return { type: "idle", session };
    case "session.text.ended":
      return { type: "said", session, text: data.text };
    case "session.step.ended":
    case "session.step.failed":
    case "session.compaction.ended":
      return data.tokens && { type: "usage", session, ...usageOf(data.cost ?? 0, data.tokens) };
    case "permission.asked": {
      const text = `permission for ${data.action} (${data.resources.join(", ")})`;
      return { type: "asked", about: "permission", session, id: data.id, text };
    }
    case "permission.replied":
      return { type: data.reply === "reject" ? "refused" : "answered", session, id: data.requestID };
    case "form.created": {
      const asked = data.form.fields.map((field) => field.description ?? field.title).join(" ");
      return { type: "asked", about: "question", session, id: data.form.id, text: `question: ${asked}` };
    }
    case "form.replied":
    case "form.cancelled":
      return { type: "answered", session, id: data.id };
    default:
      return undefined;
  }
}

/** Every folder's instance gets every event, and most events name no folder. So filter by session. */
function isOwn({ wiring: { dir, family } }: Instance, event: Event, session: string): boolean {
  if (event.type === "session.created") return event.data.location.directory === dir;
  return family.knows(session) && !(event.type === "session.moved" && event.data.location.directory === dir);
}

/** What every hook and event of OpenCode 2 is handled with. */
export interface Adapter {
  context: Context;
  host: HostV2;
  instance: Instance;
}

function hear({ host, instance }: Adapter, tools: ToolHooks, event: Event): void {
  const session = sessionOf(event);
  host.backgroundShells.hear(event);
  if (!session || !isOwn(instance, event, session)) return;
  const translated = translate(session, event);
  if (event.type === "session.deleted") host.sources.forget(session);
  tools.hear(event);
  if (translated) instance.hear(translated);
  host.turns.hear(session, event);
  // Only OpenCode 1 has this event, but functions may observe it on both versions.
  if (translated?.type === "idle") instance.functions.observe("session.idle", { sessionID: session }, session);
}

/** Handles OpenCode's events until `signal` fires. Once the functions are loaded, they get their own subscription. */
export async function listen(adapter: Adapter, tools: ToolHooks, signal: AbortSignal): Promise<void> {
  const { context, host, instance } = adapter;
  let _forFunctions: Promise<void> | undefined;
  for await (const event of context.event.subscribe({ types: EVENT_TYPES, signal })) {
    if (instance.functions.loaded)
      _forFunctions ??= listenForFunctions(adapter, signal).catch((error) => host.log("error", messageOf(error)));
    await instance.reportingErrors(() => hear(adapter, tools, event));
  }
}

/** Gives the functions every event of this folder, for the observers that name one. */
async function listenForFunctions({ context, instance }: Adapter, signal: AbortSignal): Promise<void> {
  for await (const { type, data, location } of context.event.subscribe({ signal })) {
    const { sessionID } = data as { sessionID?: string };
    if (sessionID || location?.directory === instance.wiring.dir) instance.functions.observe(type, data, sessionID);
  }
}
