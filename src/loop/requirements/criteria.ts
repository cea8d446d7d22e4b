import { textOf } from "../../base/files.ts";
import { union } from "../../base/lists.ts";
import { wholeLine } from "../../base/text.ts";
import { type Line, linesOf } from "../plan/read/lines.ts";

// The criteria that a ticket itself lists. They count whatever the tester makes of them.

const TITLES =
  /^(acceptance( (criteri(a|on)|tests?|scenarios|conditions))?|(success |completion |exit )?criteria|((non-?)?functional )?requirements|definition of done|done when|ac|acs|dod)( \(.*\))?$/i;

const ITEM = /^\s*(?:[-*+•–]|\(?(?:\d{1,4}|[a-z])[.)])\s+(.*)/;
const BOX = /^\[([ xX]?)\]\s+/;

/** Bold text, or a line that ends in a colon, ranks below every real heading. */
const INFORMAL = 7;

function headingOf({ heading, text, kind, indent }: Line): Line["heading"] {
  if (heading || kind !== "text" || indent !== 0 || ITEM.test(text)) return heading;
  const line = text.trim();
  const isHeading = /^(\*\*|__).*\1:?$|:$/.test(line) || TITLES.test(line);
  return isHeading ? { level: INFORMAL, title: line } : undefined;
}

/** Emphasis, numbers, emoji and a colon may stand around the words. */
const namesCriteria = (title: string): boolean => TITLES.test(title.replace(/^\P{L}+|[^\p{L})]+$/gu, ""));

interface Item {
  text: string;
  indent: number;
  isCriterion: boolean;
}

/** Under a heading of criteria, a lower heading or a sentence that introduces the list does not end them. */
function sectionAfter(
  level: number | undefined,
  heading: NonNullable<Line["heading"]>,
  hasItems: boolean,
): number | undefined {
  if (level !== undefined && heading.level > level) return level;
  if (namesCriteria(heading.title)) return heading.level;
  return level === INFORMAL && heading.level === INFORMAL && !hasItems ? level : undefined;
}

function itemsOf(lines: Line[]): Item[] {
  const items: Item[] = [];
  let level: number | undefined;
  let itemsBefore = 0;
  let open: Item | undefined;
  for (const line of lines) {
    const heading = headingOf(line);
    const isText = line.kind === "text" && line.indent >= 0 && !heading;
    const rest = isText ? (ITEM.exec(line.text)?.[1] ?? (BOX.test(line.text) ? line.text : undefined)) : undefined;
    if (heading) {
      level = sectionAfter(level, heading, items.length > itemsBefore);
      itemsBefore = items.length;
    }
    if (rest !== undefined) {
      // Elsewhere, a ticked box is work that is done, or a question of the tracker's form.
      const isOpenBox = BOX.exec(rest)?.[1]?.trim() === "";
      open = { text: rest.replace(BOX, ""), indent: line.indent, isCriterion: level !== undefined || isOpenBox };
      items.push(open);
    } else if (isText && open) open.text += ` ${line.text}`;
    else open = undefined;
  }
  return items;
}

/** The items under "Acceptance criteria" and the like, and every open checkbox. */
export function criteriaIn(goal: string): string[] {
  // A code block that is never closed is no reason to refuse a goal.
  const items = itemsOf(linesOf(textOf(Buffer.from(goal)), (() => {}) as never));
  const introducesOthers = ({ text, indent }: Item, at: number): boolean =>
    /:[*_\s]*$/.test(text) && (items[at + 1]?.indent ?? 0) > indent;
  const criteria = items.filter((item, at) => item.isCriterion && !introducesOthers(item, at));
  return union(criteria.map(({ text }) => wholeLine(text)).filter(Boolean));
}

/** Text without what a quotation may well change: white space, case, emphasis, the kind of quotes, and a last full stop. */
export const bare = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[\s`*_"'“”‘’\\]/g, "")
    .replace(/[.;,]$/, "");

/** The quotes that stand for a criterion: those that have all of it, and parts of it that together make over half. */
export function quotesOf(criterion: string, quotes: string[]): string[] {
  const whole = bare(criterion);
  const parts = union(quotes.map(bare)).filter((quote) => quote && whole.includes(quote));
  const rest = parts.reduce((text, part) => text.replace(part, ""), whole);
  const counted = rest.length < whole.length / 2 ? parts : [];
  return quotes.filter((quote) => bare(quote).includes(whole) || counted.includes(bare(quote)));
}
