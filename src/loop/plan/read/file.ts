import { basename } from "node:path";
import { FILES, readTyped } from "../../../base/files.ts";
import { Problem } from "../../../base/problem.ts";
import { counted } from "../../../base/text.ts";
import { flawOf } from "../flaws.ts";
import type { ParsedPlan } from "../steps.ts";
import { readJsonPlan } from "./json.ts";
import { parsePlan, readMarkdown } from "./markdown.ts";
import { hasTaskTags, readTagged } from "./tagged.ts";

/** Why a task that is not finished may be left out. */
export const LEFT_OUT = "cancelled, blocked, optional or for a person";

const MAX_BYTES = 4_000_000;

export const isOwnPlan = (file: string): boolean => basename(file) === basename(FILES.plan);

function readerOf(file: string, text: string): (file: string, text: string) => ParsedPlan {
  if (/\.jsonc?$/i.test(file) || /^\s*\{\s*"/.test(text)) return readJsonPlan;
  return hasTaskTags(text) ? readTagged : readMarkdown;
}

/** Reads a plan file of any format. In the loop's own file, only the titles in `ticked` may be ticked. */
export function readPlan(file: string, ticked: string[] = []): ParsedPlan {
  const text = readTyped(file, isOwnPlan(file) ? Number.POSITIVE_INFINITY : MAX_BYTES);
  if (text === undefined) throw new Problem(`There is no plan file at ${file}. Give the path of a checklist.`);
  if (isOwnPlan(file)) return { ...parsePlan(file, text, ticked), finished: 0 };
  const reading = readerOf(file, text)(file, text);
  if (reading.steps.length + reading.finished + (reading.dropped ?? 0) === 0)
    throw new Problem(`${file}:1: The plan has no steps. Begin each step with "- [ ]".`);
  return reading;
}

/** Reads a plan that the user supplies, and throws if the plan cannot be run. */
export function readPlanFile(file: string): ParsedPlan {
  const reading = readPlan(file);
  const { steps, finished, dropped = 0 } = reading;
  const others = dropped > 0 ? ` and ${dropped} ${LEFT_OUT}` : "";
  if (steps.length === 0 && finished + dropped > 0)
    throw new Problem(`${file}: nothing is left to do, with ${counted(finished, "task")} marked as finished${others}.`);
  const flaw = flawOf(reading, true);
  if (flaw) throw new Problem(`${file}: ${flaw}`);
  return reading;
}
