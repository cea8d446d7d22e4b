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
  type Briefing,
  isSpent,
  type Job,
  type News,
  type Order,
  QUEUED,
  type Run,
  type RunCommand,
  type RunMemo,
  repositoryId,
} from "../protocol.ts";

/** How many have or want a worker at once, and how many are started together. */
const MAX_ACTIVE = 500;
const BATCH = 50;

/** Temporal allows 2,000 open children in one history. Those of an earlier history do not count. */
const MAX_STARTS = 1000;

function spentBy(run: Run, but?: number): Briefing["others"] {
  const sum = { actions: 0, tokens: 0, costUsd: 0, unpriced: false };
  for (const [index, [actions, costUsd]] of Object.entries(run.spent))
    if (Number(index) !== but) Object.assign(sum, { actions: sum.actions + actions, costUsd: sum.costUsd + costUsd });
  return sum;
}

function heldBy(run: Run): RunMemo["held"] {
  if (run.isStopped || run.started === run.repositories.length) return "";
  return run.started >= run.allowed ? "trial" : run.limits && isSpent(spentBy(run), run.limits) ? "budget" : "";
}

function roomIn(run: Run): number {
  if (run.isStopped || heldBy(run)) return 0;
  const active = Object.values(run.open).filter((is) => is === "active").length;
  const left = Math.min(BATCH, run.allowed - run.started, run.repositories.length - run.started);
  // A whole batch or none, which keeps the history short.
  return active + left <= MAX_ACTIVE ? left : 0;
}

const isOver = (run: Run): boolean =>
  (run.isStopped || run.started === run.repositories.length) && Object.keys(run.open).length === 0;

function heed(run: Run, command: RunCommand): void {
  if (command.type === "release") run.allowed = run.repositories.length;
  if (command.type === "limits") run.limits = { ...run.limits, ...command.limits };
  if (command.type === "hint") run.hints.push({ index: command.index, text: command.text });
  if (command.type === "stop" && command.index === undefined) run.isStopped = true;
  if (command.type === "stop" && command.index !== undefined) hear(run, { index: command.index, is: "stopped" });
}

function hear(run: Run, { index, is, spent }: News): void {
  if (spent) run.spent[index] = [spent.actions, spent.costUsd];
  if (is === "active" || is === "waits") run.open[index] = is;
  if (is === "ended" || is === "stopped") delete run.open[index];
  if (is === "stopped" && !run.stopped.includes(index)) run.stopped.push(index);
}

const briefingOf = (run: Run, index: number): Briefing => ({
  limits: run.limits,
  isStopped: run.isStopped || run.stopped.includes(index),
  hints: run.hints.filter((hint) => (hint.index ?? index) === index).map(({ text }) => text),
  others: spentBy(run, index),
});

/** A child outlives the history that started it, and so reports by signal. */
async function start(run: Run, index: number): Promise<void> {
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

/** Starts a child for each repository, as far as the trial and the budget allow, and keeps what they share. */
export async function loopcraftRun(run: Run): Promise<void> {
  setHandler(defineSignal<[RunCommand]>("command"), (command) => heed(run, command));
  setHandler(defineSignal<[News]>("news"), (news) => hear(run, news));
  setHandler(defineQuery<Order>("order"), () => run.order);
  setHandler(defineQuery<Briefing, [number]>("briefing"), (index) => briefingOf(run, index));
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
