// Changing the system prompt inside a turn invalidates the provider's cache, and Claude's earlier thinking. So the
// system prompt is fixed at the turn's first call, and a later hint is appended to the newest tool result.

/** A loop's current system prompt and hints. */
export interface LoopText {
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

  /** Returns the text to add to the history, keyed by the id of the item that each piece follows. */
  beginCall({ session, turn: id, newest }: ModelCall, loopText: LoopText | undefined): Map<string, string> {
    const known = this.turns.get(session);
    const turn: Turn =
      known?.id === id
        ? known
        : { id, system: loopText?.system(), hintsTold: loopText?.hints.length ?? 0, added: new Map() };
    this.turns.set(session, turn);
    const news = loopText?.hints.slice(turn.hintsTold) ?? [];
    if (loopText && newest && news.length > 0) {
      turn.added.set(newest, `${turn.added.get(newest) ?? ""}\n\n${loopText.describe(news)}`);
      turn.hintsTold = loopText.hints.length;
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
