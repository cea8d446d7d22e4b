import { z } from "zod";

const strings = z.array(z.string()).default([]);

/** Who owns the files, and so any change that is made now. Times are milliseconds since 1970. */
const Owner = z.discriminatedUnion("is", [
  z.object({ is: z.literal("loop") }),
  /** The agent owns them, in a turn that the user started during a pause. */
  z.object({ is: z.literal("chat") }),
  /** Any difference from `tree` is the user's work. */
  z.object({ is: z.literal("user"), tree: z.string(), at: z.number() }),
  /** The loop owned the files until `at`, and then died before it could record them. */
  z.object({ is: z.literal("unknown"), at: z.number() }),
]);

/** What a loop stores of its workspace. Paths are from the git root. */
export const WorkspaceState = z.object({
  owner: Owner,
  branch: z.string().optional(),
  head: z.string().optional(),
  /** For the report: the commit that the loop began on, and the backups that it made. */
  start: z.string().optional(),
  backups: strings,
  /** Absent until the loop first takes the files over. */
  trees: z
    .object({
      /** The files without the agent's unjudged work. A step is compared with this tree, and rolled back to it. */
      base: z.string(),
      /** `base` without the user's uncommitted work. */
      committed: z.string(),
      /** The files at the loop's start, with the user's later edits. */
      origin: z.string(),
    })
    .optional(),
  /** Changed files that may hold work of both the user's and the agent's. They are judged, and never rolled back. */
  mixed: strings,
  /** What the user has changed since the last step. */
  userFiles: strings,
  /** The files that the agent may not change, in base64, by their paths from the project's folder. */
  protectedFiles: z.record(z.string(), z.string().nullable()).default({}),
  /** These are for the report. They name what was left out of commits, and what happened to the user's files. */
  checkOutput: strings,
  restored: strings,
  withheld: strings,
  /** The agent's uncommitted changes at the last handover to the user. */
  uncommitted: strings,
  notes: strings,
  /** What was confined while the loop worked. There are several lines if that was different after a resume. */
  sandbox: strings,
});
export type WorkspaceState = z.output<typeof WorkspaceState>;

export type Trees = NonNullable<WorkspaceState["trees"]>;

export function treesOf({ trees }: WorkspaceState): Trees {
  if (!trees) throw new Error("the loop has not taken the files over");
  return trees;
}

/** The time from which a change may be the user's. There is none while the loop or a chat owns the files. */
export const usersSince = ({ owner }: WorkspaceState): number | undefined => ("at" in owner ? owner.at : undefined);

/** Use this when the files could not be recorded. Changes after `at` may be the user's or the agent's. */
export function markOwnerUnknown(state: WorkspaceState, at: number): WorkspaceState {
  const { owner } = state;
  return owner.is === "loop" || owner.is === "chat" ? { ...state, owner: { is: "unknown", at } } : state;
}
