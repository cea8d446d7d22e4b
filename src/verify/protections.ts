// Which of the gate's protections work in this project. `check --run`, the approval and the report all list them.

import { counted } from "../base/text.ts";
import { testsRun } from "../checks/failures.ts";
import type { Config } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { entriesOf } from "../workspace/copy-files.ts";
import type { Results, TestFiles } from "./evidence.ts";
import { isTestFile } from "./experiments/files.ts";
import { isUnparsedTest } from "./inspector/paths.ts";

export async function countTestFiles({ root, prefix }: Repository, tree: string): Promise<TestFiles> {
  const paths = (await entriesOf(root, tree)).map(({ path }) => path).filter((path) => path.startsWith(prefix));
  return { parsed: paths.filter(isTestFile).length, unparsed: paths.filter(isUnparsedTest).length };
}

export const countTests = (results: Results = {}): number =>
  Object.values(results).reduce((sum, result) => sum + testsRun(result), 0);

export const NO_BASELINE_TESTS =
  "No test that LoopCraft could read ran at the baseline, so the checks cannot show that what worked before still works.";

export interface Protection {
  /** False if the message is about something that is not checked. */
  applies: boolean;
  message: string;
}

export function protectionsOf({ parsed, unparsed }: TestFiles, { experiments }: Config): Protection[] {
  const files = (count: number): string => `${counted(count, "test file")} ${count === 1 ? "is" : "are"}`;
  const read = `${files(parsed)} parsed, so LoopCraft notices if a step weakens or skips a test there.`;
  const unread = `${files(unparsed)} in a language that is not parsed. A weakened test may be missed, and there are no mutants.`;
  const tried = experiments
    ? "A test that a step changes is also run in its old version. New tests are also run on the old code, to see that they fail there."
    : "Experiments are switched off, so no test is run in its old version or without the change.";
  return [
    ...(parsed > 0 ? [{ applies: true, message: read }] : []),
    ...(unparsed > 0 ? [{ applies: false, message: unread }] : []),
    { applies: experiments, message: tried },
  ];
}
