import { keyOf } from "./keys.ts";
import type { Line } from "./lines.ts";

// A file's sections, and the outermost items of their lists.

export interface Item {
  line: Line;
  title: string;
  box?: "open" | "ticked";
  isNumbered: boolean;
  /** The lines under the item. */
  body: Line[];
  list: List;
}

export interface List {
  section: Section;
  /** The line that introduces the list, such as "Out of scope:". */
  label?: string;
  items: Item[];
}

export interface Section {
  /** The heading's line. The text before the first heading is a section with no line. */
  line?: Line;
  title: string;
  level: number;
  parent?: Section;
  children: Section[];
  /** The lines up to the next heading of any level. */
  lines: Line[];
  lists: List[];
  /** The lines that are not in a list. */
  prose: Line[];
}

const BULLET = /^(?:[-*+•·–—](?:\s+|(?=\[)|$)|[-+•·–—](?=[\p{L}`])|\*(?=\p{L}[^*]*$))/u;
const NUMBER = /^(?:\d{1,9}[.)](?:\s+|(?=[[\p{L}`])|$)|\d{1,9}[、）]\s*|\(\d{1,9}\)\s+)/u;
/** The first of two list markers before a checkbox, as in `- - [x]`. */
const SPARE_MARKER = /^(?:[-*+] *|\d{1,9}\. +)(?=[-*+] +\[[ xX]\])/;
const BOX = /^(?:\[\s*([xX✓✔✅√]\uFE0F?|[-~/>!?]?)\s*\](?![(:])|([☑☒]\uFE0F?|☐))\s*/u;

/** Splits a text into its checkbox and the rest. A mark such as `[-]` means "in progress", which counts as open. */
export function boxOf(text: string): Pick<Item, "box" | "title"> {
  const [whole = "", inside, drawn] = BOX.exec(text) ?? [];
  const title = text.slice(whole.length).trim();
  if (!whole) return { title };
  return { title, box: /^[xX✓✔✅√☑☒]/u.test(inside ?? drawn ?? "") ? "ticked" : "open" };
}

export function itemOf({ text, kind }: Line): Pick<Item, "box" | "title" | "isNumbered"> | undefined {
  const typed = text.trim().replace(SPARE_MARKER, "");
  const bullet = kind === "text" ? BULLET.exec(typed)?.[0] : undefined;
  const number = kind === "text" && !bullet ? NUMBER.exec(typed)?.[0] : undefined;
  const { title, box } = boxOf(typed.slice((bullet ?? number ?? "").length));
  return bullet || number || (box && kind === "text") ? { title, box, isNumbered: Boolean(number) } : undefined;
}

const LABEL = /^(?:\*\*([^*]{1,60})\*\*:?|([^:]{1,60}):)$/;

function labelOf({ text }: Line): string | undefined {
  const [, bold, plain] = LABEL.exec(text.trim()) ?? [];
  return bold ?? plain;
}

const newSection = (line?: Line, parent?: Section): Section => ({
  title: line?.heading?.title ?? "",
  level: line?.heading?.level ?? 0,
  line,
  parent,
  children: [],
  lines: [],
  lists: [],
  prose: [],
});

/** `# a remark` between a step and its keys is a comment, and begins no section. */
const isRemark = (next: Line | undefined): boolean =>
  next !== undefined && next.indent > 0 && (keyOf(next) !== undefined || next.text[next.indent] === ">");

function sectionsOf(lines: Line[]): Section[] {
  const sections = [newSection()];
  for (const [at, line] of lines.entries()) {
    let parent = sections.at(-1);
    if (!line.heading) parent?.lines.push(line);
    if (!line.heading || isRemark(lines[at + 1])) continue;
    while (parent && parent.level >= line.heading.level) parent = parent.parent;
    const section = newSection(line, parent);
    parent?.children.push(section);
    sections.push(section);
  }
  return sections;
}

/** An unindented line belongs to the item above if it is a quote, a key or code, or if no blank line comes between. */
const goesOn = (line: Line, before: Line | undefined): boolean =>
  line.kind === "fence" ||
  line.text[line.indent] === ">" ||
  keyOf(line) !== undefined ||
  (before?.indent !== -1 && !labelOf(line) && !/^\s*(\*\*|<|\|)/.test(line.text));

function fillLists(section: Section): void {
  let list: List | undefined;
  let label: string | undefined;
  let margin: number | undefined;
  for (const [at, line] of section.lines.entries()) {
    const last = list?.items.at(-1);
    const isKey = last && line.text.includes("`") && keyOf(line)?.value.startsWith("`");
    const item = line.indent > (margin ?? line.indent) + 1 || isKey ? undefined : itemOf(line);
    if (item) {
      list ??= { section, label, items: [] };
      if (list.items.length === 0) section.lists.push(list);
      list.items.push({ title: item.title, box: item.box, isNumbered: item.isNumbered, line, body: [], list });
      margin = Math.min(margin ?? line.indent, line.indent);
    } else if (line.kind === "code") (last?.body ?? section.prose).push(line);
    else if (line.indent < 0 || line.kind === "rule") continue;
    else if (last && (line.indent > (margin ?? 0) || goesOn(line, section.lines[at - 1]))) last.body.push(line);
    else {
      section.prose.push(line);
      list = undefined;
      label = labelOf(line);
      margin = undefined;
    }
  }
}

/** All the sections, in the file's order. */
export function outlineOf(lines: Line[]): Section[] {
  const sections = sectionsOf(lines);
  for (const section of sections) fillLists(section);
  return sections;
}

export const withDescendants = (section: Section): Section[] => [section, ...section.children.flatMap(withDescendants)];

export const withAncestors = (section: Section | undefined): Section[] =>
  section ? [section, ...withAncestors(section.parent)] : [];
