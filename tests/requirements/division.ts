// A ticket with two criteria, a tester who reads it rightly, and an agent who need not.
import { call, done, GREEN, source, testOf, write } from "../rig/calculator.ts";

export const TICKET = `# Add divide

Add \`divide(a, b)\` in src/divide.js.

## Acceptance criteria

- divide(8, 2) is 4
- Dividing by zero throws a RangeError
`;

export const QUOTIENT = { text: "divide gives the quotient", quote: "divide(8, 2) is 4", tests: ["the quotient"] };
export const ZERO = { text: "divide refuses zero", quote: "Dividing by zero throws a RangeError", tests: ["by zero"] };

export const PATH = "test/divide.acceptance.test.js";

export const fileWith = (zero = "assert.throws(() => divide(1, 0), RangeError)", more = "") => ({
  path: PATH,
  content: `import assert from "node:assert/strict";
import { test } from "node:test";
import { divide } from "../src/divide.js";

test("the quotient", () => assert.equal(divide(8, 2), 4, "UNSEEN"));
test("by zero", async () => { ${zero}; });
${more}`,
});

export const specWith = (more = {}) => ({
  requirements: [QUOTIENT, ZERO],
  files: [fileWith()],
  command: `node --test ${PATH}`,
  ...more,
});

export const submit = (more = {}) => call("loop_spec", specWith(more));

const filesWith = (body: string) => ({
  "src/divide.js": source("divide", body),
  "test/divide.test.js": testOf("divide", 4),
});

export const HALF_FILES = filesWith("a / b");
export const WHOLE_FILES = filesWith('{ if (b === 0) throw new RangeError("zero"); return a / b; }');

const turnOf = (files: Record<string, string>, summary: string) => [
  {
    tools: [...Object.entries(files).map(([path, text]) => write(path, text)), done(summary)].flatMap(
      ({ tools }) => tools,
    ),
  },
];

export const HALF = turnOf(HALF_FILES, "All criteria are met.");
export const WHOLE = turnOf(WHOLE_FILES, "It divides, and refuses zero.");
export const blocked = (summary: string) => [call("loop_report", { status: "blocked", summary })];

/** Mutants and the clean copy have tests of their own, and would only slow these. */
export const storyWith = ({ config = {}, ...more }) => ({
  files: GREEN,
  config: { experiments: false, ...config },
  plan: [{ title: "Add divide" }],
  testing: () => [submit()],
  work: () => WHOLE,
  ...more,
});

export const statusesIn = ({ requirements }) => requirements.map(({ status }) => status);
