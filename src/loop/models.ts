import { union, without } from "../base/lists.ts";
import type { StageFile } from "../verify/stages/stage-file.ts";
import { stageName } from "../verify/stages/stage-file.ts";
import type { LoopContext } from "./context.ts";
import { roleOf } from "./roles.ts";

/** The user's stage of this name, if `asker` is one. */
export const stageFileOf = ({ task }: LoopContext, asker: string): StageFile | undefined =>
  task.stages.find((file) => stageName(file) === asker);

/** The model that a role or a stage asks, and then its fallbacks, less those that have just hit a rate limit. */
export function modelsFor(context: LoopContext, asker: string): string[] {
  const { agentModel, config } = context.task;
  const ofRole = roleOf(asker).models.map((key) => config.models[key]);
  const first = stageFileOf(context, asker)?.model ?? ofRole.find(Boolean) ?? agentModel.model;
  return without(union([first], [config.models.fallback ?? []].flat()), context.spending.limited);
}
