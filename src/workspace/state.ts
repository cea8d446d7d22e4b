import { z } from "zod";

const strings = z.array(z.string()).default([]);

/** Whose a change is that is made now. Times are milliseconds since 1970. */
const Owner = z.discriminatedUnion("is", [
  z.object({ is: z.literal("loop") }),
  /** The agent's, in a turn that the user began during a pause. */
  z.object({ is: z.literal("chat") }),
  /** What differs from `tree` is the user's. */
  z.object({ is: z.literal("user"), tree: z.string(), at: z.number() }),
  /** The loop had the files until `at`, and could not note how it left them. */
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
      /** The files less the agent's unjudged work. A step is judged against this, and a rollback goes back to it. */
      base: z.string(),
      /** `base` less what is the user's and not yet committed. */
      committed: z.string(),
      /** What is the user's: the loop's start, and their edits since. */
      origin: z.string(),
    })
    .optional(),
  /** Changed files that may hold work of both the user's and the agent's. They are judged, and never rolled back. */
  mixed: strings,
  /** What the user has changed since the last step. */
  userFiles: strings,
  /** The bytes in base64, by path from the project, of the files that no turn may change. */
  protectedFiles: z.record(z.string(), z.string().nullable()).default({}),
  /** For the report: what is left out of commits, and what the user must know of their files. */
  checkOutput: strings,
  restored: strings,
  withheld: strings,
  /** The agent's changes that no commit holds, as they were when it last gave the files back. */
  uncommitted: strings,
  notes: strings,
});
export type WorkspaceState = z.output<typeof WorkspaceState>;

export type Trees = NonNullable<WorkspaceState["trees"]>;

export function treesOf({ trees }: WorkspaceState): Trees {
  if (!trees) throw new Error("the loop has not taken the files over");
  return trees;
}

/** For when the files could not be noted: nobody knows whose the changes after `at` are. */
export function markOwnerUnknown(state: WorkspaceState, at: number): WorkspaceState {
  const { owner } = state;
  return owner.is === "loop" || owner.is === "chat" ? { ...state, owner: { is: "unknown", at } } : state;
}
