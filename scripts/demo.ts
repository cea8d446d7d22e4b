// An evening and a morning, with no account, network or input. The model is scripted; all else is the product.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, dirname, resolve } from "node:path";
import { call, done, GREEN, source, testOf, write } from "../tests/rig/calculator.ts";
import { type Reply, startModel } from "../tests/rig/model.ts";
import { BINARY, hostConfig } from "../tests/rig/opencode.ts";
import { makeProject, makeWorld, writeAll } from "../tests/rig/world.ts";

const plan = (title: string): Reply[] => [call("loop_plan", { steps: [{ title }] })];
const code = (name: string, body: string, expected: number): Reply[] => [
  write(`src/${name}.js`, source(name, body)),
  write(`test/${name}.test.js`, testOf(name, expected)),
];

const DIVIDE = `# Add division

## Acceptance criteria

- divide(8, 2) in src/divide.js is 4
- Dividing by zero throws a RangeError
`;

const spec = call("loop_spec", {
  requirements: [
    { text: "divide(a, b) gives the quotient", quote: "divide(8, 2) in src/divide.js is 4", tests: ["the quotient"] },
    { text: "divide refuses zero", quote: "Dividing by zero throws a RangeError", tests: ["by zero"] },
  ],
  files: [
    {
      path: "test/divide.acceptance.test.js",
      content: `import assert from "node:assert/strict";
import { test } from "node:test";
import { divide } from "../src/divide.js";

test("the quotient", () => assert.equal(divide(8, 2), 4));
test("by zero", () => assert.throws(() => divide(1, 0), RangeError));
`,
    },
  ],
  command: "node --test test/divide.acceptance.test.js",
  assumptions: ["The goal does not say what a value that is not a number gives."],
});

const GUARDED = `{
  if (b === 0) throw new RangeError("Division by zero");
  return a / b;
}`;

/** Each ticket's turns, each with a reply for each call. */
const turns: Record<string, Reply[][]> = {
  divide: [
    [spec],
    plan("Add divide"),
    [...code("divide", "b / a", 4), done("All tests pass.")],
    [...code("divide", "a / b", 4), done("All acceptance criteria are met.")],
    [...code("divide", GUARDED, 4), done("divide now throws a RangeError for zero.")],
  ],
  vat: [
    [],
    plan("Add VAT to sums"),
    [...code("add", "(a + b) * 1.2", 12), done("add() now includes 20% VAT.")],
    [done("The sum is meant to change: it includes 20% VAT.")],
  ],
};
const current = new Map<string, Reply[]>();
const model = await startModel(({ system, round }) => {
  const ticket = /Working directory: .*\/(.+)/.exec(system)?.[1] ?? "";
  if (round === 0) current.set(ticket, turns[ticket]?.shift() ?? []);
  return current.get(ticket)?.[round];
});

const world = makeWorld();
const project = makeProject(world, {
  ...GREEN,
  "ARCHITECTURE.md": "One function a file in src/, with its test in test/.\n",
  "tickets/divide.md": DIVIDE,
  "tickets/vat.md": "# Include VAT\n",
});
writeAll(world.home, { ".config/opencode/opencode.json": JSON.stringify(hostConfig(model.url)) });
const env = { ...world.env, PATH: dirname(BINARY) + delimiter + world.env.PATH };

async function loopcraft(line: string, expected = 0): Promise<void> {
  console.log(`\n$ loopcraft ${line}`);
  const child = spawn("sh", ["-c", `node "$0" ${line}`, resolve("dist/cli.js")], {
    cwd: project.dir,
    env,
    stdio: ["ignore", "inherit", "inherit"],
  });
  if ((await once(child, "exit"))[0] !== expected) process.exit(1);
}

console.log(
  "The model in this demo is scripted: it claims a false success and leaves a criterion out in one ticket, and changes a test in the other.",
);
console.log("OpenCode, git, the tests and LoopCraft are real.");
await loopcraft("queue tickets/*.md --yes", 2);
await loopcraft("report --loop divide");
await loopcraft("land --loop divide");
await loopcraft("approve --loop vat");
await loopcraft("land --loop vat");
console.log(`\n$ git log --oneline --graph\n${project.git("log", "--oneline", "--graph")}`);
console.log(`\nTo replay one in a browser: node dist/cli.js view --loop divide --dir ${project.dir}`);
process.exit(0);
