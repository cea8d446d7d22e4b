import { basename } from "node:path";
import { FILES, readTyped } from "../../../base/files.ts";
import { Problem } from "../../../base/problem.ts";
import { counted } from "../../../base/text.ts";
import { flawOf } from "../flaws.ts";
import type { ParsedPlan } from "../steps.ts";
import { readJsonPlan } from "./json.ts";
import { parsePlan, readMarkdown } from "./markdown.ts";

const MAX_BYTES = 4_000_000;

export const isOwnPlan = (file: string): boolean => basename(file) === basename(FILES.plan);

/** Reads a plan file of any format. In the loop's own file, only the titles in `ticked` may be ticked. */
export function readPlan(file: string, ticked: string[] = []): ParsedPlan {
  const text = readTyped(file, isOwnPlan(file) ? Number.POSITIVE_INFINITY : MAX_BYTES);
  if (text === undefined) throw new Problem(`There is no plan file at ${file}. Give the path of a checklist.`);
  if (isOwnPlan(file)) return { ...parsePlan(file, text, ticked), finished: 0 };
  const reading = (/\.jsonc?$/i.test(file) || /^\s*\{\s*"/.test(text) ? readJsonPlan : readMarkdown)(file, text);
  if (reading.steps.length === 0 && reading.finished === 0)
    throw new Problem(`${file}:1: The plan has no steps. Begin each step with "- [ ]".`);
  return reading;
}

/** Reads a plan that the user supplies, and throws if the plan cannot be run. */
export function readPlanFile(file: string): ParsedPlan {
  const reading = readPlan(file);
  const { steps, finished } = reading;
  if (steps.length === 0 && finished > 0)
    throw new Problem(`${file}: nothing is left to do, with ${counted(finished, "task")} marked as finished.`);
  const flaw = flawOf(reading, true);
  if (flaw) throw new Problem(`${file}: ${flaw}`);
  return reading;
}
