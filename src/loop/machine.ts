import type { Actor, Implementations } from "../chart/compile.ts";
import { type Contracts, contractsOf, type EventContract } from "../chart/contract.ts";
import { updates } from "./actions/actions.ts";
import { CAUSES } from "./actions/reasons.ts";
import { probeCheck, runBaseline } from "./actors/baseline.ts";
import { beginMerge, commitStep } from "./actors/committing.ts";
import { confirmInCopy, reviewGoal, runFinalChecks, tryMutants } from "./actors/finishing.ts";
import { collect, experiment, inspect, review, runChecks } from "./actors/judging.ts";
import { backUp, recordChat, takeOver, takeOverForChat } from "./actors/owning.ts";
import { propose, readApproved, readDraft, survey } from "./actors/planning.ts";
import { closeWorkspace, finishWorkspace, recordWorkspace } from "./actors/recording.ts";
import { discardStep, goBack } from "./actors/rollback.ts";
import { askForPlan, askForStep, awaitChat, awaitTurn } from "./actors/turns.ts";
import { LoopContext, patched, ROLES } from "./context.ts";
import { ABOUT_THE_FILES, type LoopActor, type Terms } from "./contracts.ts";
import type { Event, LoopEvent } from "./events.ts";
import { backoff, guards } from "./guards.ts";
import { MESSAGES } from "./report/messages.ts";

const ACTORS: Record<string, LoopActor> = {
  ask_for_plan: askForPlan,
  ask_for_step: askForStep,
  await_turn: awaitTurn,
  await_chat: awaitChat,
  read_draft: readDraft,
  propose,
  read_approved: readApproved,
  survey,
  take_over: takeOver,
  take_over_for_chat: takeOverForChat,
  back_up: backUp,
  run_baseline: runBaseline,
  probe_check: probeCheck,
  begin_merge: beginMerge,
  collect,
  inspect,
  run_checks: runChecks,
  experiment,
  review,
  commit_step: commitStep,
  discard_step: discardStep,
  go_back: goBack,
  run_final_checks: runFinalChecks,
  confirm_in_copy: confirmInCopy,
  review_goal: reviewGoal,
  try_mutants: tryMutants,
  record_workspace: recordWorkspace,
  record_chat: recordChat,
  finish_workspace: finishWorkspace,
  close_workspace: closeWorkspace,
};

/** Whoever sends one of these may have changed the files. */
const ARRIVES = { user: true, invalidates: ABOUT_THE_FILES };

const EVENTS: Record<LoopEvent["type"], EventContract & Terms> = {
  approve: { ...ARRIVES, ensures: ["user_approval", "consent", "nothing_unread"] },
  resume: ARRIVES,
  skip: ARRIVES,
  rollback: ARRIVES,
  merge: ARRIVES,
  user_message: ARRIVES,
  chat: ARRIVES,
  restart: ARRIVES,
  pause: { user: true, halts: { at: ["paused", "ended"], past: "running" } },
  stop: { user: true, halts: { at: ["ended"], past: "running" } },
  hint: { user: true },
  budget: { user: true },
  fault: {},
  usage: {},
  action: {},
  asked: {},
  answered: {},
  refused: {},
  shared: {},
  plan: {},
  report: {},
};

/** What the words of `machines/loop.md` declare, for the proofs. */
export const CONTRACTS: Contracts = {
  guards: contractsOf(guards),
  actions: contractsOf(updates),
  actors: contractsOf(ACTORS),
  events: EVENTS,
  tags: { done: { needs: ["concluded"] } satisfies Terms },
};

interface Outlets {
  /** Gives an actor its environment and its turn. */
  perform(actor: LoopActor): Actor<LoopContext>;
  tell(message: string, context: LoopContext, event: Event): void;
  notify(): void;
}

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

/** The words of `machines/loop.md`. */
export const loopImplementations = ({ perform, tell, notify }: Outlets): Implementations<LoopContext, Event> => ({
  guards,
  updates: mapValues(
    updates,
    (update) => (context: LoopContext, event: Event, arg: string) => patched(context, update(context, event, arg)),
  ),
  actions: { tell: (context, event, message) => tell(message, context, event), notify },
  actors: mapValues(ACTORS, perform),
  delays: { backoff: ({ spending }) => backoff(spending.waits) },
  keep: (context, { output }) => patched(context, output?.patch),
  takes: {
    because: Object.keys(CAUSES),
    tell: Object.keys(MESSAGES),
    fallback_left: ROLES,
    next_model: ROLES,
    on_failure: ["rollback", "skip"],
    progress: LoopContext.shape.step.unwrap().shape.progress.unwrap().options,
  },
});
