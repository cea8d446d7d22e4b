import type { Line } from "./lines.ts";
import { boxOf, type Section, withAncestors } from "./outline.ts";
import { isAside, isFileTitle, ownRole, roleOf } from "./sections.ts";
import { isImperative, most, type Title, titlesOf } from "./titles.ts";

// Finds the headings that may be a file's tasks, and tells them from the numbered chapters of a document.

type Heading = Title & { section: Section };

export interface Candidates {
  headings: Section[];
  /** `tasks` are always the tasks. `steps` give way to checkboxes with ids, and `groups` to any list under them. */
  strength: "tasks" | "steps" | "groups";
  /** Why the file must be refused if these headings are taken as its tasks. */
  doubt?: { line: Line; question: string };
}

const WHOLE_TASKS = /^(task|story|commit|pr|任务|задача)$/;
const STEPS = /^(step|步骤|шаг)$/;

const sectionsOf = (headings: Heading[]): Section[] => headings.map(({ section }) => section);

const firstFilled = (...choices: Heading[][]): Heading[] => choices.find(({ length }) => length > 0) ?? [];

const areImperative = (headings: Heading[]): boolean => most(headings, ({ words }) => isImperative(words));

const isNumbered = ({ id, section: { title } }: Heading): boolean =>
  Boolean(id ?? boxOf(title).box) || /^\W*(\d+\.\d+|[A-Z]+-\d+:) /.test(title);

function outermost(headings: Heading[]): Heading[] {
  const all = new Set(sectionsOf(headings));
  return headings.filter(({ section }) => !withAncestors(section.parent).some((each) => all.has(each)));
}

const ofKind = (headings: Heading[], wanted: RegExp): Heading[] =>
  outermost(headings.filter(({ kind = "" }) => wanted.test(kind)));

/** A document may number all of its chapters, such as "1. Purpose". The tasks are then in one of the chapters. */
function withoutChapters(numbered: Heading[]): Heading[] {
  const plain = outermost(numbered).filter(({ kind }) => !kind);
  const roles = plain.map(({ section, words }) => (isImperative(words) ? undefined : ownRole(section)));
  const areChapters = roles.includes("tasks") || isAside(roles[0]) || roles.filter(isAside).length > 1;
  if (!areChapters) return numbered;
  return numbered.filter(({ kind, section }) => kind || roleOf(section.parent) === "tasks");
}

/** Headings under "Tasks" are preferred to others, and "Phase 1" is preferred to a plain "1.". */
function phasesOf(numbered: Heading[]): Heading[] {
  const within = numbered.filter(({ section }) => roleOf(section.parent) === "tasks");
  const phases = outermost(firstFilled(within, withoutChapters(numbered)));
  return firstFilled(ofKind(phases, /./), phases);
}

function doubtAbout(phases: Heading[]): Candidates["doubt"] {
  const [first, ...rest] = phases;
  if (!first?.section.line) return undefined;
  const advice = 'Begin the heading of each step with "Task 1:", "Task 2:" and so on.';
  const again = rest.find(
    ({ id, kind, section }) =>
      (id && id === first.id && section.parent !== first.section.parent) || kind !== first.kind,
  );
  if (again?.section.line)
    return {
      line: again.section.line,
      question: `do the steps begin here, or on line ${first.section.line.number}? ${advice}`,
    };
  if (rest.length === 0 && first.section.parent?.children.some((each) => each !== first.section && each.children[0]))
    return { line: first.section.line, question: `is this heading the only step? ${advice}` };
  if (!first.kind && !/^[a-z]/.test(first.id ?? "") && roleOf(first.section.parent) !== "tasks")
    return { line: first.section.line, question: `is this heading a step or a chapter? ${advice}` };
  return undefined;
}

export function candidateHeadings(sections: Section[]): Candidates {
  const titles = titlesOf(sections.map(({ title }) => boxOf(title).title));
  const all = sections.map((section, index): Heading => ({ ...(titles[index] as Title), section }));
  const included = all.filter(({ section }) => roleOf(section.parent) !== "excluded").filter(isNumbered);
  // A title such as "PR 12: fixes" is the task only if no heading under it is one.
  const underTitle = included.filter(({ section }) => !isFileTitle(section));
  const tasks = firstFilled(ofKind(underTitle, WHOLE_TASKS), ofKind(included, WHOLE_TASKS));
  if (tasks.length > 0) return { headings: sectionsOf(tasks), strength: "tasks" };
  const numbered = firstFilled(underTitle, included).filter(({ section }) => !isAside(roleOf(section.parent)));
  const steps = ofKind(numbered, STEPS);
  const phases = phasesOf(numbered);
  const parents = new Set<Section | undefined>(sectionsOf(phases));
  const parts = all.filter(({ section }) => parents.has(section.parent)).filter(isNumbered);
  const allHaveParts = new Set(parts.map(({ section }) => section.parent)).size === phases.length;
  const named = all.filter(({ section: { parent } }) => parent && ownRole(parent) === "tasks");
  const found = firstFilled(steps, allHaveParts ? parts : phases, areImperative(named) ? named : []);
  const headings = found.filter(({ section }) => ownRole(section) !== "excluded");
  const strength = found === steps || areImperative(headings) ? "steps" : "groups";
  return { headings: sectionsOf(headings), strength, doubt: doubtAbout(phases) };
}
