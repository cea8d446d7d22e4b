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
  "test/all.test.js": `import { suite } from "../shared.js";\n${names.map((name) => `suite("${name}");\n`).join("")}`,
});

test("tests that a shared suite no longer generates are a doubt, as a deleted test is", async () => {
  const files = { ...ON_BUN, "shared.js": SUITE, ...calls("small", "large") };
  const rig = await begin({ files, config, work: writing(calls("small")) });
  expect(await rig.run()).toMatchObject({
    phase: "done",
    flags: [{ rule: "test-deleted", file: "test/all.test.js", message: expect.stringContaining("large holds") }],
  });
});
