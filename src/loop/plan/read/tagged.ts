import { refuseTooManySteps } from "../flaws.ts";
import { type ParsedPlan, type PlannedStep, tidy } from "../steps.ts";
import { failIn, linesOf } from "./lines.ts";
import { withTestsJoined } from "./tests-first.ts";
import { isCheckpoint, titlesOf } from "./titles.ts";

// Tasks in <task> tags, as GSD writes them. The text is not XML: it has code and markdown in it, unescaped.

const TASK = /^[ \t]*<task(\s[^>]*)?>([\s\S]*?)<\/task>/gm;
const OPENING = /^[ \t]*<task[\s>]/m;

const textIn = (tag: string, text: string): string | undefined =>
  new RegExp(`<${tag}>([\\s\\S]*?)</${tag}>`).exec(text)?.[1]?.trim();

/** The text without comments. A tag in a code block is an example, so it is quoted. */
const withoutExamples = (text: string): string =>
  linesOf(text, () => undefined as never)
    .map((line) => (line.kind === "code" && OPENING.test(line.text) ? `> ${line.text}` : line.text))
    .join("\n");

export const hasTaskTags = (text: string): boolean => OPENING.test(text) && OPENING.test(withoutExamples(text));

function stepOf(title: string, body: string): PlannedStep {
  const details = body.replace(/<name>[\s\S]*?<\/name>/, "").trim();
  return { title, details, verifies: isCheckpoint(title) };
}

export function readTagged(file: string, typed: string): ParsedPlan {
  const text = withoutExamples(typed);
  const lineAt = (offset: number): { number: number } => ({ number: text.slice(0, offset).split("\n").length });
  const found = [...text.matchAll(TASK)];
  refuseTooManySteps(file, found.length);
  const rest = text.replace(TASK, (whole) => whole.replace(/[^\n]/g, " "));
  const unclosed = found.find(([, , body = ""]) => OPENING.test(body))?.index ?? rest.search(OPENING);
  if (unclosed >= 0) failIn(file)(lineAt(unclosed), "this <task> is never closed.");
  // A checkpoint is for a person, who looks at the branch afterwards.
  const tasks = found.filter(([, attributes = ""]) => !attributes.includes("checkpoint:"));
  const titles = titlesOf(
    tasks.map(({ 1: attributes = "", 2: body = "", index }) => {
      const name = textIn("(?:name|title|n)", body) ?? /\b(?:name|title)="([^"]+)"/.exec(attributes)?.[1];
      return (name ?? failIn(file)(lineAt(index), "this <task> has no <name>.")).replace(/\s+/g, " ");
    }),
  );
  const open = tasks.flatMap(([, attributes = "", body = ""], at) => {
    const { words = "", isFinished = false } = titles[at] ?? {};
    return isFinished || /\bstatus="(done|completed?)"/i.test(attributes) ? [] : { step: stepOf(words, body) };
  });
  const context = rest.replace(/<\/?tasks>/g, "");
  return {
    goal: textIn("objective", text) ?? /^# +(.+)/m.exec(rest)?.[1],
    ...tidy({ steps: withTestsJoined(open, context), context, baseline: "fix" }),
    finished: tasks.length - open.length,
    dropped: found.length - tasks.length,
  };
}
