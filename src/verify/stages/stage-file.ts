import { z } from "zod";

/** A stage's file, as it is stored with a loop. */
export const StageFile = z.object({
  name: z.string(),
  /** Globs from the project's folder. With none, the stage always runs. */
  files: z.array(z.string()),
  at: z.enum(["step", "end"]),
  onFail: z.enum(["refuse", "doubt"]),
  run: z.string().optional(),
  signOff: z.boolean(),
  agent: z.string().optional(),
  model: z.string().optional(),
  body: z.string(),
});
export type StageFile = z.output<typeof StageFile>;

/** The prefix keeps the user's stages apart from the built-in ones. A finding's rule has no prefix. */
export const stageName = ({ name }: StageFile): string => `stages/${name}`;

/** A stage that is no command and no sign-off is a reviewer. */
export const asksModel = ({ run, signOff }: StageFile): boolean => !run && !signOff;
