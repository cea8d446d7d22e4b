/** A fenced block, by its lines: `from` is the opening fence and `to` the closing one. */
interface Fence {
  tag: string;
  from: number;
  to: number;
}

const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})\s*(.*)$/;

/**
 * The outermost fenced blocks. Models nest fences of equal length, which Markdown does not allow, so a fence with a tag
 * opens an inner block. A block that is never closed runs to the end of the text.
 */
export function fencesOf(lines: string[]): Fence[] {
  const found: Fence[] = [];
  const open: string[] = [];
  for (const [index, line] of lines.entries()) {
    const [, mark, info = ""] = FENCE.exec(line) ?? [];
    const inner = open.at(-1);
    const last = found.at(-1);
    if (!mark || (inner && !mark.startsWith(inner))) continue;
    if (!inner) found.push({ tag: info.trim().toLowerCase(), from: index, to: lines.length });
    if (!inner || info) open.push(mark);
    else if (open.pop() && open.length === 0 && last && !opensInner(lines, index, last)) last.to = index;
    else if (open.length === 0) open.push(inner, mark);
  }
  return found;
}

/** A fence with no tag opens an inner block if the line before ends in a colon and two more such fences follow. */
function opensInner(lines: string[], index: number, { tag, from }: Fence): boolean {
  const before = lines.slice(from + 1, index).findLast((line) => line.trim());
  if (!tag || !/[:：]$/.test(before?.trim() ?? "") || !lines[index + 1]?.trim()) return false;
  const mark = lines[index]?.trim();
  const later = lines.slice(index + 1).filter((line) => FENCE.test(line));
  return later.length >= 2 && later.slice(0, 2).every((line) => line.trim() === mark);
}

function lastElement(text: string, name: string): { at: number; content: string } | undefined {
  const tags = [...text.matchAll(new RegExp(`<(/?)${name.replaceAll(".", "\\.")}>`, "gi"))];
  const close = tags.findLastIndex((tag, index) => tag[1] && tags[index - 1]?.[1] === "");
  const start = tags[close - 1];
  const end = tags[close];
  return start && end && { at: end.index, content: text.slice(start.index + start[0].length, end.index) };
}

/** The last `<name>…</name>` or fenced block tagged `name`. With `anyFence`, falls back to the last fenced block. */
export function findBlock(text: string, name: string, anyFence = false): string | undefined {
  const lines = text.split(/\r?\n/);
  // Ignore a block that was cut off, for example by Esc.
  const fences = fencesOf(lines).filter(({ to }) => to < lines.length);
  const element = lastElement(lines.join("\n"), name);
  const tagged = fences.findLast(({ tag }) => tag === name || tag.split(/\s/)[0] === name);
  const fence = tagged ?? (anyFence && !element ? fences.at(-1) : undefined);
  const fenceIsLast = fence && lines.slice(0, fence.to).join("\n").length >= (element?.at ?? 0);
  const content = fenceIsLast ? lines.slice(fence.from + 1, fence.to).join("\n") : element?.content;
  return content?.trim() ? content.replace(/^\s*\n/, "").trimEnd() : undefined;
}

/** For each checkbox of a markdown list, whether it is still open. */
export const openBoxes = (text: string): boolean[] =>
  [...text.matchAll(/^[ \t>]*(?:[-*+]|\d+[.)])[ \t]+\[([ xX~-])\]/gm)].map(([, mark]) => mark === " ");
