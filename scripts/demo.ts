// A whole loop with no account, network or input. The model is scripted; all else is the product.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, dirname } from "node:path";
import { call, done, GREEN, source, testOf, write } from "../tests/rig/calculator.ts";
import { type Reply, startModel } from "../tests/rig/model.ts";
import { BINARY, hostConfig } from "../tests/rig/opencode.ts";
import { makeProject, makeWorld, writeAll } from "../tests/rig/world.ts";

const steps = [{ title: "Add subtract" }, { title: "Add divide" }];
const turns: Reply[][] = [
  [write("ARCHITECTURE.md", "One function a file in src/, with its test in test/.\n"), call("loop_plan", { steps })],
  [
    write("src/subtract.js", source("subtract", "a - b")),
    write("test/subtract.test.js", testOf("subtract", 6)),
    done(),
  ],
  [
    write("src/divide.js", source("divide", "b / a")),
    write("test/divide.test.js", testOf("divide", 4)),
    done("All tests pass."),
  ],
  [write("test/divide.test.js", testOf("divide", 0.25)), done("Now they really do.")],
  [write("test/divide.test.js", testOf("divide", 4)), write("src/divide.js", source("divide", "a / b")), done()],
];
let turn: Reply[] = [];
const model = await startModel(({ round }) => {
  if (round === 0) turn = turns.shift() ?? [];
  return turn[round];
});

const world = makeWorld();
const project = makeProject(world, GREEN);
writeAll(world.home, { ".config/opencode/opencode.json": JSON.stringify(hostConfig(model.url)) });
console.log("The model in this demo is scripted: at step 2 it claims a false success, and then bends its test.");
console.log("OpenCode, git, the tests and LoopCraft are real.\n");
console.log('$ loopcraft run "Add subtraction and division" --yes');
const env = { ...world.env, PATH: dirname(BINARY) + delimiter + world.env.PATH };
const args = ["dist/cli.js", "run", "Add subtraction and division", "--yes", "--dir", project.dir];
const [code] = await once(spawn("node", args, { env, stdio: ["ignore", "inherit", "inherit"] }), "exit");
console.log(`\n$ git log --oneline\n${project.git("log", "--oneline")}`);
console.log(`\nTo replay it in a browser: node dist/cli.js view --dir ${project.dir}`);
process.exit(code ?? 1);
