import {
  type ChildWorkflowHandle,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  patched,
  setHandler,
  startChild,
  upsertMemo,
  uuid4,
  workflowInfo,
} from "@temporalio/workflow";
import { applyCommand, applyNews, budgetStateOf, grantShare, totalSpent } from "../ledger.ts";
import {
  type Briefing,
  bytesOf,
  type FleetRun,
  isSpent,
  type Job,
  type News,
  type Outcome,
  QUEUED,
  type RunCommand,
  type RunMemo,
  repositoryId,
  runId,
} from "../protocol.ts";
import { pingRepositories } from "./ping.ts";
import { loopcraftWatch } from "./watch.ts";

/** How many repositories may be active at once, and how many are started together. */
const MAX_ACTIVE = 500;
const BATCH = 50;

/** Temporal allows 2,000 open children in one history. Children from before a `continueAsNew` do not count. */
const MAX_STARTS = 1000;

/** Temporal allows 2 MiB for a workflow's input. */
const MAX_INPUT_BYTES = 2_000_000;

/** The place of the link in an outcome. */
const LINK = 5;

/** Without this patch a run has no watch and no budget in its memo, and does not notice a terminated repository. */
const PATCH = "watch-and-shares";

/** Without this patch a run does not notice that a repository from an earlier history was terminated. */
const PING_PATCH = "ping-repositories";

function heldBy(run: FleetRun): RunMemo["held"] {
  if (run.isStopped || run.started === run.repositories.length) return "";
  if (run.started >= run.allowed) return "trial";
  return run.limits && isSpent(totalSpent(run), run.limits) ? "budget" : "";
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

const briefingOf = (run: FleetRun, index: number): Briefing => ({
  order: run.order,
  limits: run.limits,
  isStopped: run.isStopped || run.stopped.includes(index),
  hints: run.hints.filter((hint) => (hint.index ?? index) === index).map(({ text }) => text),
});

const memoOf = (run: FleetRun, isPatched: boolean): RunMemo => ({
  started: run.started,
  stopped: run.stopped,
  isStopped: run.isStopped,
  held: heldBy(run),
  hinted: run.hints.reduce((sum, { text }) => sum + text.length, 0),
  ...(isPatched && run.limits && { limits: run.limits, budget: budgetStateOf(run) }),
});

/** The next history's input. If the goal, the list and the hints leave no room for the links, those are left out. */
function nextInput(run: FleetRun): FleetRun {
  if (bytesOf(run) <= MAX_INPUT_BYTES) return run;
  const outcomes = Object.entries(run.outcomes ?? {}).map(([index, each]) => [index, each.slice(0, LINK) as Outcome]);
  return { ...run, outcomes: Object.fromEntries(outcomes) };
}

/** A child may outlive the history that started it, so the child reports by signal. */
async function start(run: FleetRun, index: number): Promise<void> {
  if (run.stopped.includes(index)) return;
  const { name, timing } = run;
  const job: Job = { name, timing, index, url: run.repositories[index] ?? "", kept: { standing: QUEUED }, waits: 0 };
  run.open[index] = "active";
  const child = await startChild("loopcraftRepository", {
    workflowId: repositoryId(run.name, index),
    args: [job],
    parentClosePolicy: ParentClosePolicy.ABANDON,
  });
  // A child that is terminated cannot report that.
  child.result().catch(() => patched(PATCH) && applyNews(run, { index, is: "stopped" }));
}

/** An answer can be lost at the end of a history. The worker then asks again. */
function hear(run: FleetRun, news: News): void {
  applyNews(run, news);
  if (!news.ask) return;
  getExternalWorkflowHandle(repositoryId(run.name, news.index))
    .signal("share", grantShare(run, news, Date.now()))
    .catch(() => {});
}

const startWatch = ({ name, repositories }: FleetRun): Promise<ChildWorkflowHandle<typeof loopcraftWatch>> =>
  startChild(loopcraftWatch, {
    workflowId: `${runId(name)}/watch/${uuid4()}`,
    args: [name, repositories.length],
    parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
  });

/** Starts a workflow for each repository, as the trial and the budget allow. Keeps the hints, shares and outcomes. */
export async function loopcraftRun(run: FleetRun): Promise<void> {
  const inherited = Object.keys(run.open).map(Number);
  let isPatched = false;
  let needsPings = inherited.length > 0;
  function takePatches(): void {
    isPatched = patched(PATCH);
    if (!needsPings || !patched(PING_PATCH)) return;
    needsPings = false;
    // The pings end with an error if the run is cancelled.
    pingRepositories(run, inherited).catch(() => {});
  }
  takePatches();
  // A run that began without a patch gets it with its first new signal.
  function handle(apply: () => void): void {
    takePatches();
    apply();
  }
  setHandler(defineSignal<[RunCommand]>("command"), (command) => handle(() => applyCommand(run, command)));
  setHandler(defineSignal<[News]>("news"), (news) => handle(() => hear(run, news)));
  setHandler(defineQuery<Briefing, [number]>("briefing"), (index) => briefingOf(run, index));

  const first = run.started;
  const isFull = (): boolean => workflowInfo().continueAsNewSuggested || run.started - first >= MAX_STARTS;
  let shown = "";
  const isMemoStale = (): boolean => shown !== JSON.stringify(memoOf(run, isPatched));
  function showMemo(): void {
    if (isMemoStale()) upsertMemo({ ...memoOf(run, isPatched) });
    shown = JSON.stringify(memoOf(run, isPatched));
  }

  let watch: ChildWorkflowHandle<typeof loopcraftWatch> | undefined;
  for (showMemo(); !isOver(run) && !isFull(); showMemo()) {
    if (isPatched) watch ??= await startWatch(run);
    const room = roomIn(run);
    await Promise.all(Array.from({ length: room }, (_, next) => start(run, run.started + next)));
    run.started += room;
    await condition(() => roomIn(run) > 0 || isOver(run) || isFull() || isMemoStale() || (isPatched && !watch));
  }
  if (watch) await watch.signal("dismiss").catch(() => {});
  showMemo();
  if (!isOver(run)) await continueAsNew<typeof loopcraftRun>(nextInput(run));
}
