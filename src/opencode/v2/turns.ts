import { EventEmitter, once } from "node:events";
import type { Ending } from "../../session/host.ts";
import { endingKindOf } from "../host.ts";
import type { Event } from "./api.ts";
import { markOf } from "./origins.ts";

/** Events lag behind hooks and calls by milliseconds. Stop waiting for an event after this long. */
const LAG_MS = 2000;

type ExecutionError = Extract<Event, { type: "session.execution.failed" }>["data"]["error"];

interface Turn {
  isRunning: boolean;
  /** A call to the model has begun, and the event with its cost has not arrived. */
  isInCall: boolean;
  /** LoopCraft has sent a prompt, and the event that confirms it has not arrived. */
  isPromptDue: boolean;
  /** LoopCraft has refused the turn's last call to the model. OpenCode reports that as a failure. */
  wasCutShort: boolean;
  texts: { message: string; text: string }[];
  lastMessage?: string;
  /** The tool calls of the last message that have no result, by their ids. */
  calls: Map<string, string>;
  /** The user has rejected a permission or dismissed a question of the last message. */
  wasRejected?: boolean;
  ending?: Ending;
  /** The plugin's tools that the model sees. They stay the same within a turn, or the provider's cache would be lost. */
  offered?: { turn: string; names: string[] };
}

const newTurn = (): Turn => ({
  isRunning: false,
  isInCall: false,
  isPromptDue: false,
  wasCutShort: false,
  texts: [],
  calls: new Map(),
});

/** The error types of an answer that ends badly, such as Gemini's MALFORMED_FUNCTION_CALL. */
const GARBLED = ["provider.invalid-output", "provider.unknown"];

function failure({ type, message, status, response }: ExecutionError): Ending {
  const kind = endingKindOf({ message, status, body: response?.body });
  if (type === "provider.quota") return { kind: "out_of_quota", text: `${status ?? ""} ${message}`.trim() };
  if (type === "provider.content-filter")
    return { kind: "failed", text: `A content filter refused the request (${message}).` };
  if (status && status >= 400) return { kind, text: `${status} ${message}` };
  return { kind: kind === "failed" && GARBLED.includes(type) ? "garbled" : kind, text: message };
}

function finished({ texts, lastMessage }: Turn): Ending {
  const last = texts.filter(({ message }) => message === lastMessage);
  return { kind: "finished", text: last.map(({ text }) => text).join("\n") };
}

function endingOf(turn: Turn, event: Event): Ending | undefined {
  if (event.type === "session.execution.succeeded") return finished(turn);
  if (event.type === "session.execution.failed") return turn.wasCutShort ? finished(turn) : failure(event.data.error);
  if (event.type !== "session.execution.interrupted") return undefined;
  // A permission that is rejected, or a question that is dismissed, ends the turn as a shutdown does.
  return event.data.reason === "shutdown" && turn.wasRejected
    ? { kind: "rejected", text: [...turn.calls.values()][0] ?? "" }
    : { kind: "aborted", text: "" };
}

/** Each session's latest turn, built from events. Reading the history would get slower with each step. */
export class Turns {
  private readonly turns = new Map<string, Turn>();
  private readonly changes = new EventEmitter().setMaxListeners(0);

  of(session: string): Turn {
    const turn = this.turns.get(session) ?? newTurn();
    this.turns.set(session, turn);
    return turn;
  }

  get running(): string[] {
    return [...this.turns].flatMap(([session, { isRunning }]) => (isRunning ? session : []));
  }

  hear(session: string, event: Event): void {
    const turn = this.of(session);
    const ending = endingOf(turn, event);
    if (ending) {
      Object.assign(turn, { isRunning: false, isInCall: false, wasCutShort: false });
      turn.ending = { ...ending, id: turn.lastMessage ?? event.id };
    }
    this.note(turn, event);
    if (event.type === "session.deleted") this.turns.delete(session);
    this.changes.emit("change");
  }

  /** Waits until `isReached` is true of the session's turn, or for LAG_MS at most. */
  async until(session: string, isReached: (turn: Turn) => boolean): Promise<void> {
    const signal = AbortSignal.timeout(LAG_MS);
    while (!isReached(this.of(session)) && !signal.aborted)
      await once(this.changes, "change", { signal }).catch(() => {});
  }

  private note(turn: Turn, event: Event): void {
    switch (event.type) {
      case "session.inbox.enqueued": {
        const { item } = event.data;
        if (item.type !== "synthetic" || markOf(item.payload.metadata)?.kind !== "prompt") break;
        Object.assign(turn, { isPromptDue: false, ending: undefined });
        break;
      }
      case "session.execution.started":
        Object.assign(turn, { isRunning: true, texts: [], lastMessage: undefined, wasRejected: false });
        break;
      case "session.step.started":
        Object.assign(turn, { isInCall: true, lastMessage: event.data.assistantMessageID, wasRejected: false });
        turn.calls.clear();
        break;
      case "session.step.ended":
      case "session.step.failed":
        turn.isInCall = false;
        break;
      case "session.text.ended":
        turn.texts.push({ message: event.data.assistantMessageID, text: event.data.text });
        break;
      case "session.tool.input.started":
        turn.calls.set(event.data.id, event.data.name);
        break;
      case "session.tool.called": {
        const { id, input } = event.data;
        turn.calls.set(id, `${turn.calls.get(id)} ${JSON.stringify(input).slice(0, 300)}`);
        break;
      }
      case "session.tool.success":
        turn.calls.delete(event.data.id);
        break;
      case "permission.replied":
        turn.wasRejected ||= event.data.reply === "reject";
        break;
      case "form.cancelled":
        turn.wasRejected = true;
    }
  }
}
