import MarkdownIt from "markdown-it";
import { Problem } from "../../../base/problem.ts";

// Classifies the lines of a markdown file. The parser finds the code blocks, headings and rules. Lists are nested
// later, by their indentation, because people indent less than markdown requires.

export interface Line {
  number: number;
  /** The line without HTML comments, and indented with spaces only. */
  text: string;
  /** -1 for a blank line. */
  indent: number;
  kind: "text" | "fence" | "code" | "rule" | "heading";
  heading?: { level: number; title: string };
  /** The id of the table's row that the line was made from, by which other rows name it as a dependency. */
  rowId?: string;
}

export type Fail = (line: Pick<Line, "number">, cause: string) => never;

export const failIn =
  (file: string): Fail =>
  ({ number }, cause) => {
    throw new Problem(`${file}:${number}: ${cause}`);
  };

const parser = new MarkdownIt("commonmark").disable(["reference", "lheading"]);
parser.core.ruler.enableOnly(["block"]);

const FENCE = /^\s*(`{3,}|~{3,})([^`]*)$/;
const MAY_BE_A_TASK = /^(#{1,6} .{0,12}\d|[-*+] \[ \])/;

/** People put ```js inside ```markdown. If all fences pair up, the inner fences are treated as text. */
function innerFences(texts: string[]): { inner: Set<number>; unpaired?: number } {
  const open = [] as { at: number; mark: string }[];
  const inner = new Set<number>();
  for (const [at, text] of texts.entries()) {
    const [, mark, info = ""] = FENCE.exec(text) ?? [];
    const outer = open.at(-1)?.mark;
    if (!mark || (outer && !mark.startsWith(outer))) continue;
    const closes = outer !== undefined && !info.trim();
    if (closes) open.pop();
    if (open.length > 0) inner.add(at);
    if (!closes) open.push({ at, mark });
  }
  return open[0] ? { inner: new Set(), unpaired: open[0].at } : { inner };
}

function markBlocks(lines: Line[], fail: Fail): void {
  const { inner, unpaired = lines.length } = innerFences(lines.map(({ text }) => text));
  const source = lines.map(({ text }, at) => (inner.has(at) ? text.replace(/[`~]/g, "x") : text)).join("\n");
  const tokens = parser.parse(source, {});
  for (const [index, { type, map, level, tag }] of tokens.entries()) {
    const first = map && lines[map[0]];
    if (!map || !first) continue;
    if (type === "hr" && level === 0) first.kind = "rule";
    if (type === "heading_open" && first.indent < 2 && first.text.trimStart().startsWith("#"))
      Object.assign(first, {
        kind: "heading",
        heading: { level: Number(tag[1]), title: tokens[index + 1]?.content ?? "" },
      });
    if (type !== "fence" || !FENCE.test(first.text)) continue;
    for (const line of lines.slice(map[0], map[1])) line.kind = "code";
    first.kind = "fence";
  }
  const swallowed = lines.slice(unpaired).find(({ kind, text }) => kind === "code" && MAY_BE_A_TASK.test(text));
  if (swallowed)
    fail(
      { number: unpaired + 1 },
      `this code block is never closed, so line ${swallowed.number} may be a step or code.`,
    );
}

/** A comment in code, or in a quoted line of details, is text. */
function dropComments(lines: Line[]): void {
  const lastEnd = lines.findLastIndex(({ text }) => text.includes("-->"));
  let isOpen = false;
  for (const line of lines.slice(0, lastEnd + 1)) {
    if (!isOpen && (line.kind === "code" || !line.text.includes("<!--") || line.text[line.indent] === ">")) continue;
    const whole: string = `${isOpen ? "<!--" : ""}${line.text}`;
    isOpen = false;
    const without = (text: string): string =>
      text.replace(/`[^`]*`|<!--.*?(-->|$)/g, (found, end) => {
        isOpen = end === "";
        return end === undefined ? found : "";
      });
    const heading = line.heading && { ...line.heading, title: without(line.heading.title) };
    const text = without(whole);
    isOpen &&= whole.lastIndexOf("<!--") > whole.lastIndexOf("-->");
    Object.assign(
      line,
      { text, indent: text.search(/\S/) },
      text.trim() ? { heading } : { kind: "text", heading: undefined },
    );
  }
}

/** Finds the headings that are underlined, or that lack the space after `#`. */
function markTypedHeadings(lines: Line[]): void {
  for (const [at, line] of lines.entries()) {
    if (line.kind !== "text" || line.indent !== 0) continue;
    const [, marks, title] = /^(#{1,6})([^#\s].*)/.exec(line.text) ?? [];
    const under = lines[at + 1];
    const isUnderlined =
      under && /^(={3,}|-{3,})\s*$/.test(under.text) && /^\p{L}[^:]*$/u.test(line.text) && !lines[at - 1]?.text.trim();
    if (marks && title && !/^\d+\b(?!\.)/.test(title)) line.heading = { level: marks.length, title };
    else if (isUnderlined) line.heading = { level: under.text.startsWith("=") ? 1 : 2, title: line.text.trim() };
    if (line.heading) line.kind = "heading";
    else if (/^[-=*_—–]{3,}\s*$/.test(line.text)) line.kind = "rule";
  }
}

export function linesOf(text: string, fail: Fail): Line[] {
  const lines = text.split("\n").map((typed, index): Line => {
    const text = typed.replace(/^[\s\u200b]+/, (space) => space.replaceAll("\t", "    ").replace(/[^ ]/g, " "));
    return { number: index + 1, text: text.replace(/^(#+)\u00a0/, "$1 "), indent: text.search(/\S/), kind: "text" };
  });
  markBlocks(lines, fail);
  dropComments(lines);
  markTypedHeadings(lines);
  return lines;
}
