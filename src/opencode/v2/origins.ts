import type { Reply } from "../../base/message.ts";
import type { Origin } from "../fold.ts";
import type { Context, StoredMessage } from "./api.ts";

/** What LoopCraft writes into a message's metadata, to know the message again. */
export type Mark =
  | { kind: "note"; outcome?: Reply["outcome"] }
  | { kind: "prompt"; chapter?: string }
  /** The user's message. `joins` if it was sent into a turn of ours. The model gets `instead` in place of its text. */
  | { kind: "user"; joins?: boolean; chapter?: string; instead?: string };

type Metadata = Record<string, unknown> | undefined;

export const marked = (mark: Mark): { loopcraft: never } => ({ loopcraft: JSON.parse(JSON.stringify(mark)) as never });

export const markOf = (metadata: Metadata): Mark | undefined => metadata?.loopcraft as Mark | undefined;

/** Where a message of the history came from. */
export interface Source extends Origin {
  /** A `note` is LoopCraft's, for the user. A `goal` is of OpenCode's /goal. A `restart` resumes a turn that was killed. */
  special?: "note" | "goal" | "restart";
  instead?: string;
}

export function sourceOf(type: StoredMessage["type"], metadata: Metadata): Source {
  const mark = markOf(metadata);
  if (type === "compaction") return { from: "summary" };
  if (metadata?.source === "goal") return { from: "user", special: "goal" };
  if (metadata?.notice === "restart") return { from: "host", special: "restart" };
  if (mark?.kind === "note") return { from: "host", special: "note" };
  if (mark?.kind === "prompt") return { from: "loopcraft", chapter: mark.chapter };
  if (type !== "user") return { from: "host" };
  return { from: mark?.joins ? "joined" : "user", chapter: mark?.chapter, instead: mark?.instead };
}

/** A call's history gives each message to the model as the user's, and without a synthetic one's metadata. */
export class Sources {
  private readonly bySession = new Map<string, Map<string, Source>>();

  constructor(private readonly context: Context) {}

  add(session: string, id: string, source: Source): void {
    this.known(session).set(id, source);
  }

  /** The sources of these messages, by their ids. The stored history is read only if one of them is new. */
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

  private known(session: string): Map<string, Source> {
    const known = this.bySession.get(session) ?? new Map<string, Source>();
    this.bySession.set(session, known);
    return known;
  }
}
