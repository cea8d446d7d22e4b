// A process is suspended, another takes its locks over, and the first one wakes.
import { execSync, spawn } from "node:child_process";
import { existsSync, utimesSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { isHeld, tryLock } from "../../src/base/lock.ts";
import { createTicket } from "../../src/tickets/create.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, until } from "../rig/world.ts";
import { ticketsIn } from "./rig.ts";

const world = useWorld();
const SLEEPER = resolve("tests/tickets/sleeper.ts");
const SUSPEND = 'sh -c "$SUSPEND"';

async function asleep(config: object, state = "") {
  const project = makeProject(world, {
    // A confined command could not suspend the process that runs it.
    ".opencode/loopcraft.json": JSON.stringify({ checks: { test: "true" }, sandbox: false, ...config }),
    mine: "old\n",
  });
  const rig = await ticketsIn(project);
  await createTicket(rig.checkout, { name: "a", goal: "Build a" });
  const child = spawn("bun", [SLEEPER, project.dir, state], { env: world.env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const said = text(child.stdout);
  await until("it sleeps", () => project.read("../asleep") !== undefined);
  // This stands for a long sleep.
  execSync("find .git -type d -name '*.lock' -exec touch -t 200001010000 {} +", { cwd: project.dir });
  const everything = () =>
    execSync("find . -type f -not -path '*/objects/*' -not -path '*/locks/*' -exec cksum {} + | sort", {
      cwd: world.root,
      encoding: "utf8",
    })
      .split("\n")
      .filter((line) => /\/(p-|loopcraft\/)/.test(line));
  async function wakesAndChangesNothing() {
    const before = everything();
    child.kill("SIGCONT");
    expect(await said).toContain("has lost its lock");
    expect(everything()).toEqual(before);
  }
  return { ...rig, project, wakesAndChangesNothing };
}

test("a set-up that wakes after the loop has gone on leaves the user's edit alone", async () => {
  const { give, tree, wakesAndChangesNothing } = await asleep({ setup: SUSPEND });
  await give("a", "run");
  tree("a").put({ mine: "edited\n" });
  await wakesAndChangesNothing();
});

test("a landing that wakes after a drop lands nothing", async () => {
  const { give, project, wakesAndChangesNothing } = await asleep({}, "moving_base");
  expect((await give("a", "drop")).state).toBe("dropped");
  await wakesAndChangesNothing();
  expect(project.read("a.txt")).toBeUndefined();
});

test.for(["run", "drop"])("a loop that wakes in its checks after a %s elsewhere writes nothing", async (command) => {
  const checks = { test: `test ! -f a.txt || ${SUSPEND}` };
  const { give, tree, wakesAndChangesNothing } = await asleep({ checks });
  const { root } = await give("a", command);
  if (command === "run") tree("a").put({ "a.txt": "edited\n" });
  await wakesAndChangesNothing();
  expect(existsSync(root)).toBe(command === "run");
});

test("a lock's heartbeat goes on while the main thread is busy", () => {
  const path = join(world.root, "busy");
  const lock = tryLock(path);
  utimesSync(`${path}.lock`, 0, 0);
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (let turn = 0; turn < 1200 && !isHeld(path); turn++) Atomics.wait(never, 0, 0, 50);
  expect([isHeld(path), lock.isLost()]).toEqual([true, false]);
  lock.release();
});
