import type { Reply } from "../../base/message.ts";
import type { Origin } from "../fold.ts";
import type { Metadata } from "../host.ts";
import type { Context, StoredMessage } from "./api.ts";

/** What LoopCraft writes into a message's metadata, to recognise the message later. */
export type Mark =
  | { kind: "note"; outcome?: Reply["outcome"] }
  | { kind: "prompt"; chapter?: string }
  /** A user's message. `joins` means during a turn that LoopCraft began. The model gets `instead`, if that is set. */
  | { kind: "user"; joins?: boolean; chapter?: string; instead?: string };

export const marked = (mark: Mark): { loopcraft: never } => ({ loopcraft: JSON.parse(JSON.stringify(mark)) as never });

export const markOf = (metadata?: Metadata): Mark | undefined => metadata?.loopcraft as Mark | undefined;

/** Where a message of the history came from. */
export interface Source extends Origin {
  /** A `note` is from LoopCraft to the user. A `goal` is from OpenCode's /goal. A `restart` resumes a killed turn. */
  special?: "note" | "goal" | "restart";
  instead?: string;
}

export function sourceOf(type: StoredMessage["type"], metadata?: Metadata): Source {
  const mark = markOf(metadata);
  if (type === "compaction") return { from: "summary" };
  if (metadata?.source === "goal") return { from: "user", special: "goal" };
  if (metadata?.notice === "restart") return { from: "host", special: "restart" };
  if (mark?.kind === "note") return { from: "host", special: "note" };
  if (mark?.kind === "prompt") return { from: "loopcraft", chapter: mark.chapter };
  if (type !== "user") return { from: "host" };
  return { from: mark?.joins ? "joined" : "user", chapter: mark?.chapter, instead: mark?.instead };
}

/** Remembers where each message came from. In a call's history, synthetic messages look like the user's. */
export class Sources {
  private readonly bySession = new Map<string, Map<string, Source>>();

  constructor(private readonly context: Context) {}

  /** The sources of these messages, by id. The stored history is read only if an id is unknown. */
  async of(sessionID: string, ids: string[]): Promise<Map<string, Source>> {
    const known = this.known(sessionID);
    const unknown = new Set(ids.filter((id) => !known.has(id)));
    if (unknown.size === 0) return known;
    const stored = await this.context.session.context({ sessionID });
    for (const id of unknown) known.set(id, { from: "host" });
    for (const { id, type, metadata } of stored) if (unknown.has(id)) known.set(id, sourceOf(type, metadata));
    return known;
  }

  forget(session: string): void {
    this.bySession.delete(session);
  }

  /** The sources that are known so far, by the message's id. */
  known(session: string): Map<string, Source> {
    const known = this.bySession.get(session) ?? new Map<string, Source>();
    this.bySession.set(session, known);
    return known;
  }
}
