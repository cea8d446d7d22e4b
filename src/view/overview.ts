import { basename } from "node:path";
import type { Chart } from "../chart/chart.ts";
import { show } from "../chart/condition.ts";
import { draw } from "../chart/draw.ts";
import type { Exit } from "../chart/explain.ts";
import { activeNames } from "../chart/restore.ts";
import { chartOf } from "../functions/run/lifecycle.ts";
import { type Report, reportOf } from "../loop/report/report.ts";
import {
  activityOf,
  attemptOf,
  chart,
  exitsOf,
  hasEnded,
  type Snapshot,
  type Status,
  statusOf,
  waitsForUser,
} from "../loop/report/status.ts";
import { outline } from "./outline.ts";
import type { KeptRun, Scene } from "./scene.ts";

/** A chart as Mermaid, in two degrees of detail, and where its actor is. */
export interface Picture {
  outline: string;
  full: string;
  states: string[];
}

export interface LoopView extends Status {
  id: string;
  activity: string;
  attempt: number;
  waiting: boolean;
  hasEnded: boolean;
  exits: Exit[];
  /** What the user is asked to approve. */
  proposal?: string;
  report: Report;
  caveats: string[];
  hints: string[];
  unpriced: boolean;
  journalBytes: number;
  picture: Picture;
}

export interface FunctionView extends Pick<KeptRun, "name" | "session" | "phase" | "unmet"> {
  gate?: string;
  until?: string;
  picture?: Picture;
}

/** What the page is sent. */
export interface Overview {
  project: string;
  loop?: LoopView;
  functions: FunctionView[];
  problems: string[];
}

const pictureOf = (chart: Chart, value: Snapshot["value"]): Picture => ({
  outline: `${draw(outline(chart))}\n  direction LR`,
  full: draw(chart),
  states: activeNames(value),
});

function loopView(snapshot: Snapshot, journalBytes: number): LoopView {
  const { value, context } = snapshot;
  const status = statusOf(snapshot);
  const report = reportOf(snapshot);
  return {
    ...status,
    id: context.id,
    activity: activityOf(value),
    attempt: attemptOf(snapshot),
    waiting: waitsForUser(status.phase),
    exits: exitsOf(snapshot),
    proposal: status.phase === "awaiting_approval" ? context.plan.proposal?.text : undefined,
    report,
    caveats: hasEnded(status.phase) ? report.caveats : [],
    hasEnded: hasEnded(status.phase),
    hints: context.task.hints,
    unpriced: context.spending.spent.unpriced,
    journalBytes,
    picture: pictureOf(chart, value),
  };
}

const functionView = ({ name, session, phase, unmet, rules, snapshot }: KeptRun): FunctionView => ({
  name,
  session,
  phase,
  unmet,
  gate: rules?.gate && show(rules.gate),
  until: rules?.continue_until && show(rules.continue_until),
  picture: rules && pictureOf(chartOf(rules), snapshot.value),
});

export const overviewOf = (dir: string, { snapshot, journalBytes, runs, problems }: Scene): Overview => ({
  project: basename(dir),
  loop: snapshot && loopView(snapshot, journalBytes),
  functions: runs.map(functionView),
  problems,
});
