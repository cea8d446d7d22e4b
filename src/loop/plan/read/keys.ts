import { asTyped } from "../../../base/command.ts";
import { nearest } from "../../../base/problem.ts";
import type { Plan, PlannedStep } from "../steps.ts";
import { decode } from "../write.ts";
import type { Fail, Line } from "./lines.ts";

// Reads the lines under a step. Lines with LoopCraft's keys set those keys, and all other lines are details.

const KEYS = ["check", "changes_tests", "baseline", "details", "verifies"];
const YES_OR_NO = /^[`"']?(?:(true|yes)|false|no)[`"']?\.?$/i;
const KEYED = /^(?:[-*+]\s+)?\*{0,2}([a-z][a-z_ -]{0,20}?)\*{0,2}\s*[:：]\*{0,2}\s*(.*)$/i;
const MARKER = /^(?:[-*+]|\d+[.)])\s+/;
const FENCE = /^\s*(```|~~~)/;

function pairOf({ text, kind }: Line): { typed: string; key: string; value: string } | undefined {
  const [, typed, value = ""] =
    (kind === "text" && /[:：]/.test(text) && KEYED.exec(text.trim().replace(/^(.{1,2})\u00a0/, "$1 "))) || [];
  return typed ? { typed, key: typed.toLowerCase().replace(/[ -]/g, "_"), value } : undefined;
}

/** A line such as `check: …`. "Verifies: that the parser …" is a line of details. */
export function keyOf(line: Line): { key: string; value: string } | undefined {
  const pair = pairOf(line);
  return pair && KEYS.includes(pair.key) && (pair.key !== "verifies" || YES_OR_NO.test(pair.value)) ? pair : undefined;
}

const unticked = (text: string): string => /^`(.*)`$/s.exec(text)?.[1] ?? text;

/** How to read a file's lines. Unless the file is only a checklist, "Check: the page loads" may be prose. */
export interface ReadOptions {
  fail: Fail;
  isChecklist: boolean;
  plan: Pick<Plan, "baseline">;
}

export function readBaseline(line: Line, { fail, isChecklist, plan }: ReadOptions): boolean {
  const { key, value = "" } = keyOf(line) ?? {};
  const choice = value.toLowerCase().replace(/^[`"']|[`"']$|[`"']?\s+#.*/g, "");
  if (key !== "baseline") return false;
  if (choice === "fix" || choice === "tolerate") plan.baseline = choice;
  else if (isChecklist) fail(line, `baseline is "fix" or "tolerate", not "${value}".`);
  return plan.baseline === choice;
}

/** The value of a key that has nothing after its colon: a code block, further indented lines, or a list. */
function valueBelow(key: Line, rest: Line[], from: number): Line[] {
  const first = rest[from];
  const isList = (line: Line): boolean => line.indent === key.indent && MARKER.test(line.text.trim());
  const ends = (line: Line, at: number): boolean => {
    if (first && FENCE.test(first.text)) return at > from + 1 && FENCE.test(rest[at - 1]?.text ?? "");
    const belongs =
      line.indent > key.indent || (isList(line) && !isList(key)) || (at === from && /^\s*`/.test(line.text));
    return !belongs || keyOf(line) !== undefined || line.text[line.indent] === ">";
  };
  let end = from;
  while (rest[end] && !ends(rest[end] as Line, end)) end++;
  return rest.slice(from, end);
}

const valuesOf = (lines: Line[]): string[] =>
  lines.flatMap(({ text }) => (FENCE.test(text) || !text.trim() ? [] : unticked(text.trim().replace(MARKER, ""))));

/** Joins commands with `&&`, unless they are the lines of one script. */
function joined(commands: string[]): string {
  const isScript = commands.some((each) => /[\\|&({]$|<<|^#|\s#|^(if|for|while|case|until)\b/.test(each));
  return commands.join(isScript ? "\n" : " && ");
}

function commandOf(value: string): string {
  const typed = unticked(/^(`[^`]+`)(?:\.|\s+[(#–—-][^`]*)$/.exec(value)?.[1] ?? value);
  return decode(typed) ?? asTyped(typed);
}

const filesOf = (value: string): string[] =>
  value
    .replace(/^\[(.*)\]$/, "$1")
    .split(/[,，](?![^{]*\})/)
    .map((file) => file.trim().replace(/^[`"'“‘](.*)[`"'”’]$/, "$1"));

/** A misspelt key would silently drop a check. */
function refuseMisspelt(line: Line, { fail, isChecklist }: ReadOptions): void {
  const { typed, key = "", value = "" } = pairOf(line) ?? {};
  const near = typed && !KEYS.includes(key) && nearest(key, KEYS.slice(0, 3));
  if (near && (isChecklist || /^`[^`]+`$/.test(value)))
    fail(line, `unknown key "${typed}". Did you mean "${near}"? Put "> " before a line of details.`);
}

export function readBody(body: Line[], options: ReadOptions): Omit<PlannedStep, "title"> {
  const step: Omit<PlannedStep, "title"> = {};
  const details: string[] = [];
  const margin = body.reduce((least, { indent }) => (indent < 0 ? least : Math.min(least, indent)), Infinity);
  // The markdown parser misses a code block that is indented too far, so track fences here too.
  let inCode = false;
  for (let at = 0; at < body.length; at++) {
    const line = body[at] as Line;
    const { key, value = "" } = (inCode ? undefined : keyOf(line)) ?? {};
    const below = key && /^[|>]?-?$/.test(value) ? valueBelow(line, body, at + 1) : [];
    const isCode = /^`/.test(value) || below.some(({ text }) => text.includes("`"));
    if (key === "check" && (options.isChecklist || isCode || /^\s*check:/.test(line.text))) {
      if (step.check) options.fail(line, 'a step has one check. Join commands with "&&".');
      step.check = below.length > 0 ? asTyped(joined(valuesOf(below))) : commandOf(value);
      if (!step.check) options.fail(line, "this check has no command. Write it after the colon, or delete the line.");
      at += below.length;
    } else if (key === "changes_tests") {
      step.changes_tests = [
        ...(step.changes_tests ?? []),
        ...(decode(value)?.split("\n") ?? filesOf(value)),
        ...valuesOf(below).flatMap(filesOf),
      ];
      at += below.length;
    } else if (key === "verifies") step.verifies = Boolean(YES_OR_NO.exec(value)?.[1]);
    else if (key === "details") details.push(value);
    else if (inCode || !readBaseline(line, options)) {
      if (!inCode) refuseMisspelt(line, options);
      const isQuote = !inCode && line.kind === "text" && line.text[line.indent] === ">";
      if (line.kind === "text" && FENCE.test(line.text)) inCode = !inCode;
      details.push(isQuote ? line.text.replace(/^ *>[ \u00a0]?/, "") : line.text.slice(margin));
    }
  }
  return { ...step, details: details.join("\n") };
}
