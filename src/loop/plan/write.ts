import { asTyped } from "../../base/command.ts";
import { orNothing } from "../../base/problem.ts";
import type { Plan, PlannedStep } from "./steps.ts";

const HEADER = `# Plan

<!--
Edit freely, then type /loop_approve. Each list item is one step and one commit. Indented under it:
  > details for the agent
  check: \`a command that must pass\`
  changes_tests: existing tests that the step may change, with commas between them
  verifies: true, for a step that does not have to change a file
"baseline: fix" means that tests which fail already must pass by the last step; "tolerate" lets them fail.
-->`;

export const CONTEXT_HEADING = "## Context (for every step)";

const quoted = (text: string): string =>
  JSON.stringify(text)
    .replaceAll("<!--", "\\u003c!--")
    .replace(/[\u2028\u2029]/g, (each) => `\\u${each.charCodeAt(0).toString(16)}`);

/** Text that spans lines, or that the reader would misread, is written as a JSON string. */
const needsQuotes = (text: string): boolean =>
  /[\r\n\u2028\u2029]|<!--|^["[]|`\s+[(#–—-]/.test(text) || asTyped(text) !== text;

const encode = (text: string): string => (needsQuotes(text) ? quoted(text) : text);

/** Reverses `encode`. Returns undefined if the text is not a JSON string that `encode` would have written. */
export function decode(text: string): string | undefined {
  const value: unknown = text.startsWith('"') ? orNothing(() => JSON.parse(text)) : undefined;
  return typeof value === "string" && encode(value) === text ? value : undefined;
}

const asQuote = (text = ""): string[] => (text ? text.split("\n").map((line) => `> ${line}`.trimEnd()) : []);

/** If commas cannot separate the names safely, they are written as one JSON string with a line for each name. */
const listOf = (files: string[]): string =>
  files.some((file) => /^[[`"'“‘|>-]|<!--|[，{}]|,/.test(file.replace(/\{[^{}]*\}/g, "")))
    ? quoted(`${files.join("\n")}\n`)
    : files.join(", ");

function writeStep({ title, details, check, changes_tests: tests, verifies }: PlannedStep): string {
  const under = [
    ...asQuote(details),
    ...(check ? [`check: \`${encode(check)}\``] : []),
    ...(tests?.length ? [`changes_tests: ${listOf(tests)}`] : []),
    ...(verifies ? ["verifies: true"] : []),
  ];
  return [`- [ ] ${encode(title)}`, ...under].join("\n  ");
}

export function writePlan({ steps, baseline, context }: Plan): string {
  const last = context ? [CONTEXT_HEADING, asQuote(context).join("\n")] : [];
  return `${[HEADER, `baseline: ${baseline}`, ...steps.map(writeStep), ...last].join("\n\n")}\n`;
}
