import { expect, test } from "vitest";
import { toCheck } from "../../src/checks/find.ts";
import { runCheck } from "../../src/checks/run.ts";
import { project } from "./projects.ts";

const FILES = {
  "test_sums.py": `import unittest

class Sums(unittest.TestCase):
    def test_passes(self):
        """A docstring moves the result to the next line."""
        print("noise", end="")

    def test_fails(self):
        self.assertEqual(1, 2)

    def test_rows(self):
        for row in (1, 2):
            with self.subTest(row):
                self.assertEqual(row, 1)

    @unittest.skip("later")
    def test_skipped(self):
        pass
`,
  "test_broken.py": "import missing\n",
};

const run = (command: string) => runCheck(toCheck("test", command), { dir: project(FILES), timeoutMs: 100_000 });

test("unittest's verbose output is read test by test", async () => {
  const { tests } = await run("python3 -m unittest -v");
  expect(Object.fromEntries(tests.map(({ name, status }) => [name, status]))).toEqual({
    "test_broken (outside any test)": "failed",
    "test_sums::Sums::test_fails": "failed",
    "test_sums::Sums::test_passes": "passed",
    "test_sums::Sums::test_rows": "failed",
    "test_sums::Sums::test_skipped": "skipped",
  });
  expect(tests.find(({ name }) => name.endsWith("test_fails")).message).toContain("AssertionError: 1 != 2");
});

test("its quiet output names no test that passes, so the exit code decides", async () => {
  const { outcome, tests } = await run("python3 -m unittest");
  expect([outcome, tests]).toEqual(["failed", undefined]);
});
