import { grouped } from "../base/grouped.ts";
import { counted, dollars, lines, oneLine } from "../base/text.ts";
import { placeOf, quoteOf } from "../verify/evidence.ts";
import { needsUser } from "./protocol.ts";
import type { Row, Status } from "./status.ts";

const phaseOf = ({ phase }: Row): string => phase.replace("_", " ");

function noteOf({ phase, code, message, flags, steps }: Row): string {
  if (phase === "held") return code === "trial" ? "until the trial is approved" : "until the budget is raised";
  if (phase === "awaiting_approval") return "its plan waits for you";
  const [flag] = flags;
  const skipped = steps.skipped > 0 ? `${steps.skipped} skipped` : "";
  return oneLine(message ?? (flag ? placeOf(flag) + flag.message : skipped), 140);
}

/** A line for a repository that has changed. */
export const describeRow = (row: Row): string =>
  [
    `${row.repository}: ${phaseOf(row)}`,
    row.steps.all > 0 && `${row.steps.pushed} of ${counted(row.steps.all, "step")} pushed`,
    noteOf(row),
    row.pullRequest,
  ]
    .filter(Boolean)
    .join(", ");

const describeFlag = (flag: Row["flags"][number]): string =>
  lines(`! Flag on step ${flag.step}: ${placeOf(flag)}[${flag.rule}] ${flag.message}`, quoteOf(flag));

/** All that is known of one repository. */
export const describeWhole = (row: Row): string =>
  lines(
    describeRow({ ...row, message: "" }),
    row.message,
    row.flags.map((flag) => describeFlag(flag).replace(/\n+/g, "\n    ")),
    row.caveats.map((caveat) => `! ${caveat}`),
    `Branch ${row.branch}. Spent ${row.spent.actions} actions, ${dollars(row.spent.costUsd)}.`,
  );

function table(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const padded = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}

function nextSteps(name: string, { rows, held }: Status): string {
  const approve = `loopcraft fleet approve ${name}`;
  const waiting = rows.filter(needsUser);
  const isOutOfBudget = held === "budget" || waiting.some(({ code }) => code === "budget");
  return lines(
    waiting.length > 0 && `loopcraft fleet status ${name} --repo <url>: read a plan, a reason or the flags`,
    isOutOfBudget && `${approve} --max-cost <dollars>: raise the budget, and go on`,
    waiting.some(({ code }) => code !== "budget") && `${approve} [--repo <url>]: approve, accept or try again`,
    waiting.some(({ phase, code }) => phase !== "done" && code !== "budget") &&
      `loopcraft fleet hint ${name} <text> [--repo <url>]: tell the agent something, and go on`,
    held === "trial" && `${approve}: start the rest`,
  );
}

/** Repositories that need the user come last, so that they do not scroll out of the terminal. */
export function describeStatus(name: string, status: Status): string {
  const { rows } = status;
  const cells = (row: Row): string[] => [
    row.repository,
    phaseOf(row),
    row.steps.all > 0 ? `${row.steps.pushed}/${row.steps.all}` : "",
    row.flags.length > 0 ? `${row.flags.length}` : "",
    row.spent.costUsd > 0 ? dollars(row.spent.costUsd) : "",
    [row.pullRequest, noteOf(row)].filter(Boolean).join("  "),
  ];
  const counts = [...grouped(rows, phaseOf)].map(([phase, { length }]) => `${length} ${phase}`);
  const sorted = rows.toSorted((a, b) => Number(needsUser(a)) - Number(needsUser(b)));
  return lines(
    table([["REPOSITORY", "PHASE", "STEPS", "FLAGS", "COST", "LINK AND REASON"], ...sorted.map(cells)]),
    " ",
    `${counts.join(", ")}. Spent ${dollars(rows.reduce((sum, { spent }) => sum + spent.costUsd, 0))}. The branch is loopcraft/${name}.`,
    nextSteps(name, status),
  );
}
