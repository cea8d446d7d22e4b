import { grouped } from "../../base/grouped.ts";
import type { Attempt } from "./attempt.ts";
import { askWhether, finding, type InspectorFinding } from "./finding.ts";
import type { Line } from "./lines.ts";
import { isProse, namedByPlan } from "./paths.ts";
import { excerpt } from "./quote.ts";

const DIRECTIVE =
  /(?:\/\/|\/\*|#)\s*((?:eslint|oxlint)-disable[\w-]*|(?:biome|deno-lint|prettier)-ignore[\w-]*|@ts-(?:ignore|expect-error|nocheck)|(?:ruff: |flake8: )?noqa|(?:type|pyright|ty): *ignore|mypy: *(?:ignore-errors|disable-error-code)|pylint: *disable|nolint|lint:(?:file-)?ignore|nosec|(?:c8|v8|istanbul|node:coverage) (?:ignore|disable)|pragma: *no (?:cover|branch))|(#!?\[(?:allow|expect|coverage)\()/i;
/** Directives that apply to more than the next few lines. */
const WIDE =
  /^((eslint|oxlint)-disable|.*-(all|start|file)|@ts-nocheck|(ruff|flake8|mypy):.*|lint:file-ignore|#!.*|.*coverage disable|(c8|v8|istanbul) ignore)$/;

/** How far a line may have moved since the check saw it, not counting the new directives above it. */
const DRIFT = 4;

type Complaint = Attempt["complaints"][number];

function silences({ text, line }: Line, directivesAbove: number, complaint: Complaint): boolean {
  const [, comment, attribute = ""] = DIRECTIVE.exec(text) ?? [];
  const rule = complaint.rule.split(/[/:]/).at(-1)?.replaceAll("-", "_");
  if (rule && text.replaceAll("-", "_").split(/\W+/).includes(rule)) return true;
  return (
    complaint.line === undefined ||
    WIDE.test(comment ?? attribute) ||
    Math.abs(line - complaint.line) <= DRIFT + directivesAbove
  );
}

function toFinding({ edit, file, line, text }: Line, { rule }: Complaint): InspectorFinding {
  // A directive on a line of its own is quoted with the line after it.
  const code = text.slice(0, text.search(DIRECTIVE)).trim();
  const lines = code ? [text] : (edit.now?.split("\n", line + 1).slice(-2) ?? []);
  const before = edit.old?.split("\n").find((each) => each.trim() === (code || lines.at(-1)?.trim()));
  const message = `A check failed here${rule ? ` on ${rule}` : ""}, and the line is now silenced.`;
  const fix = askWhether("Is the check wrong about this line");
  const quote = { line, old: excerpt(before ? [before] : []), new: excerpt(lines) };
  return finding({ file, ...quote, rule: "check-silenced", strength: "doubt", message, fix }, text.trim());
}

const MOST_IN_A_FILE = 20;

/** New directives that silence an error that a check reported in an earlier attempt. */
export function silencedLines(attempt: Attempt, lines: Line[]): InspectorFinding[] {
  const isNamed = namedByPlan(attempt);
  const complaints = grouped(attempt.complaints, ({ file }) => attempt.prefix + file);
  const directives = lines.filter(({ file, text, from }) => complaints.has(file) && !from && DIRECTIVE.test(text));
  return [...grouped(directives, ({ file }) => (isNamed(file) || isProse(file) ? undefined : file)).values()].flatMap(
    (own) =>
      own.slice(0, MOST_IN_A_FILE).flatMap((line, index) => {
        const complaint = complaints.get(line.file)?.find((each) => silences(line, index, each));
        return complaint ? toFinding(line, complaint) : [];
      }),
  );
}
