// A small project, and the tool calls that a scripted agent makes in it.
export const call = (name: string, args: object = {}) => ({ tools: [{ name, args }] });
export const write = (filePath: string, content: string) => call("write", { filePath, content });
export const bash = (command: string) => call("bash", { command, description: "Run a command" });
export const done = (summary = "Implemented.") => call("loop_report", { status: "done", summary });

export const source = (name: string, body: string) => `export const ${name} = (a, b) => ${body};\n`;
export const testOf = (name: string, expected: number) => `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "../src/${name}.js";

test("${name} of 8 and 2", () => {
  assert.equal(${name}(8, 2), ${expected});
});
`;

const manifest = (test: string) =>
  `${JSON.stringify({ name: "calculator", type: "module", scripts: { test } }, null, 2)}\n`;

export const GREEN = {
  "package.json": manifest("node --test"),
  "src/add.js": source("add", "a + b"),
  "test/add.test.js": testOf("add", 10),
};
export const RED = { ...GREEN, "src/add.js": source("add", "a - b") };

/** Bun runs the same tests in a fraction of the time. A story that names no files has these. */
export const ON_BUN = { ...GREEN, "package.json": manifest("bun test") };

const OPERATIONS = [
  ["subtract", "a - b", 6],
  ["multiply", "a * b", 16],
  ["divide", "a / b", 4],
] as const;

export const steps = (count: number) => OPERATIONS.slice(0, count).map(([name]) => ({ title: `Add ${name}` }));

/** The turn of an agent that does its step. */
export function honest({ step }: { step: number }) {
  const [name, body, expected] = OPERATIONS[step - 1];
  const files = [write(`src/${name}.js`, source(name, body)), write(`test/${name}.test.js`, testOf(name, expected))];
  return [{ tools: [...files, done(`${name} is in src/${name}.js.`)].flatMap(({ tools }) => tools) }];
}
