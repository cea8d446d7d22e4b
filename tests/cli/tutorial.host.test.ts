// The tutorial's own commands, in their order.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { call, done, source, testOf, write } from "../rig/calculator.ts";
import { terminal } from "./rig.ts";

const TUTORIAL = readFileSync("docs/tutorial.md", "utf8");
const [_install, ...blocks] = [...TUTORIAL.matchAll(/^```sh\n(.*?)^```/gms)].map(([, commands]) => commands);

const SPEC = {
  requirements: [
    {
      text: "divide(a, b) gives the quotient",
      quote: "divide(8, 2) in src/divide.js is 4",
      tests: ["divide of 8 and 2"],
    },
    { text: "divide refuses zero", quote: "Dividing by zero throws a RangeError", tests: ["by zero"] },
  ],
  files: [
    {
      path: "test/ticket.test.js",
      content: `${testOf("divide", 4)}test("by zero", () => assert.throws(() => divide(1, 0), RangeError));\n`,
    },
  ],
  command: "node --test test/ticket.test.js",
};
const DIVIDE = source("divide", '{ if (b === 0) throw new RangeError("zero"); return a / b; }');

test("the tutorial leads to a merged ticket", async () => {
  const user = await terminal({
    tickets: () => ({
      testing: () => [call("loop_spec", SPEC)],
      plan: [{ title: "Add divide" }],
      work: () => [write("src/divide.js", DIVIDE), write("test/divide.test.js", testOf("divide", 4)), done()],
    }),
  });
  // With no terminal, `queue` leaves the plan for `approve`, and exits with 2.
  const command = `loopcraft() { node "${resolve("dist/cli.js")}" "$@" || [ "$1 $?" = "queue 2" ]; }`;
  const script = [command, ...blocks].join("\n");
  const { stdout } = await promisify(execFile)("bash", ["-ec", script], { cwd: user.world.home, env: user.env });
  expect(stdout).toMatch(/npm test: 1 test ran[\s\S]*divide +done[\s\S]*divide has landed[\s\S]*Add divide/);
  expect(stdout).toContain(/^```\n(Requirements.*?)^```/ms.exec(TUTORIAL)[1]);
  expect(stdout).toMatch(/pass 2/);
});
