import { useState } from "hono/jsx/dom";
import { counted, oneLine } from "../../../base/text.ts";
import type { LoopDetails } from "../../review/review.ts";

// The user's comments on lines of the diffs. The browser keeps them until the loop has them in a step.

export interface LineComment {
  commit: string;
  /** The file and the line, as in that commit. */
  place: string;
  code: string;
  text: string;
}

export interface Comments {
  unsent: LineComment[];
  /** A comment with no text is removed. */
  save(comment: LineComment): void;
}

const asText = ({ commit, place, code, text }: LineComment): string =>
  `${place} in ${commit.slice(0, 7)}\n> ${oneLine(code)}\n${text.trim()}`;

export function useComments(loop: LoopDetails | undefined): Comments {
  const key = `comments ${loop?.id}`;
  const [, redraw] = useState("");
  const read = (): LineComment[] => JSON.parse(sessionStorage.getItem(key) ?? "[]");
  const isSent = (comment: LineComment): boolean =>
    loop?.report.steps.some(({ step }) => step.details?.includes(asText(comment))) ?? false;
  function save(comment: LineComment): void {
    const others = read().filter(({ commit, place }) => commit !== comment.commit || place !== comment.place);
    const all = JSON.stringify(comment.text.trim() ? [...others, comment] : others);
    sessionStorage.setItem(key, all);
    redraw(all);
  }
  return { unsent: read().filter((comment) => !isSent(comment)), save };
}

/** The text of one revision. Its first line is the step's title. */
export const revisionOf = (typed: string, comments: LineComment[]): string =>
  [typed.trim() || `Address ${counted(comments.length, "comment")}`, ...comments.map(asText)].join("\n\n");

/** Opens a box for a comment below a line of a diff, unless it has one. */
export function openBox(line: HTMLElement, commit: string, { save }: Comments, text = ""): HTMLTextAreaElement {
  const present = line.nextElementSibling;
  if (present instanceof HTMLTextAreaElement) return present;
  const place = line.dataset.place ?? "";
  const box = Object.assign(document.createElement("textarea"), {
    className: "comment",
    value: text,
    rows: 2,
    dir: "auto",
  });
  box.placeholder = "What should change here? Send your comments with Revise.";
  box.ariaLabel = `Comment on ${place}`;
  box.oninput = (): void => save({ commit, place, code: line.textContent ?? "", text: box.value });
  box.onblur = (): void => {
    if (!box.value.trim()) box.remove();
  };
  line.after(box);
  return box;
}

/** Makes the boxes of a diff those of its unsent comments. The box that the user is typing in stays. */
export function showBoxes(diff: HTMLElement, commit: string, comments: Comments): void {
  const own = comments.unsent.filter((each) => each.commit === commit);
  const textAt = (line: Element | null): string | undefined =>
    own.find(({ place }) => place === (line as HTMLElement | null)?.dataset.place)?.text;
  for (const box of diff.querySelectorAll(".comment"))
    if (box !== document.activeElement && !textAt(box.previousElementSibling)) box.remove();
  for (const line of own.length > 0 ? diff.querySelectorAll<HTMLElement>("[data-place]") : [])
    if (textAt(line)) openBox(line, commit, comments, textAt(line));
}
