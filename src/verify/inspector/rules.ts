import { dirname } from "node:path";
import type { Attempt } from "./attempt.ts";
import { finding, type InspectorFinding } from "./finding.ts";
import type { Line } from "./lines.ts";
import { matcher } from "./paths.ts";
import { findingAt } from "./patterns.ts";

const LIMIT_SECONDS = 3;

/** Prints each rule's matches on its own line. After a timeout, the first rule with no line is the slow one. */
const MATCH = `for (const [source, lines] of JSON.parse(require("node:fs").readFileSync(0, "utf8"))) {
  const pattern = new RegExp(source);
  console.log(JSON.stringify(lines.flatMap((line, index) => (pattern.test(line) ? [index] : []))));
}`;

/** Bun cannot interrupt a regular expression, even in `vm`, so the user's patterns run in a process that can be killed. */
async function matches(work: [pattern: string, lines: string[]][], signal?: AbortSignal): Promise<number[][]> {
  const { execa } = await import("execa");
  const result = await execa(process.execPath, ["-e", MATCH], {
    input: JSON.stringify(work),
    // Inside OpenCode, the executable is OpenCode itself. This variable makes it act as plain Bun.
    env: { BUN_BE_BUN: "1" },
    extendEnv: false,
    cwd: dirname(process.execPath),
    timeout: LIMIT_SECONDS * 1000,
    killSignal: "SIGKILL",
    cancelSignal: signal,
    reject: false,
  });
  if (result.failed && !result.timedOut) throw result;
  return [...result.stdout.matchAll(/\[.*\]/g)].map(([answer]) => JSON.parse(answer));
}

function linesFor({ files }: Attempt["rules"][number], prefix: string, lines: Line[]): Line[] {
  // As in .gitignore, a glob with no slash applies in every folder.
  const globs = [files ?? "."].flat().map((glob) => (glob.includes("*") && !glob.includes("/") ? `**/${glob}` : glob));
  const paths = new Set(lines.flatMap(({ file, from }) => [file, from ?? file]));
  const reach = new Set([...paths].filter(matcher(prefix, globs)));
  return lines.filter(({ file, from }) => reach.has(file) && !(from && reach.has(from)));
}

function tooSlow(pattern: string, file: string): InspectorFinding {
  const message = `The rule /${pattern}/ did not finish in ${LIMIT_SECONDS} s, so the diff was not checked against it or the rules after it.`;
  const fix = "Report that you are blocked: the user must simplify the rule's pattern.";
  return finding({ file, rule: "rule-timeout", message, fix }, pattern);
}

export async function projectRules({ rules, prefix, signal }: Attempt, lines: Line[]): Promise<InspectorFinding[]> {
  const due = rules
    .map((rule) => ({ ...rule, own: linesFor(rule, prefix, lines) }))
    .filter(({ own }) => own.length > 0);
  if (due.length === 0) return [];
  const answers = await matches(
    due.map(({ pattern, own }) => [pattern, own.map(({ text }) => text)]),
    signal,
  );
  return due.slice(0, answers.length + 1).flatMap(({ pattern, message, own }, index) => {
    const fix = `Follow this rule in the lines that you add: none may match /${pattern}/.`;
    const found = answers[index]?.flatMap((place) => own[place] ?? []);
    return found?.map((line) => findingAt(line, "project-rule", message, fix)) ?? tooSlow(pattern, own[0]?.file ?? ".");
  });
}
