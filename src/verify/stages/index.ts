import type { Stage } from "../stage.ts";
import { checksStage, finalChecksStage } from "./checks.ts";
import { checksInCopyStage } from "./checks-in-copy.ts";
import { experimentsStage } from "./experiments.ts";
import { cleanCopyStage, mutantsStage } from "./final-experiments.ts";
import { inspectorStage } from "./inspector.ts";
import { requirementsStage } from "./requirements.ts";
import { goalReviewStage, reviewStage } from "./review.ts";
import type { StageFile } from "./stage-file.ts";
import { userStage } from "./user.ts";

/** The gate's one list of stages, in the order in which they run. Each stage's `at` says where it applies. */
export const stagesWith = (files: StageFile[]): Stage[] => [
  inspectorStage,
  checksStage,
  finalChecksStage,
  checksInCopyStage,
  requirementsStage,
  experimentsStage,
  cleanCopyStage,
  ...files.map(userStage),
  reviewStage,
  goalReviewStage,
  mutantsStage,
];
