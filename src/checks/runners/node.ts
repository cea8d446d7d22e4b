// The runners on Node: node:test, Vitest, Jest and Mocha. `probes/preload.cjs` recognises each of them as it starts,
// adds a reporter, and narrows the run. All four reporters write the same JSON.

import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { endedEarly, failedToLoad, type Reading } from "../result.ts";
import { probePath, type Runner, withFlags } from "./runner.ts";

export const node: Runner = {
  variables({ nodeReporter }, env) {
    const options = `--require ${JSON.stringify(probePath("preload.cjs"))} ${nodeReporter}`.trim();
    return { LOOPCRAFT_NODE_OPTIONS: options, NODE_OPTIONS: withFlags(env.NODE_OPTIONS, options) };
  },
};

/**
 * Node wants as many destinations as reporters, and a script may bring a reporter of its own. These options are tried
 * in turn until Node accepts them.
 */
export function nodeReporters(): string[] {
  const destination = "--test-reporter-destination=stdout";
  const ours = `--test-reporter=${pathToFileURL(probePath("node.mjs"))} ${destination} ${destination}`;
  return [`${ours} --test-reporter=spec`, ours, ""];
}

export const NODE_REFUSES =
  /must match the number of specified '--test-reporter-destination'|--test-reporter\S* is not allowed/;

const Test = z.object({
  name: z.string(),
  file: z.string().optional(),
  status: z.enum(["passed", "failed", "skipped"]),
  message: z.string().optional(),
});
const Report = z.object({ tests: z.array(Test).default([]), unfinished: z.string().optional() });

export async function readProbe(file: string, output: string): Promise<Reading> {
  const { tests, unfinished } = Report.parse(JSON.parse(await readFile(file, "utf8")));
  if (!unfinished) return { tests };
  // Mocha runs nothing when one file does not load.
  const [, crash] = unfinished === "Mocha" ? output.split("Exception during run:") : [];
  if (crash) return failedToLoad(crash);
  return { tests, incomplete: endedEarly(unfinished) };
}
