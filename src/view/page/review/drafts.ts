import { useState } from "hono/jsx/dom";
import { counted, oneLine, revealed, wholeLine } from "../../../base/text.ts";
import type { LoopDetails } from "../../review/review.ts";

// What the user has typed: a hint, a revision, and comments on lines. The browser's tab stores each text until it
// appears in the loop's state.

export const TEXT_ACTIONS = ["hint", "revise"] as const;
export type TextAction = (typeof TEXT_ACTIONS)[number];

interface LineComment {
  commit: string;
  /** The file and the line, as in that commit. */
  place: string;
  code: string;
  text: string;
}

interface Draft {
  text: string;
  /** What was last sent, and how many texts of its kind the loop had by then. */
  sent?: { text: string; after: number };
}

type Stored = Partial<Record<TextAction, Draft>> & { comments?: LineComment[] };

export interface Drafts {
  comments: LineComment[];
  /** A comment with no text is removed. */
  saveComment(comment: LineComment): void;
  textOf(action: TextAction): string;
  saveText(action: TextAction, text: string): void;
  /** Returns the text to send. A revision includes the comments, and its first line is the step's title. */
  send(action: TextAction): string;
}

const asText = ({ commit, place, code, text }: LineComment): string =>
  `${place} in ${commit.slice(0, 7)}\n> ${oneLine(code)}\n${text.trim()}`;

/** The loop may change a text's line breaks, so texts are compared in this form. */
const plain = (text: string): string => wholeLine(revealed(text));

export function useDrafts(loop: LoopDetails | undefined): Drafts {
  const key = `drafts ${loop?.id}`;
  const [, redraw] = useState("");
  const read = (): Stored => JSON.parse(sessionStorage.getItem(key) ?? "{}");
  function write(change: Stored): void {
    const json = JSON.stringify({ ...read(), ...change });
    sessionStorage.setItem(key, json);
    redraw(json);
  }
  const revisions = loop?.report.steps.flatMap(({ step }) => (step.revises ? (step.details ?? step.title) : [])) ?? [];
  const taken = { hint: (loop?.hints ?? []).map(plain), revise: revisions.map(plain) };
  const comments = (read().comments ?? []).filter(
    (each) => !taken.revise.some((text) => text.includes(plain(asText(each)))),
  );
  function textOf(action: TextAction): string {
    const { text = "", sent } = read()[action] ?? {};
    return sent && taken[action].slice(sent.after).some((each) => plain(sent.text).endsWith(each)) ? "" : text;
  }
  return {
    comments,
    saveComment(comment): void {
      const others = (read().comments ?? []).filter(
        ({ commit, place }) => commit !== comment.commit || place !== comment.place,
      );
      write({ comments: comment.text.trim() ? [...others, comment] : others });
    },
    textOf,
    saveText: (action, text) => write({ [action]: { text } }),
    send(action): string {
      const typed = textOf(action);
      const title = typed.trim() || `Address ${counted(comments.length, "comment")}`;
      const text = action === "hint" ? typed : [title, ...comments.map(asText)].join("\n\n");
      write({ [action]: { text: typed, sent: { text, after: taken[action].length } } });
      return text;
    },
  };
}
