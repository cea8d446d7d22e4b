import { z } from "zod";
import { messageOf } from "../../base/problem.ts";
import { isRecord, type Locate, parseTyped } from "../../base/schema.ts";

/** An artifact is a file of this name, so the name has no separator and no leading dot. */
export const ARTIFACT_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_. -]{0,59}$/u;
export const ARTIFACT_RULE = "an artifact's name is up to 60 letters, digits, spaces, dots, - and _";

/** Keys may be in any letter case. A key with no value counts as absent. */
const tidy = (value: unknown): unknown =>
  isRecord(value)
    ? Object.fromEntries(
        Object.entries(value).flatMap(([key, each]) => (each === null ? [] : [[key.toLowerCase(), each]])),
      )
    : value;

const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => [value ?? []].flat(), z.array(item));

const text = z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string());
const name = text.pipe(z.string().trim().toLowerCase().min(1, "expected a name"));
const artifact = name.pipe(z.string().regex(ARTIFACT_NAME, ARTIFACT_RULE));
const boolean = z.union([z.boolean(), z.stringbool()], "expected true or false");

const number = (kind: z.ZodType<number>): z.ZodType<number> =>
  z.preprocess((value) => (typeof value === "string" && /^-?[\d.]+$/.test(value) ? Number(value) : value), kind);

const commas = (each: unknown): unknown[] =>
  typeof each === "string" ? each.split(",").filter((part) => part.trim()) : [each];

/** `a`, `"a, b"` or `[a, b]`. */
const names = (item: z.ZodType<string> = name): z.ZodType<string[]> =>
  z.preprocess((value) => [value ?? []].flat().flatMap(commas), z.array(item));

const booleanOrNames = z.union([boolean, names()], "expected true, false or a list of names").default(false);

type Keys = <Shape extends z.ZodRawShape>(shape: Shape) => z.ZodType<z.output<z.ZodObject<Shape>>>;

/** Builds a schema twice. The strict version rejects unknown keys, and the lenient version ignores them. */
function strictAndLenient<Output>(build: (keys: Keys) => z.ZodType<Output>): [z.ZodType<Output>, z.ZodType<Output>] {
  return [
    build((shape) => z.preprocess(tidy, z.strictObject(shape))),
    build((shape) => z.preprocess(tidy, z.object(shape))),
  ];
}

const values = z.record(z.string(), z.unknown()).default({});

const [Strict, Lenient] = strictAndLenient((keys) =>
  keys({
    name: name.optional(),
    description: text.default(""),
    params: z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()], "expected a default value"))
      .default({}),
    phase: text.optional(),
    priority: number(z.number()).default(50),
    requires: names(),
    produces: names(artifact),
    consumes: names(artifact),
    gate: z.unknown().optional(),
    continue_until: z.unknown().optional(),
    continue_max: number(z.int().nonnegative()).optional(),
    requires_evidence: names(),
    observe: list(
      keys({
        on: name.default("tool_after"),
        tool: names(),
        when: z.unknown().optional(),
        when_output: keys({ contains: list(text), not_contains: list(text) }).optional(),
        when_args: keys({ match: values, not_match: values }).optional(),
        inject: text.optional(),
        set_evidence: names(),
        capture_artifact: artifact.optional(),
        capture_payload_as: artifact.optional(),
        sync_todos: boolean.default(false),
      }),
    ),
    transitions: list(keys({ when: z.unknown().optional(), activate: names(), deactivate: names() })),
    state_schema_version: number(z.number()).default(1),
    handlers: z.string().optional(),
    auto_activate: booleanOrNames,
    locked: boolean.default(false),
  }),
);

export type Source = z.output<typeof Lenient>;

/** A function's frontmatter. A wrong value is a Problem; an unknown key is only a warning. */
export function parseSource(data: unknown, at: Locate): { source: Source; warnings: string[] } {
  try {
    return { source: parseTyped(Strict, data, at), warnings: [] };
  } catch (error) {
    return { source: parseTyped(Lenient, data, at), warnings: messageOf(error).split("\n") };
  }
}

/** The keys of `role.yaml` that concern functions. The rest of that file describes an agent. */
export const ROLE_KEYS = {
  functions: names(),
  disable_functions: names(),
  auto_activate: names(),
  locked: booleanOrNames,
};
export const RoleSource = z.preprocess(tidy, z.object(ROLE_KEYS));
