import { basename, join } from "node:path";
import { visit } from "yaml";
import { z } from "zod";
import { asTyped } from "../../base/command.ts";
import { FILES, readTyped } from "../../base/files.ts";
import { Problem } from "../../base/problem.ts";
import { type Locate, parseTyped } from "../../base/schema.ts";
import { readFrontmatter } from "../../chart/frontmatter.ts";
import { ModelName } from "../../config/config.ts";
import { stagePaths } from "../../workspace/protected.ts";
import type { StageFile } from "./stage-file.ts";

// Reading the user's own stages, from .opencode/stages/<name>.md.

const MAX_STAGES = 50;
const MAX_BYTES = 100_000;

const oneOf = <const Value extends string>(...values: Value[]): z.ZodType<Value> =>
  z.string().toLowerCase().pipe(z.enum(values));

/** A comma separates two globs, unless it is inside braces. */
const globsIn = (text: string): string[] => text.split(/,(?![^{]*\})/).map((glob) => glob.trim().replace(/^“|”$/g, ""));

const Glob = z.string().min(1, "expected a glob, such as src/**");

const Head = z.strictObject({
  description: z.string().optional(),
  files: z.preprocess((value) => (typeof value === "string" ? globsIn(value) : value), z.array(Glob).min(1)).optional(),
  at: oneOf("step", "end").default("step"),
  on_fail: oneOf("refuse", "doubt").default("refuse"),
  run: z
    .string("expected a command. Put it in quotes")
    .trim()
    .min(1, "expected a command")
    .overwrite(asTyped)
    .optional(),
  sign_off: z.stringbool("expected true or false").default(false),
  agent: z.string().optional(),
  model: ModelName.optional(),
});
type Head = z.output<typeof Head>;

const FILES_ENTRY = /^files *:.*(?:\n(?:[ \t-].*)?)*/im;
const BARE_GLOB =
  /(?<=(?:^files *:|^[ \t]*-|\[|(?<=\[.*),)[ \t]*)[*!](?:\{[^}\n]*\}|[^\s,\]"'])*(?:(?<!\[.*),.*?(?= #|$))?/gim;

/** YAML reads `*.sql` as an alias and `!docs/**` as a tag. Under `files` they are meant as globs, so they get quotes. */
const quoteGlobs = (text: string): string =>
  text.replace(/^---[\s\S]*?\n---/m, (head) =>
    head.replace(FILES_ENTRY, (entry) => entry.replace(BARE_GLOB, (glob) => JSON.stringify(glob))),
  );

function requireOneKind(head: Head, body: string, at: Locate): void {
  const forReviewer = (["agent", "model"] as const).filter((key) => head[key] !== undefined).slice(0, 1);
  const kinds = [...(head.run ? ["run"] : []), ...(head.sign_off ? ["sign_off"] : []), ...forReviewer];
  const [first, second] = kinds;
  if (second)
    throw new Problem(
      `${at([second])}: "${first}" and "${second}" belong to different kinds of stage. A stage is a command, a sign-off or a reviewer. Give each a file of its own.`,
    );
  if (head.run || head.sign_off) return;
  if (!body)
    throw new Problem(
      `${at([])}: this stage does nothing. Give it "run" or "sign_off", or write a prompt for a reviewer.`,
    );
  if (/^(files|at|on_fail|run|sign_off) *:/i.test(body))
    throw new Problem(`${at([])}: the keys must stand between two lines of "---", at the top of the file.`);
}

export function parseStageFile(file: string, text: string): StageFile {
  const { document, body, at } = readFrontmatter(file, quoteGlobs(text));
  visit(document, {
    Scalar(key, node): void {
      // `run: true` is a command, and `files: 2024` is a folder.
      node.value = key === "key" ? String(node.value).toLowerCase() : (node.source ?? node.value);
    },
  });
  const head = parseTyped(Head, document.toJS() ?? {}, at);
  requireOneKind(head, body.trim(), at);
  const { files = [], on_fail: onFail, sign_off: signOff, description: _, ...rest } = head;
  const name = basename(file)
    .replace(/\.md$/i, "")
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_]+/gu, "-");
  return { ...rest, name, files, onFail, signOff, body: body.trim() };
}

/** The project's stages, in the order of their names. Throws a Problem with the file and line of a mistake. */
export function readStageFiles(dir: string): StageFile[] {
  const paths = stagePaths(dir);
  if (paths.length > MAX_STAGES)
    throw new Problem(`${FILES.stages} has ${paths.length} stages, and the limit is ${MAX_STAGES}.`);
  const stages = paths.map((path) => parseStageFile(path, readTyped(join(dir, path), MAX_BYTES) ?? ""));
  const twin = stages.findIndex(({ name }, index) => stages.findIndex((each) => each.name === name) < index);
  if (twin >= 0) throw new Problem(`${paths[twin]}:1: another stage is named ${stages[twin]?.name} too. Rename one.`);
  return stages;
}
