import { lstatSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { z } from "zod";
import { union } from "../../base/lists.ts";
import { isInside } from "../../base/paths.ts";
import { orNothing, Problem } from "../../base/problem.ts";
import { parseTyped } from "../../base/schema.ts";
import { oneLine } from "../../base/text.ts";
import { isTestSide } from "../../verify/inspector/paths.ts";
import type { Requirement, SpecFile } from "../../verify/requirements/spec.ts";
import type { LoopContext } from "../context.ts";
import { bare, criteriaIn, quotesOf } from "./criteria.ts";
import { keyOf } from "./requirements.ts";

// What the tester gives to `loop_spec`, and how that becomes the loop's requirements.

const MAX_BYTES = 300_000;

const Submission = z.object({
  requirements: z
    .array(
      z.object({
        text: z.string().trim().min(1).max(2000),
        quote: z.string().default(""),
        tests: z.array(z.string().trim().min(1).max(500)).max(100).default([]),
        keeps: z.boolean().nullish(),
      }),
    )
    .max(200),
  files: z
    .array(z.object({ path: z.string(), content: z.string().nullish() }))
    .max(50)
    .default([]),
  command: z.string().trim().max(2000).default(""),
  assumptions: z.array(z.string()).nullish(),
});
export type Submission = Omit<z.output<typeof Submission>, "files"> & { files: SpecFile[] };

/** Returns the path from the project's folder. */
function allowedPath(given: string, dir: string): string {
  const path = relative(dir, resolve(dir, given));
  const refuse = (why: string): never => {
    throw new Problem(`The path "${oneLine(given)}" ${why}.`);
  };
  if (!path || given.startsWith("~") || !isInside(dir, resolve(dir, given))) refuse("is outside the project");
  if (/\p{Cc}|(^|\/)(\.git|node_modules|\.?venv)(\/|$)/iu.test(path)) refuse("is not a place for a test");
  const existing = orNothing(() => lstatSync(join(dir, path)));
  if (existing && (existing.isDirectory() || !isTestSide(path)))
    refuse("would replace a part of the project that is no test");
  return path;
}

/** Throws a Problem that says what to correct. A file with no content is as it was among the `earlier` files. */
export function parseSubmission(given: unknown, dir: string, earlier: SpecFile[]): Submission {
  if (Buffer.byteLength(JSON.stringify(given)) > MAX_BYTES) throw new Problem(`The call is over ${MAX_BYTES} bytes.`);
  const submission = parseTyped(Submission, given, () => "The call is malformed");
  const { files, command } = submission;
  if (files.length > 0 && !command) throw new Problem("There is no command that runs the files.");
  const whole = files.map((file) => {
    const path = allowedPath(file.path, dir);
    const content = file.content ?? earlier.find((each) => each.path === path)?.content;
    if (content === undefined) throw new Problem(`The file "${oneLine(path)}" has no content.`);
    return { path, content };
  });
  return { ...submission, files: whole };
}

/** All that the user has written about the work. A requirement may quote any of it. */
function usersWords({ task, plan, tester }: LoopContext): string {
  const steps = [...(plan.draft?.steps ?? []), ...plan.steps].flatMap(({ title, details }) => [title, details]);
  return bare([task.goal, ...task.hints, ...tester.requests, plan.draft?.context, plan.context, ...steps].join(" "));
}

/** The tester's requirements, and then the ticket's criteria that none of them quotes. */
export function requirementsFrom(context: LoopContext, given: Submission["requirements"]): Requirement[] {
  const words = usersWords(context);
  const quotes = given.map(({ quote }) => quote);
  const criteria = criteriaIn(context.task.goal).map((text) => ({ text, quotes: quotesOf(text, quotes) }));
  const written = given.map(({ text, quote, tests, keeps }) => {
    const isCriterion = criteria.some((each) => each.quotes.includes(quote));
    const isQuoted = isCriterion || quote.split(/\[?(?:…|\.\.\.)\]?/).every((part) => words.includes(bare(part)));
    return { text, quote: isQuoted ? quote : "", tests: union(tests), keeps: keeps ?? false, isCriterion };
  });
  const added = criteria
    .filter((each) => each.quotes.length === 0)
    .map(({ text }) => ({ text, quote: text, tests: [], keeps: false, isCriterion: true, isAdded: true }));
  return [...written, ...added].map((each) => ({ isAdded: false, ...each, key: keyOf(each) }));
}

/** At most 20 assumptions, each on one line. */
export const tidyAssumptions = (given?: string[] | null): string[] =>
  union((given ?? []).map((text) => oneLine(text, 1000)).filter(Boolean)).slice(0, 20);
