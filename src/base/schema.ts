import type { z } from "zod";
import { Problem, unknown } from "./problem.ts";

export type Path = readonly PropertyKey[];

/** Names the file and line of a place in the data. */
export type Locate = (path: Path) => string;

/** Whether parsed JSON or YAML is a map of keys, and not a list or a single value. */
export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

type Issue = z.core.$ZodIssue;

/** For a failed union, picks the issue of the branch that the input came closest to. */
function innermost(issue: Issue): Issue {
  if (issue.code !== "invalid_union") return issue;
  const near = issue.errors.flat().find((each) => each.path.length > 0 || each.code !== "invalid_type");
  return near ? innermost({ ...near, path: [...issue.path, ...near.path] }) : issue;
}

function describe(issue: Issue, at: Locate): string[] {
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(",");
    return issue.keys.map((key) => `${at([...issue.path, key])}: ${unknown("key", key, known)}`);
  }
  const key = issue.path.length > 0 ? `${issue.path.join(".")}: ` : "";
  return [`${at(issue.path)}: ${key}${issue.message.replace(/^Invalid (input|option): /, "")}`];
}

/** zod exposes an object's known keys only in this callback, so they are passed on as the issue's message. */
const expectedKeys: z.core.$ZodErrorMap = (issue) =>
  issue.code === "unrecognized_keys" ? Object.keys((issue.inst as z.ZodObject).shape).join(",") : undefined;

/** For a large schema that parses few values in a process. zod would spend more time compiling it than that saves. */
export const UNCOMPILED = { jitless: true };

/** Parses what a person typed, or throws a Problem with the file, line and cause of each mistake. */
export function parseTyped<Schema extends z.ZodType>(schema: Schema, data: unknown, at: Locate): z.output<Schema> {
  const result = schema.safeParse(data, { error: expectedKeys });
  if (result.success) return result.data;
  throw new Problem(result.error.issues.flatMap((issue) => describe(innermost(issue), at)).join("\n"));
}
