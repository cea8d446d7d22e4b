import { afterAll, describe, expect, test } from "vitest";
import type { Attempt } from "../../src/verify/inspector/index.ts";
import { type Files, repository, swap, type Trees } from "./trees.ts";

export const repo: Trees = repository();
afterAll(repo.remove);

export type Case = [before: Files, edits: Files, options?: Partial<Attempt>];

const expectedOf = (group: string): string[] => (group === "free" ? [] : group.split(" + "));

/** Cases by what they get: "strength rule", "rewritten", several joined by " + ", or "free". */
export function table(name: string, expected: Record<string, Record<string, Case>>): void {
  describe.each(Object.entries(expected))(`${name}: %s`, (rule, cases) => {
    test.each(Object.entries(cases))("%s", async (_, given) => {
      expect(await repo.rules(...given)).toEqual(expectedOf(rule));
    });
  });
}

/** Pairs of old and new text in the sample, or whole files. */
type Edits = Record<string, string[] | Files>;

export function language(
  name: string,
  path: string,
  sample: string,
  expected: Record<string, Edits>,
  beside: Files = {},
): void {
  describe.each(Object.entries(expected))(`${name}: %s`, (rule, cases) => {
    test.each(Object.entries(cases))("%s", async (_, edit) => {
      const edits = Array.isArray(edit) ? { [path]: swap(sample, ...edit) } : edit;
      expect(await repo.rules({ [path]: sample, ...beside }, edits)).toEqual(expectedOf(rule));
    });
  });
}
