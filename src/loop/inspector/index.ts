import { changes } from "../../project/diff.ts";
import type { Finding } from "./finding.ts";
import type { Step } from "./step.ts";

export type { Finding } from "./finding.ts";
export type { Rule, Step } from "./step.ts";

export interface Inspection {
  findings: Finding[];
  /** "file: name" of the passing tests that the loop wrote and this step revised. */
  revised: string[];
  /** Every changed path, from the git root. */
  files: string[];
}

export async function inspect(step: Step): Promise<Inspection> {
  const changed = await changes(step, step.base, step.tree);
  return { findings: [], revised: [], files: changed.map((change) => change.path) };
}
