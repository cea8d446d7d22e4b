import { readFile } from "node:fs/promises";
import { z } from "zod";
import { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { writeText } from "../base/write.ts";

const Failure = z.object({
  command: z.string(),
  tree: z.string(),
  outcome: z.enum(["failed", "timeout", "missing"]),
  output: z.string(),
  ms: z.number(),
});
type Failure = z.infer<typeof Failure>;

/** What setup has done in a copy. `manifests` and the keys of `failures` are hashes of the manifests. */
const State = z.object({
  /** Absent while setup runs, so that half an install is never trusted. */
  installed: z.object({ manifests: z.string(), paths: z.array(z.string()) }).optional(),
  failures: z.record(z.string(), Failure),
});
export type State = z.infer<typeof State>;

export const readState = (file: string): Promise<State> =>
  readFile(file, "utf8")
    .then((text) => State.parse(JSON.parse(text)))
    .catch(() => ({ failures: {} }));

export const writeState = (file: string, state: State): void => writeText(file, JSON.stringify(state));

const HOW = { failed: "failed", timeout: "did not end in time", missing: "was not found" };

export class SetupFailed extends Problem {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(`the setup, \`${oneLine(failure.command)}\`, ${HOW[failure.outcome]} in the copy`);
    this.failure = failure;
  }
}
