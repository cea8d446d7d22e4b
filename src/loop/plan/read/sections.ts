import { type List, type Section, withAncestors } from "./outline.ts";
import { statusIn } from "./status.ts";
import { isDropped, type Title, titlesOf } from "./titles.ts";

// Decides from a heading whether the lists under it are tasks.

/**
 * Lists under `excluded` are never tasks. Lists under `context` are tasks only if their items have checkboxes and ids.
 * Lists under `notes` are tasks only if they have checkboxes. Items under `done` are finished tasks.
 */
export type SectionRole = "excluded" | "context" | "notes" | "done" | "tasks";

const ROLES: [SectionRole, RegExp][] = [
  [
    "excluded",
    /^(out[ -]of[ -]scope|not in scope|non[ -]?goals?|(what )?(we(['’]re| are) )?not (doing|included|planned)|won['’]?t (do|fix)|post[ -]completion|future( \w+)?$|(later|blocked|cancell?ed|on hold)$|someday|deferred|rejected|alternatives)\b/,
  ],
  ["context", /\b(acceptance|success|exit|completion) criteria\b|^(definition of done|done criteria)/],
  // "Acceptance criteria" and "… checklist" in other languages.
  ["context", /^(crit[eè]res|crit[eé]rios|criteri|\p{L}*kriterien|критерии)( |$)|. (체크리스트|чек-?лист)$/u],
  [
    "context",
    /^(验收|驗收|成功|完了|受け?入れ?|완료|성공|인수) ?(标准|標準|条件|指标|基準|기준|조건)|.(检查清单|チェックリスト)$/,
  ],
  [
    "done",
    /^((recently|already|what['’]s|what is) )?((done|complete|implemented)( tasks| items| work| features)?|(completed|finished)( \w+){0,2})$|^(已完成|完了|완료)$/,
  ],
  [
    "context",
    /^(context|background|overview|notes?|(open )?questions|prerequisites|acceptance|definition of done|done when|test(ing)? (plan|strategy)|progress tracking|development approach|self[ -]review.*|([\w-]+ )?(verification|validation)( (steps|plan|commands|checklist))?|how to (test|verify)|([\w-]+ ){1,2}(checklist|criteria|metrics)|steps to reproduce)$/,
  ],
  [
    "tasks",
    /^((\w+ )?(tasks?|steps)( (list|breakdown))?|to[ -]?dos?( list)?|(execution )?plan|approach|(proposed )?changes|implementation( (plan|phases|order))?|work items|checklist)$/,
  ],
  [
    "notes",
    /^(purpose|introduction|executive summary|goals?|objectives?|summary|problem|motivation|scope|requirements|constraints|assumptions|risks?|(\w+ ){0,3}(references|legend)|resources|links|related|see also|dependencies|format|ideas|current \w+|architecture|tech stack|technical \w+|(\w+ ){0,2}decisions|(\w+ )?(files|notes|strategy|considerations)|files)\b/,
  ],
];

export const titleOf = (title: string): Title => titlesOf([title.slice(0, 200)])[0] as Title;

/** A heading such as "Phase 4: Validation" is a part of the work, whatever its words are. */
export const isPhase = ({ title }: Section): boolean => titleOf(title).kind !== undefined;

export const phaseOf = (section: Section | undefined): Section | undefined => withAncestors(section).find(isPhase);

/** Only a numbered heading counts, because "✅ Tasks" has the mark as an ornament. */
function isFinishedPhase({ title, lines }: Section): boolean {
  const { id, isFinished } = titleOf(title);
  return id !== undefined && (isFinished || statusIn(lines) === "done");
}

function roleOfTitle(title: string): SectionRole | undefined {
  const words = titleOf(title)
    .words.toLowerCase()
    .replace(/\(.*\)|[^\p{L}\p{N}'’ -]/gu, "")
    .trim();
  return ROLES.find(([, pattern]) => pattern.test(words))?.[0];
}

const known = new WeakMap<Section, SectionRole | undefined>();

/** A file's title, such as "# Notes app", says nothing about the file's lists. */
export const isFileTitle = ({ level, parent }: Section): boolean =>
  level === 1 && parent?.children.length === 1 && parent.lists.length === 0;

function roleOfHeading(section: Section): SectionRole | undefined {
  if (isFileTitle(section)) return undefined;
  return isFinishedPhase(section) ? "done" : roleOfTitle(section.title);
}

export function ownRole(section: Section): SectionRole | undefined {
  if (!known.has(section)) known.set(section, roleOfHeading(section));
  return known.get(section);
}

const nearest = (roles: (SectionRole | undefined)[]): SectionRole | undefined =>
  roles.includes("excluded") ? "excluded" : roles.find(Boolean);

export const roleOf = (section: Section | undefined): SectionRole | undefined =>
  nearest(withAncestors(section).map(ownRole));

/** A file that opens with a chapter such as "1. Purpose" is a document, even if it has only lists. */
export function opensWithChapter(sections: Section[]): boolean {
  const first = sections.find(({ title }) => /^\d+\. /.test(title));
  return first !== undefined && isAside(ownRole(first));
}

/** The section, or a section that it is in, is finished. */
export const isDone = (section: Section | undefined): boolean =>
  withAncestors(section).some((each) => ownRole(each) === "done");

/** The section, or a section that it is in, is cancelled, deferred or blocked. */
export function isPutOff(section: Section | undefined): boolean {
  const saysSo = (each: Section): boolean => isDropped(each.title.slice(0, 200)) || statusIn(each.lines) === "dropped";
  return withAncestors(section).some((each) => each.line && !isFileTitle(each) && saysSo(each));
}

export const roleOfList = ({ label, section }: List): SectionRole | undefined =>
  nearest([label ? roleOfTitle(label) : undefined, roleOf(section)]);

export const isAside = (role: SectionRole | undefined): boolean =>
  role !== undefined && role !== "tasks" && role !== "done";
