import type { Plugin } from "@opencode/plugin";

export type Context = Plugin.Context;

type AnyEvent = ReturnType<Context["event"]["subscribe"]> extends AsyncIterable<infer Each> ? Each : never;

/** The adapter subscribes only to these events, because OpenCode encodes each event again for each listener. */
export const EVENT_TYPES = [
  "session.created",
  "session.deleted",
  "session.moved",
  "session.renamed",
  "session.inbox.enqueued",
  "session.execution.started",
  "session.execution.succeeded",
  "session.execution.failed",
  "session.execution.interrupted",
  "session.step.started",
  "session.step.ended",
  "session.step.failed",
  "session.compaction.ended",
  "session.text.ended",
  "session.tool.input.started",
  "session.tool.called",
  "session.tool.success",
  "session.tool.failed",
  "permission.asked",
  "permission.replied",
  "form.created",
  "form.replied",
  "form.cancelled",
  "shell.created",
  "shell.exited",
] as const;

export type Event = Extract<AnyEvent, { type: (typeof EVENT_TYPES)[number] }>;

export type StoredMessage = Awaited<ReturnType<Context["session"]["context"]>>[number];

/** The session that an event is about. */
export function sessionOf(event: Event): string | undefined {
  if (event.type === "form.created") return event.data.form.sessionID;
  return event.type === "shell.created" || event.type === "shell.exited" ? undefined : event.data.sessionID;
}
