import type { Drafts } from "./drafts.ts";

// Comments on the lines of a diff, by mouse and by keyboard. Each file is one stop for Tab, and the arrows move in it.

const LINES = "[data-place]";

/** Tab stops at only one line of each file. This moves that stop to `line`. */
function moveStop(line: HTMLElement | undefined | null, file: Element): void {
  for (const old of file.querySelectorAll(`${LINES}[tabindex]`))
    for (const name of old === line ? [] : ["tabindex", "role", "aria-description"]) old.removeAttribute(name);
  if (line) Object.assign(line, { tabIndex: 0, role: "button", ariaDescription: `Comment on ${line.dataset.place}` });
}

function focusLine(line: HTMLElement | undefined): void {
  if (!line) return;
  moveStop(line, line.closest(".file") as Element);
  line.focus();
}

/** Opens a box for a comment below a line, unless it has one. */
function openBox(line: HTMLElement, commit: string, { saveComment }: Drafts, text = ""): HTMLTextAreaElement {
  const present = line.nextElementSibling;
  if (present instanceof HTMLTextAreaElement) return present;
  const place = line.dataset.place ?? "";
  const box = Object.assign(document.createElement("textarea"), {
    className: "comment",
    value: text,
    rows: 2,
    dir: "auto",
    placeholder: "What should change here? Send your comments with Revise.",
    ariaLabel: `Comment on ${place}`,
  });
  box.oninput = (): void => saveComment({ commit, place, code: line.textContent ?? "", text: box.value });
  box.onkeydown = ({ key }): void => focusLine(key === "Escape" ? line : undefined);
  box.onblur = (): void => {
    if (!box.value.trim()) box.remove();
  };
  line.after(box);
  return box;
}

/** Shows a box for each unsent comment, and removes the other boxes unless the user is typing in one. */
function showBoxes(diff: HTMLElement, commit: string, drafts: Drafts | undefined): void {
  const own = drafts?.comments.filter((each) => each.commit === commit) ?? [];
  const textAt = (line: Element | null): string | undefined =>
    own.find(({ place }) => place === (line as HTMLElement | null)?.dataset.place)?.text;
  for (const box of diff.querySelectorAll(".comment"))
    if (box !== document.activeElement && !textAt(box.previousElementSibling)) box.remove();
  for (const line of own.length > 0 ? diff.querySelectorAll<HTMLElement>(LINES) : [])
    if (drafts && textAt(line)) openBox(line, commit, drafts, textAt(line));
}

function lineAfterKey(line: HTMLElement, key: string): HTMLElement | undefined {
  const lines = [...(line.closest(".file")?.querySelectorAll<HTMLElement>(LINES) ?? [])];
  const at = lines.indexOf(line);
  return lines[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: lines.length - 1 }[key] ?? -1];
}

/** With `drafts`, the lines of the diff take comments. Without, they no longer do. */
export function allowComments(diff: HTMLElement, commit: string, drafts: Drafts | undefined): void {
  showBoxes(diff, commit, drafts);
  for (const file of diff.querySelectorAll(".file"))
    moveStop(drafts && (file.querySelector<HTMLElement>("[tabindex]") ?? file.querySelector<HTMLElement>(LINES)), file);
  const lineOf = ({ target }: Event): HTMLElement | undefined =>
    target instanceof HTMLElement && target.dataset.place ? target : undefined;
  diff.onclick = (event): void => {
    const line = lineOf(event);
    if (line && drafts) openBox(line, commit, drafts).focus();
  };
  diff.onkeydown = (event): void => {
    const line = lineOf(event);
    const next = line && lineAfterKey(line, event.key);
    const opens = line && (event.key === "Enter" || event.key === " ");
    if (next || opens) event.preventDefault();
    if (opens) line.click();
    else focusLine(next);
  };
}
