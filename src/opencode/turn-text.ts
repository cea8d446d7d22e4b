// A system prompt that changes inside a turn costs the provider's cache, and Claude's earlier thinking. So it is
// fixed at the turn's first call, and a hint that comes later is added to the newest tool result, where it then stays.

/** What a loop has to say at this moment. */
export interface Briefing {
  system(): string;
  hints: string[];
  describe(hints: string[]): string;
}

/** One call to the model, by the ids in its history. */
export interface ModelCall {
  session: string;
  /** The message that began the turn. */
  turn: string;
  /** The last tool result or message to the model, to which text can be added. */
  newest: string | undefined;
}

interface Turn {
  id: string;
  system?: string;
  hintsTold: number;
  added: Map<string, string>;
}

export class TurnTexts {
  private readonly turns = new Map<string, Turn>();

  /** Gives the text to add to the history, by the id of what each piece follows. */
  beginCall({ session, turn: id, newest }: ModelCall, briefing: Briefing | undefined): Map<string, string> {
    const known = this.turns.get(session);
    const turn: Turn =
      known?.id === id
        ? known
        : { id, system: briefing?.system(), hintsTold: briefing?.hints.length ?? 0, added: new Map() };
    this.turns.set(session, turn);
    const news = briefing?.hints.slice(turn.hintsTold) ?? [];
    if (briefing && newest && news.length > 0) {
      turn.added.set(newest, `${turn.added.get(newest) ?? ""}\n\n${briefing.describe(news)}`);
      turn.hintsTold = briefing.hints.length;
    }
    return turn.added;
  }

  system(session: string): string | undefined {
    return this.turns.get(session)?.system;
  }

  forget(session: string): void {
    this.turns.delete(session);
  }
}
