import { lines, revealed, wholeLine } from "../../base/text.ts";
import { describeCount, type Standing } from "../requirements/requirements.ts";
import { type Report, resultLines, toReadFirst } from "./report.ts";
import { describeAssumption, notesOn } from "./requirements.ts";
import { stepFacts } from "./status.ts";

/** Text on one line that renders as it was written, and neither mentions anyone nor closes an issue. */
const plain = (text: string): string =>
  revealed(wholeLine(text))
    .replace(/[\\`*[\]<>|~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#+=-]/gu, "\\$&")
    .replace(/^(\d+)([.)] )/, "$1\\$2")
    .replace(/(?<!\w)@(?=\w)|#(?=\d)/g, "$&&#8203;");

/** Puts text in a code fence that is longer than any run of backticks in the text. */
function fenced(text: string): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}diff\n${revealed(text)}\n${fence}`;
}

function item(text: string): string {
  const [first = "", ...rest] = text.split("\n");
  const quoted = rest.map((line) => line.replace(/^ {4}/, "")).join("\n");
  return lines(`- ${plain(first)}`, quoted && fenced(quoted).replace(/^/gm, "  "));
}

const section = (title: string, body: string[]): string[] => (body.length > 0 ? [`## ${title}`, body.join("\n")] : []);

const ofRequirement = (each: Standing): string =>
  lines(
    `- **${each.status}:** ${plain(each.text)}`,
    notesOn(each).map((note) => `  - ${plain(note)}`),
  );

/** The report as a pull request's body. */
export function asMarkdown(report: Report): string {
  const { headline, requirements, assumptions, goal, steps, cost } = report;
  const ofStep = ({ step, facts }: Report["steps"][number], index: number): string =>
    lines(
      `${index + 1}. [${step.status === "done" ? "x" : " "}] **${plain(step.title)}**${stepFacts(step)}`,
      [step.summary ? `The agent says: ${step.summary}` : "", ...facts].map(
        (line) => line && `${" ".repeat(`${index + 1}. `.length)}- ${plain(line)}`,
      ),
    );
  const lead = [
    ...section(`Requirements: ${describeCount(requirements)}`, requirements.map(ofRequirement)),
    ...section("Assumptions, in the models' own words", assumptions.map(describeAssumption).map(item)),
  ];
  return [
    ...lead,
    ...section(lead.length > 0 ? "Flags and caveats" : "Read this first", toReadFirst(report).map(item)),
    ...section("Goal", [plain(goal)]),
    ...section("Steps", steps.map(ofStep)),
    ...section("Result", [headline, ...resultLines(report), cost].map(item)),
  ].join("\n\n");
}
