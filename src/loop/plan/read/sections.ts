import { type List, type Section, withAncestors } from "./outline.ts";
import { titlesOf } from "./titles.ts";

// Decides from a heading whether the lists under it are tasks.

/**
 * Lists under `excluded` are never tasks. Lists under `context` are tasks only if their items have checkboxes and ids.
 * Lists under `notes` are tasks only if they have checkboxes. Items under `done` are finished tasks.
 */
export type SectionRole = "excluded" | "context" | "notes" | "done" | "tasks";

const ROLES: [SectionRole, RegExp][] = [
  [
    "excluded",
    /^(out[ -]of[ -]scope|not in scope|non[ -]?goals?|(what )?(we(['’]re| are) )?not (doing|included|planned)|won['’]?t (do|fix)|post[ -]completion|future( \w+)?$|later$|someday|deferred|rejected|alternatives)\b/,
  ],
  ["done", /^(done|completed?|finished|already done)( tasks| items| work)?$/],
  [
    "context",
    /^(context|background|overview|notes?|(open )?questions|prerequisites|definition of done|done when|test(ing)? (plan|strategy)|progress tracking|development approach|self[ -]review.*|(\w+ )?(verification|validation)( (steps|plan|commands|checklist))?|how to (test|verify)|(\w+ ){1,2}(checklist|criteria|metrics)|steps to reproduce)$/,
  ],
  [
    "tasks",
    /^((\w+ )?(tasks?|steps)( (list|breakdown))?|to[ -]?dos?( list)?|plan|approach|(proposed )?changes|implementation( (plan|phases))?|work items|checklist)$/,
  ],
  [
    "notes",
    /^(goals?|objectives?|summary|problem|motivation|scope|requirements|constraints|assumptions|risks?|references|resources|links|related|see also|dependencies|format|legend|ideas|current \w+|architecture|tech stack|technical \w+|(\w+ )?(decisions|files|notes|strategy|considerations)|files)\b/,
  ],
];

function roleOfTitle(title: string): SectionRole | undefined {
  const words = (titlesOf([title.slice(0, 200)])[0]?.words ?? "")
    .toLowerCase()
    .replace(/\(.*\)|[^\p{L}\p{N}'’ -]/gu, "")
    .trim();
  return ROLES.find(([, pattern]) => pattern.test(words))?.[0];
}

const known = new WeakMap<Section, SectionRole | undefined>();

/** A file's title, such as "# Notes app", says nothing about the file's lists. */
const isFileTitle = ({ level, parent }: Section): boolean =>
  level === 1 && parent?.children.length === 1 && parent.lists.length === 0;

export function ownRole(section: Section): SectionRole | undefined {
  if (!known.has(section)) known.set(section, isFileTitle(section) ? undefined : roleOfTitle(section.title));
  return known.get(section);
}

const nearest = (roles: (SectionRole | undefined)[]): SectionRole | undefined =>
  roles.includes("excluded") ? "excluded" : roles.find(Boolean);

export const roleOf = (section: Section | undefined): SectionRole | undefined =>
  nearest(withAncestors(section).map(ownRole));

export const roleOfList = ({ label, section }: List): SectionRole | undefined =>
  nearest([label ? roleOfTitle(label) : undefined, roleOf(section)]);

export const isAside = (role: SectionRole | undefined): boolean =>
  role !== undefined && role !== "tasks" && role !== "done";
