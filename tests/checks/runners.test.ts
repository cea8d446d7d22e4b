import { describe, expect, it } from "vitest";
import {
  type Failure,
  failuresThatCount,
  fingerprint,
  isReadable,
  knownFailures,
  toEarlierResult,
} from "../../src/checks/failures.ts";
import { type Check, findChecks } from "../../src/checks/find.ts";
import { type CheckRun, runCheck } from "../../src/checks/run.ts";
import { type Files, isInstalled, project, samples, write } from "./projects.ts";

describe.each(samples)("$runner", (sample) => {
  it("lets an honest fix through, and refuses a deleted test, a skipped test and an early exit", async ({ skip }) => {
    skip(!isInstalled(sample.needs), `${sample.needs} is not on the PATH`);
    const dir = project(sample.red);
    const [check] = (await findChecks(dir)) as [Check];
    const run = (files: Files): Promise<CheckRun> => {
      write(dir, { ...sample.red, ...files });
      return runCheck(check, { dir, timeoutMs: 100_000 });
    };
    const red = await run({});
    const known = toEarlierResult(red);
    const verdict = (now: CheckRun, tolerate = true): Failure[] =>
      failuresThatCount(now, known, { tolerate, mayChange: () => false, isComputed: () => false });
    expect(knownFailures(known), red.output).toEqual([sample.failing]);
    expect(verdict(red)).toEqual([]);
    expect(verdict(red, false)).toMatchObject([{ kind: "test", message: expect.stringContaining("-1") }]);
    expect(verdict(red, false)[0]?.message).not.toMatch(
      /node_modules|site-packages|rustc|node:internal|loopcraft-test-/,
    );

    const fixed = await run(sample.fixed);
    expect(verdict(fixed, false)).toEqual([]);
    expect(verdict(await run(sample.deleted))).toMatchObject([{ kind: "gone", name: sample.failing }]);
    expect(verdict(await run(sample.skipped))).toMatchObject([
      { kind: "gone", message: expect.stringContaining("skipped") },
    ]);

    // With nothing known, the run itself must show that it ended early.
    const exited = await run(sample.exits);
    expect(
      failuresThatCount(exited, undefined, { tolerate: true, mayChange: () => true, isComputed: () => false }),
      exited.output,
    ).not.toEqual([]);
    expect(fingerprint(verdict(exited, false))).not.toBe(fingerprint(verdict(red, false)));

    const broken = await run(sample.broken);
    expect(verdict(broken), broken.output).toMatchObject([{ kind: "test", name: "(outside any test)" }]);
    expect(isReadable(broken)).toBe(true);
    expect(
      failuresThatCount(fixed, toEarlierResult(broken), {
        tolerate: false,
        mayChange: () => false,
        isComputed: () => false,
      }),
    ).toEqual([]);
  });
});

it("Vitest's reporter is not loaded through the project's Vite, which may refuse a file from outside", async () => {
  const refuse = '{ name: "refuse", transform(_, id) { if (/probes|reporter/.test(id)) throw new Error(id); } }';
  const { red, fixed } = samples.find(({ runner }) => runner === "Vitest");
  const dir = project({ ...red, ...fixed, "vitest.config.mjs": `export default { plugins: [${refuse}] };\n` });
  const [check] = await findChecks(dir);
  const run = await runCheck(check, { dir, timeoutMs: 100_000 });
  expect([run.outcome, run.tests?.length], run.output).toEqual(["passed", 2]);
});
