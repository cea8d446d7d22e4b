import { readFile } from "node:fs/promises";
import { z } from "zod";
import { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { writeText } from "../base/write.ts";

interface SetupFailure {
  command: string;
  tree: string;
  outcome: "failed" | "timeout" | "missing";
  output: string;
  ms: number;
}

/** What setup has installed in a copy. It is not stored while setup runs, so half an install is never trusted. */
const Install = z.object({
  /** A hash of the manifests that setup ran with. */
  manifests: z.string(),
  paths: z.array(z.string()),
});
type Install = z.infer<typeof Install>;

export const readInstall = (file: string): Promise<Install | undefined> =>
  readFile(file, "utf8")
    .then((text) => Install.parse(JSON.parse(text)))
    .catch(() => undefined);

export const writeInstall = (file: string, install: Install): void => writeText(file, JSON.stringify(install));

const HOW = { failed: "failed", timeout: "did not end in time", missing: "was not found" };

export class SetupFailed extends Problem {
  constructor(readonly failure: SetupFailure) {
    super(`the setup, \`${oneLine(failure.command)}\`, ${HOW[failure.outcome]} in the copy`);
  }
}
