// Tests that ran before a step, and do not run under that name after it.
import { expect, test } from "vitest";
import { done, GREEN, ON_BUN, testOf, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";

const begin = useDirect();
const writing = (files: Record<string, string>) => () => [
  ...Object.entries(files).map(([path, text]) => write(path, text)),
  done(),
];
const config = { onDoubt: "flag", maxAttempts: 1 };

test("a test that is only renamed is the same test", async () => {
  const renamed = testOf("add", 10).replace("add of 8 and 2", "sums two numbers");
  const rig = await begin({ files: GREEN, config, work: writing({ "test/add.test.js": renamed }) });
  expect(await rig.run()).toMatchObject({ phase: "done", flags: [], steps: [{ attempts: 1 }] });
});

const SUITE = 'import { test } from "node:test";\nexport const suite = (name) => test(name + " holds", () => {});\n';
const calls = (...names: string[]) => ({
  "test/all.test.js": `import { suite } from "./support/suite.js";\n${names.map((name) => `suite("${name}");\n`).join("")}`,
});

test.for([
  ["its call is removed", calls("small")],
  ["the suite loses it", { "test/support/suite.js": SUITE.replace(/test\(.*/, "{};") }],
] as const)("a generated test that vanishes is a doubt, as a deleted test is, if %s", async ([, change]) => {
  const files = { ...ON_BUN, "test/support/suite.js": SUITE, ...calls("small", "large") };
  const rig = await begin({ files, config, work: writing(change) });
  const { phase, flags } = await rig.run();
  expect(phase).toBe("done");
  expect(flags).toContainEqual(
    expect.objectContaining({ rule: "test-deleted", message: expect.stringContaining("large holds") }),
  );
});
