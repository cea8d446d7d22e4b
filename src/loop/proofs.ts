import type { Chart } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import { type Contract, type Contracts, contractsOf, type EventContract } from "../chart/contract.ts";
import { type Flaw, prove } from "../chart/prove.ts";
import type { Point, Stage } from "../verify/stage.ts";
import { stagesWith } from "../verify/stages/index.ts";
import type { StageFile } from "../verify/stages/stage-file.ts";
import { updates } from "./actions/actions.ts";
import { commitStep } from "./actors/committing.ts";
import { contractOfStage } from "./actors/judging.ts";
import { ASK_CONTRACTS } from "./actors/turns.ts";
import { ABOUT_THE_FILES, type Terms } from "./contracts.ts";
import type { LoopEvent } from "./events.ts";
import { guards } from "./guards.ts";
import { ACTORS, loopImplementations } from "./machine.ts";

/** Whoever sends one of these events may have changed the files. */
const FROM_USER = { user: true, invalidates: ABOUT_THE_FILES };

const EVENTS: Record<LoopEvent["type"], EventContract & Terms> = {
  approve: { ...FROM_USER, ensures: ["user_approval", "consent", "nothing_unread"] },
  approve_plan: { ...FROM_USER, ensures: ["consent"] },
  resume: FROM_USER,
  skip: FROM_USER,
  rollback: FROM_USER,
  extend: FROM_USER,
  user_message: FROM_USER,
  chat: FROM_USER,
  restart: FROM_USER,
  pause: { user: true, halts: { at: ["paused", "ended"], past: "running" } },
  stop: { user: true, halts: { at: ["ended"], past: "running" } },
  hint: { user: true },
  budget: { user: true },
  judged: { user: true },
  fault: {},
  usage: {},
  action: {},
  asked: {},
  answered: {},
  refused: {},
  shared: {},
  spec: {},
  plan: {},
  report: {},
};

const TAGS: Record<string, Terms> = {
  done: { needs: ["concluded"] },
  waiting: { needs: ["user_has_files"] },
  ended: { needs: ["user_has_files"] },
};

/** The contracts of a loop with these stages. A commit needs each stage of a step, and `done` each stage of the end. */
function contractsWith(stages: Stage[]): Contracts {
  const at = (point: Point): Stage[] => stages.filter((stage) => stage.at.includes(point));
  const needingAll = <Its extends Contract>(point: Point, contract: Its): Its => ({
    ...contract,
    needs: [...(contract.needs ?? []), ...at(point).map(({ name }) => `judged(${name})`)],
  });
  const ofStages = [at("step"), at("end")].flatMap((list) =>
    list.map((stage, index) => [`run_stage(${stage.name})`, contractOfStage(stage, list[index - 1])]),
  );
  const ofDue = stages.map(({ name }) => [
    `due(${name})`,
    { ifFalse: { needs: ["collected"], ensures: [`judged(${name})`] } },
  ]);
  return {
    guards: { ...contractsOf(guards), ...Object.fromEntries(ofDue) },
    actions: { ...contractsOf(updates), conclude: needingAll("end", updates.conclude?.contract ?? {}) },
    actors: {
      ...contractsOf(ACTORS),
      ...ASK_CONTRACTS,
      ...Object.fromEntries(ofStages),
      commit_step: needingAll("step", commitStep.contract),
    },
    events: EVENTS,
    tags: TAGS,
    // The health check takes the files over before the machine starts.
    atStart: ["loop_has_files"],
    restingTags: ["waiting", "ended"],
  };
}

/** What is wrong with a loop's chart. An unknown guard, action or actor is thrown as a Problem, with its line. */
export function proveLoop(chart: Chart, files: StageFile[] = []): Flaw[] {
  const stages = stagesWith(files);
  compile(chart, loopImplementations(stages, { perform: () => async () => {}, tell() {}, notify() {} }));
  return prove(chart, contractsWith(stages));
}
