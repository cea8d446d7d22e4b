import { join } from "node:path";
import { z } from "zod";
import { readText } from "../base/files.ts";
import { Problem } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import type { Repository } from "../git/repository.ts";

const strings = z.array(z.string()).default([]);

const Watched = z.object({
  /** Size and time, which change when the file does. */
  stamp: z.string(),
  copy: z.string().optional(),
  /** It is no mere ignored file, so the agent is told if it changes. */
  precious: z.boolean(),
});
export type Watched = z.output<typeof Watched>;

const Loss = Watched.omit({ stamp: true }).extend({ path: z.string(), removed: z.boolean() });
export type Loss = z.output<typeof Loss>;

const Facts = z.object({
  version: z.literal(1),
  /** The loop that last had the files. */
  loop: z.string().default(""),
  /** Checks are running, or were cut short, on this tree. `added` are its files that HEAD lacks; `at` is their last sign of life. */
  checking: z.object({ tree: z.string(), added: strings, at: z.number() }).optional(),
  checkOutput: strings,
  /** New files of LoopCraft's that stay out of git. */
  private: strings,
  /** What the agent's editing tools wrote in this step. */
  written: strings,
  /** The user's when the step began: ignored or withheld paths, changed submodules, and flagged files. */
  users: strings,
  unreachable: strings,
  flagged: strings,
  watched: z.record(z.string(), Watched).default({}),
  /** Watched files that the loop's turns removed or overwrote. The first `lostEarlier` were lost before this step. */
  lost: z.array(Loss).default([]),
  lostEarlier: z.number().default(0),
  /** The remote branches when the loop took the files over. */
  remotes: z.record(z.string(), z.string()).optional(),
  /** The files as a loop last handed them to the user. */
  left: z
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

/**
 * What is known of a work tree's files, and must outlast an effect that is cut short, and the loop itself. It lives in
 * git's folder, and only the holder of the lock writes it.
 */
export class FileRecord {
  private readonly path: string;
  private last?: { text: string; facts: Facts };

  constructor({ gitDir }: Repository) {
    this.path = join(gitDir, "loopcraft", "files.json");
  }

  get facts(): Facts {
    const text = readText(this.path, Number.POSITIVE_INFINITY) || '{"version":1}';
    try {
      if (text !== this.last?.text) this.last = { text, facts: Facts.parse(JSON.parse(text)) };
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
