import { z } from "zod";

// These are stored: give a new field a default, and change no old one.

const strings = z.array(z.string()).default([]);

export const Requirement = z.object({
  /** The key changes only with the text or the titles. A waiver is stored under this key. */
  key: z.string(),
  text: z.string(),
  /** The goal's own words. It is empty if the goal does not have the words that the tester gave. */
  quote: z.string(),
  /** The titles of its tests. */
  tests: strings,
  /** The requirement is about behaviour that must not change. */
  keeps: z.boolean().default(false),
  /** The requirement stands for one of the criteria that the ticket lists. */
  isCriterion: z.boolean().default(false),
  /** LoopCraft added this criterion, since the tester left it out. */
  isAdded: z.boolean().default(false),
});
export type Requirement = z.output<typeof Requirement>;

/** What the tester has written. The text of its tests is in `store.ts`, where the agent cannot read it. */
export const Spec = z.object({
  requirements: z.array(Requirement).default([]),
  assumptions: strings,
  /** The command that runs the tests, and the id under which their files are stored. */
  tests: z.object({ command: z.string(), files: z.string().regex(/^\w+$/) }).optional(),
});
export type Spec = z.output<typeof Spec>;

/** `path` is from the project's folder. */
export const SpecFile = z.object({ path: z.string(), content: z.string() });
export type SpecFile = z.output<typeof SpecFile>;

const TestState = z.enum(["passed", "failed", "not loaded", "not run"]);
export type TestState = z.output<typeof TestState>;

/** What the tests of one requirement showed about one tree. */
export const Outcome = z.object({
  key: z.string(),
  status: z.enum(["met", "unmet", "unverified"]),
  /** Why it is unverified. */
  why: z.string().optional(),
  /** Only a test that has failed on the work has its `failure`, since that may quote the test. */
  results: z
    .array(z.object({ title: z.string(), before: TestState, after: TestState, failure: z.string().optional() }))
    .default([]),
});
export type Outcome = z.output<typeof Outcome>;

/** The rule of the doubt about a requirement whose test fails. */
export const UNMET = "requirement-unmet";
