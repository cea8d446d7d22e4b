import { posix } from "node:path";
import { isManifest } from "../../checks/setup.ts";
import { changesOf, isTestSide } from "../experiments/files.ts";
import type { Lab, Trees } from "../experiments/lab.ts";
import { MISSING_NAME, type Undone, withoutChange } from "../experiments/without-change.ts";
import { runSpec, type SpecRun, type Tests } from "./run.ts";
import type { Requirement, TestState } from "./spec.ts";

/** What a requirement's tests do without the change, in the order of their titles. */
export type Before = (requirement: Requirement) => Promise<TestState[]>;

/** The ways to take the change out. A manifest stays at first, since the tests may not load without its new lines. */
async function waysOf(lab: Lab, { files }: Tests, { base, tree }: Trees): Promise<Undone[]> {
  const replaced = files.map(({ path }) => posix.join(lab.repository.prefix, path));
  const all = await changesOf(lab, base, tree);
  const changed = all.filter(({ path }) => !isTestSide(path) && !replaced.includes(path));
  const manifests = changed.filter(({ path }) => isManifest(path));
  const source = changed.filter(({ path }) => !isManifest(path));
  const ways = await withoutChange(lab, { base, tree }, source);
  if (manifests.length === 0) return ways;
  const variant = { tree, from: { tree: base, paths: manifests.map(({ path }) => path) } };
  return [...ways, { variant, code: "new", lacksNames: true, isComplete: false, isLastResort: false }];
}

const hasRun = (state: TestState): boolean => state === "passed" || state === "failed";

/** Each way is run once, and only if a requirement needs it. */
export async function withoutTheChange(lab: Lab, tests: Tests, trees: Trees): Promise<Before> {
  const ways = await waysOf(lab, tests, trees);
  const runs = new Map<Undone, SpecRun>();

  async function statesIn(way: Undone, titles: string[]): Promise<TestState[]> {
    const run = runs.get(way) ?? (await runSpec(lab, tests, way.variant));
    runs.set(way, run);
    const results = titles.map(run.resultOf);
    return results.map(({ state, message }) => (way.lacksNames && MISSING_NAME.test(message) ? "not loaded" : state));
  }

  /** Tries each way until a test fails. */
  async function ofChanged(titles: string[]): Promise<TestState[]> {
    let passed: TestState[] | undefined;
    let first: TestState[] | undefined;
    for (const way of ways) {
      if (passed && way.isLastResort) continue;
      const states = await statesIn(way, titles);
      if (states.includes("failed")) return states;
      if (way.isComplete && states.every(hasRun)) passed = states;
      first ??= states;
    }
    return passed ?? first ?? [];
  }

  /** Tries the old files. If the tests do not load with those, the new names are kept. */
  async function ofKept(titles: string[]): Promise<TestState[]> {
    let states: TestState[] = [];
    const old = ways.filter(({ code }) => code === "old");
    const restored = ways.filter(({ code }) => code === "restored");
    for (const way of [...old, ...restored]) {
      states = await statesIn(way, titles);
      if (states.every(hasRun)) break;
    }
    return states;
  }

  return ({ keeps, tests: titles }) => (keeps ? ofKept(titles) : ofChanged(titles));
}
