import { counted, dollars, oneLine } from "../base/text.ts";
import type { Listed } from "../commands/list.ts";
import { describeRun } from "../functions/run/messages.ts";
import type { FunctionRun } from "../functions/run/run.ts";
import { isFinished } from "../loop/plan/steps.ts";
import { exitsOf } from "../loop/report/exits.ts";
import { reportOf, toReadFirst } from "../loop/report/report.ts";
import {
  attemptOf,
  hasEnded,
  type Snapshot,
  type Status,
  statusOf,
  tagsOf,
  waitsForUser,
} from "../loop/report/status.ts";
import { describeCount } from "../loop/requirements/requirements.ts";
import type { Line } from "../session/panel.ts";

const BAR = 20;
const WIDTH = 36;

const muted = (text: string): Line => [["textMuted", text]];

function progress({ steps, step, phase }: Status): Line[] {
  const filled = Math.round((BAR * steps.filter(isFinished).length) / steps.length);
  const bar: Line = [
    ["success", "█".repeat(filled)],
    ["textMuted", "░".repeat(BAR - filled)],
    ["text", ` step ${step} of ${steps.length}`],
  ];
  return hasEnded(phase) ? [bar] : [bar, [["text", oneLine(steps[step - 1]?.title ?? "", WIDTH - 1)]]];
}

function requirementLines({ requirements }: Status): Line[] {
  const needsUser = requirements.some(({ status }) => status === "unmet" || status === "unverified");
  const text = `Requirements: ${describeCount(requirements)}`;
  return requirements.length > 0 ? [[[needsUser ? "warning" : "text", text]]] : [];
}

function spending(snapshot: Snapshot, { budget }: Status): Line {
  const attempt = attemptOf(snapshot);
  const cost = dollars(budget.estimatedCostUsd) + (budget.enabled ? ` of ${dollars(budget.maxCostUsd)}` : "");
  return muted(attempt > 0 ? `attempt ${attempt} · ${cost}` : cost);
}

function needs(snapshot: Snapshot, { phase, reason, questions }: Status): Line[] {
  if (questions) return [[["warning", "Waiting for your answer"]]];
  const caveats = hasEnded(phase) ? toReadFirst(reportOf(snapshot)).length : 0;
  if (caveats > 0) return [[["warning", `${counted(caveats, "caveat")} in the report`]]];
  if (!waitsForUser(phase)) return [];
  const open = exitsOf(snapshot).filter(({ unmet, description }) => unmet.length === 0 && description);
  const commands = open.map(
    ({ command = "" }, index): Line => [...muted(index > 0 ? "  or " : "Type "), ["accent", command]],
  );
  return reason ? [muted(oneLine(reason.message.split("\n")[0] ?? "", 3 * WIDTH)), ...commands] : commands;
}

/** The sidebar's lines for a loop. */
export function loopLines(snapshot: Snapshot): Line[] {
  const status = statusOf(snapshot);
  const { phase, reason, steps } = status;
  const tone = phase === "done" ? "success" : tagsOf(snapshot.value).includes("running") ? "accent" : "warning";
  return [
    [[tone, `● ${phase.replace("_", " ")}${reason ? ` (${reason.code})` : ""}`]],
    ...(steps.length > 0 ? progress(status) : []),
    ...requirementLines(status),
    spending(snapshot, status),
    ...needs(snapshot, status),
  ];
}

const MAX_BACKGROUND = 8;

/** The sidebar's lines for the background loops that have not landed or been dropped. */
export function backgroundLines(loops: Listed[]): Line[] {
  const open = loops.filter(({ landed, phase }) => !landed && phase !== "dropped");
  const line = ({ name, phase, caution, needsUser }: Listed): Line => {
    const isClean = phase === "done" && !caution;
    const tone = isClean ? "success" : needsUser ? "warning" : "accent";
    const standing = (phase === "done" && caution) || phase.replace("_", " ");
    return [[tone, "● "], ["text", oneLine(name, WIDTH / 2)], ...muted(` ${standing}`)];
  };
  const shown = open.slice(0, MAX_BACKGROUND).map(line);
  return open.length > MAX_BACKGROUND ? [...shown, muted("/loop_list shows the rest")] : shown;
}

/** The sidebar's lines for the functions that are running, or whose body is in the system prompt. */
export const functionLines = (runs: FunctionRun[]): Line[] =>
  runs
    .filter((run) => run.is("running") || run.is("speaks"))
    .map((run) => [
      [run.is("gated") ? "warning" : "success", "• "],
      ["text", oneLine(describeRun(run))],
      ["textMuted", run.is("speaks") && run.unmet.length > 0 ? ` until ${oneLine(run.unmet.join(", "))}` : ""],
    ]);
