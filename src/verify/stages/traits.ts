// A stored verdict has only its stage's name. This is what the rest of the code may ask about that name.

/** A verdict may also come from a step that changed no file, or from a git hook that refused the commit. */
export const NO_CHANGE = "empty";
export const HOOK = "hook";

/** The name of a verdict on all of the end's stages together. */
export const AT_THE_END = "final";

/** Whether the verdict lists failing checks, which are long and can be counted. */
export const listsFailures = (stage: string): boolean => ["checks", AT_THE_END, "checks-in-copy"].includes(stage);

/** Whether the verdict is a tool's own output, which may name any file. */
export const quotesTool = (stage: string): boolean => listsFailures(stage) || stage === HOOK;

/** Whether the verdict is a matter of judgment, which goes to the user if one correction does not settle it. */
export const isJudgment = (stage: string): boolean => !quotesTool(stage) && stage !== NO_CHANGE;

/** The headlines that do not depend on the findings. */
export const HEADLINES: Record<string, string> = {
  [NO_CHANGE]: "no file was changed",
  [HOOK]: "the pre-commit hook refused",
  review: "the review objected",
};
