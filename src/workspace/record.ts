import { join } from "node:path";
import { z } from "zod";
import { readText } from "../base/files.ts";
import { Problem } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import type { Repository } from "../git/repository.ts";

const strings = z.array(z.string()).default([]);

const Watched = z.object({
  /** The file's size and time, which change when the file changes. */
  stamp: z.string(),
  copy: z.string().optional(),
  /** The file may hold a secret or work that is not in git, so the agent is told if it changes. */
  isSensitive: z.boolean(),
});

const Loss = Watched.omit({ stamp: true }).extend({ path: z.string(), removed: z.boolean() });
export type Loss = z.output<typeof Loss>;

const Facts = z.object({
  version: z.literal(2),
  /** The loop that last had the files. */
  loop: z.string().default(""),
  /** Set while checks or git hooks run. It is still set after a crash. */
  checking: z
    .object({
      /** The files when the checks began, and those among them that HEAD lacks. */
      tree: z.string(),
      added: strings,
      /** When the process was last known to be alive. */
      at: z.number(),
      /** Tracked files that the checks rewrite are put back, if HEAD is still this commit. */
      restoresAt: z.string().optional(),
    })
    .optional(),
  /** New files that checks have made. */
  checkOutput: strings,
  /** The tracked files that checks rewrote and that were put back, each with the blob that the checks wrote. */
  restored: z.record(z.string(), z.string()).default({}),
  /** The part of `restored` that the baseline's checks rewrote. No step has caused these changes. */
  buildOutput: z.record(z.string(), z.string()).default({}),
  /** In a background loop: the ignored files and folders that checks have made or rebuilt. */
  ignoredOutput: strings,
  /** In a background loop: the paths that the user or an editing tool wrote, and that could pass for build output. */
  editedByHand: strings,
  /** New files of LoopCraft's that stay out of git. */
  private: strings,
  /** What the agent's editing tools wrote in this step. */
  written: strings,
  /** The ignored and withheld paths that existed when the step began. */
  userOwnedPaths: strings,
  /** Submodules and nested repositories that had changes when the step began. */
  unreachable: strings,
  /** Files that the user has marked as assume-unchanged or skip-worktree. */
  assumeUnchanged: strings,
  watched: z.record(z.string(), Watched).default({}),
  /** The files that got no safety copy when the loop last took the files over: the first few, and how many. */
  uncopied: z.object({ paths: strings, count: z.number().default(0) }).prefault({}),
  /** Watched files that the loop's turns removed or overwrote. The first `lostEarlier` were lost before this step. */
  lost: z.array(Loss).default([]),
  lostEarlier: z.number().default(0),
  /** What the sandbox has refused, as lines for the report. */
  blocked: strings,
  /** A turn is under way, before which git's hooks and config were copied. */
  hasCopiedGitFiles: z.boolean().default(false),
  /** The hooks and config that this step's turns have changed, each with a hash of how they left it. */
  changedGitFiles: z.record(z.string(), z.string()).default({}),
  /** The remote branches when the loop took the files over. */
  remotes: z.record(z.string(), z.string()).optional(),
  /** The files when a loop last handed them to the user. */
  atLastHandover: z
    .object({
      head: z.string().optional(),
      base: z.string(),
      tree: z.string(),
      mixed: strings,
      ignored: strings,
      withheld: strings,
      unreachable: strings,
    })
    .optional(),
});
export type Facts = z.output<typeof Facts>;

const WatchedInVersion1 = z
  .looseObject({ precious: z.boolean() })
  .transform((old) => ({ ...old, isSensitive: old.precious }));

/** Version 1 had other names for four fields. */
const Version1 = z
  .looseObject({
    version: z.literal(1),
    watched: z.record(z.string(), WatchedInVersion1).optional(),
    lost: z.array(WatchedInVersion1).optional(),
  })
  .transform((old) =>
    Facts.parse({
      ...old,
      version: 2,
      userOwnedPaths: old.users,
      assumeUnchanged: old.flagged,
      atLastHandover: old.left,
    }),
  );

const Stored = z.union([Facts, Version1]);

/**
 * What is known about a work tree's files. This must outlast an actor that is cut short, and the loop itself, so it is
 * stored in git's folder. Only the process that has the loop's lock writes it.
 */
export class FileRecord {
  private readonly path: string;
  private last?: { text: string; facts: Facts };

  constructor({ gitDir }: Repository) {
    this.path = join(gitDir, "loopcraft", "files.json");
  }

  get facts(): Facts {
    const text = readText(this.path, Number.POSITIVE_INFINITY) || '{"version":2}';
    try {
      if (text !== this.last?.text) this.last = { text, facts: Stored.parse(JSON.parse(text)) };
      return this.last.facts;
    } catch {
      throw new Problem(`${this.path} is damaged or of a newer version. Upgrade LoopCraft, or delete that file.`);
    }
  }

  update(change: Partial<Facts>): void {
    const facts = { ...this.facts, ...change };
    const text = JSON.stringify(facts);
    if (text === this.last?.text) return;
    writeText(this.path, text, { flush: false });
    this.last = { text, facts };
  }
}
