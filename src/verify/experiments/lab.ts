import { messageOf, Problem } from "../../base/problem.ts";
import { oneLine } from "../../base/text.ts";
import type { Check } from "../../checks/find.ts";
import type { Repository } from "../../git/repository.ts";
import type { Exec } from "../../sandbox/sandbox.ts";
import type { Copy } from "../../workspace/copy.ts";

/** What every experiment works with. */
export interface Lab {
  copy: Copy;
  exec: Exec;
  repository: Repository;
  checks: Check[];
  timeoutMs: (check: Check) => number;
  signal: AbortSignal;
  /** How many of the repository's loops may run a check at once. */
  concurrent?: number;
  /** The copy gets none of the user's ignored files. */
  bare?: boolean;
}

export type { TestRef } from "../evidence.ts";

/** The git trees from before and after a change. */
export interface Trees {
  base: string;
  tree: string;
}

export interface NotMeasured {
  outcome: "not measured";
  why: string;
}

export const notMeasured = (why: string): NotMeasured => ({ outcome: "not measured", why: oneLine(why, 300) });

/** Runs an experiment. Any error becomes "not measured", with its message as the reason. Only an abort rejects. */
export async function measure<T>({ signal }: Lab, experiment: () => Promise<T>): Promise<T | NotMeasured> {
  try {
    return await experiment();
  } catch (error) {
    signal.throwIfAborted();
    return notMeasured(error instanceof Problem ? error.message : `the experiment failed to run: ${messageOf(error)}`);
  }
}
