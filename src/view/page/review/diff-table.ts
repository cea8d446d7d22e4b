import { parsePatch, type StructuredPatch } from "diff";
import { inBatches } from "../../../base/lists.ts";
import { counted, revealed } from "../../../base/text.ts";
import type { Changes } from "../../review/changes.ts";

// A diff never changes and may have thousands of rows, so it is built once as plain DOM, with no virtual tree.

/** The browser lays out only the blocks that are in view. */
const BLOCK_ROWS = 100;

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const KINDS: Record<string, string> = { "+": "added", "-": "removed", " ": "same" };

/** Characters that draw nothing, or only a space. Tabs, plain spaces and carriage returns are left out. */
const INVISIBLE = /(?![\t\r ])[\p{Cc}\p{Cf}\p{Z}]/gu;
const MARKED = /(<U\+[\dA-F]{4,6}>|<CR>|(?<![ \t])[ \t]+$)/;

/** Marks whatever would make two different lines look alike. The first character is the diff's own. */
function codeOf(text: string): HTMLElement {
  const parts = revealed(text.slice(1), INVISIBLE).replaceAll("\r", "<CR>").split(MARKED);
  const marked = parts.map((part, index) => (index % 2 === 1 ? element("mark", "", part) : part));
  return element("code", "", text.charAt(0), ...marked);
}

/** If every line of a file's diff ends with a carriage return, that is the file's style and needs no mark. */
const hasMixedEnds = ({ hunks }: StructuredPatch): boolean =>
  new Set(
    hunks.flatMap(({ lines }) => lines.filter((line) => !line.startsWith("\\")).map((line) => line.endsWith("\r"))),
  ).size > 1;

function row(kind: string, numbers: (number | undefined)[], text: string): HTMLElement {
  const made = element("div", `line ${kind}`, codeOf(text));
  // The style sheet draws the numbers, which keeps them out of what is copied.
  Object.assign(made.dataset, { numbers: numbers.map((number) => String(number ?? "").padStart(5)).join("") });
  return made;
}

const mutantNotice = ({ change }: Changes["survived"][number]): HTMLElement =>
  element("p", "notice mutant", element("b", "", "No test caught this fault: "), element("code", "", change));

function* rowsOf(patch: StructuredPatch, path: string, survived: Changes["survived"]): Generator<HTMLElement> {
  const showsEnds = hasMixedEnds(patch);
  for (const { oldStart, newStart, lines } of patch.hunks) {
    let old = oldStart;
    let now = newStart;
    if (old > 1 || now > 1) yield row("gap", [], "⋯");
    for (const text of lines) {
      const kind = KINDS[text.charAt(0)] ?? "gap";
      const numbers = [
        kind === "same" || kind === "removed" ? old++ : undefined,
        kind === "same" || kind === "added" ? now++ : undefined,
      ];
      const line = row(kind, numbers, showsEnds ? text : text.replace(/\r$/, ""));
      if (kind !== "gap") line.dataset.place = `${path}:${numbers[1] ?? `${numbers[0]} (removed)`}`;
      yield line;
      yield* survived.filter(({ line }) => line === numbers[1]).map(mutantNotice);
    }
  }
}

const pathOf = (name: string | undefined): string => (name === "/dev/null" ? "" : (name?.replace(/^[ab]\//, "") ?? ""));

function whatBecameOf({ isCreate, isDelete, isRename, oldFileName, oldMode, newMode }: StructuredPatch): string {
  if (isCreate || isDelete) return isCreate ? "new" : "removed";
  return isRename ? `was ${pathOf(oldFileName)}` : oldMode !== newMode ? `mode ${oldMode} to ${newMode}` : "";
}

function fileOf(patch: StructuredPatch, all: Changes["survived"]): HTMLElement {
  const path = pathOf(patch.newFileName) || pathOf(patch.oldFileName);
  const survived = all.filter(({ file }) => file === path);
  const rows = [...rowsOf(patch, path, survived)];
  const blockClass = rows.length > BLOCK_ROWS ? "block" : "";
  const blocks = inBatches(rows, BLOCK_ROWS).map((block) => element("div", blockClass, ...block));
  const said = [
    whatBecameOf(patch),
    hasMixedEnds(patch) && "line ends differ",
    survived.length > 0 && `${counted(survived.length, "fault")} not caught`,
  ];
  const remarks = element("small", "", said.filter(Boolean).join(", "));
  const head = element("summary", "", element("code", "", path), " ", remarks);
  return Object.assign(element("details", "file", head, ...blocks), { open: !patch.isDelete });
}

/** A table for each file of a diff. */
export const tablesOf = (text: string, survived: Changes["survived"]): HTMLElement[] =>
  text ? parsePatch(`${text}\n`).map((patch) => fileOf(patch, survived)) : [];
