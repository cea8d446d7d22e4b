import type { Actor, Implementations } from "../chart/compile.ts";
import type { Stage } from "../verify/stage.ts";
import { updates } from "./actions/actions.ts";
import { CAUSES } from "./actions/reasons.ts";
import { runBaseline, tryHook, tryStepCheck } from "./actors/baseline.ts";
import { collectStep, collectWhole } from "./actors/collecting.ts";
import { beginMerge, commitStep } from "./actors/committing.ts";
import { runOneStage } from "./actors/judging.ts";
import { backUp, recordChat, takeOver, takeOverForChat } from "./actors/owning.ts";
import { findEdits, propose, readApproved, readDraft } from "./actors/planning.ts";
import { closeWorkspace, finishWorkspace, recordWorkspace } from "./actors/recording.ts";
import { abandonRepair, discardStep, goBack } from "./actors/rollback.ts";
import { ask, awaitChat, awaitTurn } from "./actors/turns.ts";
import { LoopContext, patched } from "./context.ts";
import type { LoopActor } from "./contracts.ts";
import type { Event } from "./events.ts";
import { backoff, guards } from "./guards.ts";
import { MESSAGES } from "./report/messages.ts";

// The guards, actions and actors that machines/loop.md names.

export const ACTORS: Record<string, LoopActor> = {
  ask,
  await_turn: awaitTurn,
  await_chat: awaitChat,
  read_draft: readDraft,
  propose,
  read_approved: readApproved,
  find_edits: findEdits,
  take_over: takeOver,
  take_over_for_chat: takeOverForChat,
  try_hook: tryHook,
  back_up: backUp,
  run_baseline: runBaseline,
  try_step_check: tryStepCheck,
  begin_merge: beginMerge,
  collect_step: collectStep,
  collect_whole: collectWhole,
  run_stage: runOneStage,
  commit_step: commitStep,
  discard_step: discardStep,
  abandon_repair: abandonRepair,
  go_back: goBack,
  record_workspace: recordWorkspace,
  record_chat: recordChat,
  finish_workspace: finishWorkspace,
  close_workspace: closeWorkspace,
};

/** What the machine needs from the loop that runs it. */
interface Outlets {
  /** Gives an actor its environment, and makes it wait for the actor before it. */
  perform(actor: LoopActor): Actor<LoopContext>;
  tell(message: string, context: LoopContext, event: Event): void;
  notify(): void;
}

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

export function loopImplementations(
  stages: Stage[],
  { perform, tell, notify }: Outlets,
): Implementations<LoopContext, Event> {
  const names = stages.filter(({ at }) => at.includes("step") || at.includes("end")).map(({ name }) => name);
  const roles = ["tester", "planner", "agent"];
  const askers = [...roles, ...stages.filter(({ does }) => does === "ask").map(({ name }) => name)];
  return {
    guards,
    updates: mapValues(
      updates,
      (update) => (context: LoopContext, event: Event, arg: string) => patched(context, update(context, event, arg)),
    ),
    actions: { tell_user: (context, event, message) => tell(message, context, event), notify },
    actors: mapValues(ACTORS, perform),
    delays: { backoff: ({ spending }) => backoff(spending.waits) },
    keep: (context, { output }) => patched(context, output?.patch),
    takes: {
      ask: roles,
      run_stage: names,
      due: names,
      because: Object.keys(CAUSES),
      tell_user: Object.keys(MESSAGES),
      fallback_left: askers,
      next_model: askers,
      on_failure: ["rollback", "skip"],
      progress: LoopContext.shape.step.unwrap().shape.progress.unwrap().options,
    },
  };
}
