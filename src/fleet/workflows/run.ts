import {
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  ParentClosePolicy,
  setHandler,
  startChild,
  upsertMemo,
  workflowInfo,
} from "@temporalio/workflow";
import {
  type FleetRun,
  isSpent,
  type Job,
  type News,
  type Order,
  QUEUED,
  type RunCommand,
  type RunMemo,
  type RunUpdate,
  repositoryId,
} from "../protocol.ts";

/** How many repositories may be active at once, and how many are started together. */
const MAX_ACTIVE = 500;
const BATCH = 50;

/** Temporal allows 2,000 open children in one history. Children from before a `continueAsNew` do not count. */
const MAX_STARTS = 1000;

function spentBy(run: FleetRun, but?: number): RunUpdate["others"] {
  const sum = { actions: 0, tokens: 0, costUsd: 0, unpriced: false };
  for (const [index, [actions, costUsd]] of Object.entries(run.spent))
    if (Number(index) !== but) Object.assign(sum, { actions: sum.actions + actions, costUsd: sum.costUsd + costUsd });
  return sum;
}

function heldBy(run: FleetRun): RunMemo["held"] {
  if (run.isStopped || run.started === run.repositories.length) return "";
  return run.started >= run.allowed ? "trial" : run.limits && isSpent(spentBy(run), run.limits) ? "budget" : "";
}

function roomIn(run: FleetRun): number {
  if (run.isStopped || heldBy(run)) return 0;
  const active = Object.values(run.open).filter((is) => is === "active").length;
  const left = Math.min(BATCH, run.allowed - run.started, run.repositories.length - run.started);
  // Start a whole batch or nothing, which keeps the history short.
  return active + left <= MAX_ACTIVE ? left : 0;
}

const isOver = (run: FleetRun): boolean =>
  (run.isStopped || run.started === run.repositories.length) && Object.keys(run.open).length === 0;

function applyCommand(run: FleetRun, command: RunCommand): void {
  if (command.type === "release") run.allowed = run.repositories.length;
  if (command.type === "limits") run.limits = { ...run.limits, ...command.limits };
  if (command.type === "hint") run.hints.push({ index: command.index, text: command.text });
  if (command.type === "stop" && command.index === undefined) run.isStopped = true;
  if (command.type === "stop" && command.index !== undefined) applyNews(run, { index: command.index, is: "stopped" });
}

function applyNews(run: FleetRun, { index, is, spent }: News): void {
  if (spent) run.spent[index] = [spent.actions, spent.costUsd];
  if (is === "active" || is === "waits") run.open[index] = is;
  if (is === "ended" || is === "stopped") delete run.open[index];
  if (is === "stopped" && !run.stopped.includes(index)) run.stopped.push(index);
}

const briefingOf = (run: FleetRun, index: number): RunUpdate => ({
  limits: run.limits,
  isStopped: run.isStopped || run.stopped.includes(index),
  hints: run.hints.filter((hint) => (hint.index ?? index) === index).map(({ text }) => text),
  others: spentBy(run, index),
});

/** A child may outlive the history that started it, so the child reports by signal. */
async function start(run: FleetRun, index: number): Promise<void> {
  if (run.stopped.includes(index)) return;
  const { name, timing } = run;
  const job: Job = { name, timing, index, url: run.repositories[index] ?? "", kept: { standing: QUEUED }, waits: 0 };
  run.open[index] = "active";
  await startChild("loopcraftRepository", {
    workflowId: repositoryId(run.name, index),
    args: [job],
    parentClosePolicy: ParentClosePolicy.ABANDON,
  });
}

/** Starts a workflow for each repository, as the trial and the budget allow. Keeps the shared hints and limits. */
export async function loopcraftRun(run: FleetRun): Promise<void> {
  setHandler(defineSignal<[RunCommand]>("command"), (command) => applyCommand(run, command));
  setHandler(defineSignal<[News]>("news"), (news) => applyNews(run, news));
  setHandler(defineQuery<Order>("order"), () => run.order);
  setHandler(defineQuery<RunUpdate, [number]>("briefing"), (index) => briefingOf(run, index));
  const first = run.started;
  const isFull = (): boolean => workflowInfo().continueAsNewSuggested || run.started - first >= MAX_STARTS;
  const memo = (): RunMemo => ({
    started: run.started,
    stopped: run.stopped,
    isStopped: run.isStopped,
    held: heldBy(run),
    hinted: run.hints.reduce((sum, { text }) => sum + text.length, 0),
  });
  for (let shown = ""; ; ) {
    if (shown !== JSON.stringify(memo())) upsertMemo({ ...memo() });
    shown = JSON.stringify(memo());
    if (isOver(run)) return;
    if (isFull()) return continueAsNew<typeof loopcraftRun>(run);
    const room = roomIn(run);
    await Promise.all(Array.from({ length: room }, (_, next) => start(run, run.started + next)));
    run.started += room;
    await condition(() => roomIn(run) > 0 || isOver(run) || isFull() || shown !== JSON.stringify(memo()));
  }
}
