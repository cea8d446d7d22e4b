// Takes one step with a 20 MB diff from its turn to its commit, and reports the time, the memory and the lock's silence.
//   npx bun bench/large-step.ts source|data
import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { direct } from "../tests/rig/direct.ts";
import { type Files, makeProject, makeWorld, until } from "../tests/rig/world.ts";

const times = (count: number, make: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => make(n)).join("");

const filesOf = (count: number, name: (n: number) => string, content: (n: number) => string): Files =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [name(n), content(n)]));

const DIFFS: Record<string, () => Files> = {
  source: () =>
    filesOf(
      100,
      (file) => `src/m${file}.js`,
      (file) =>
        times(2700, (n) => `export function f${file}_${n}(a, b) {\n  return a * ${n} + Math.max(b, ${file});\n}\n`),
    ),
  data: () =>
    filesOf(
      4,
      (file) => `data/rows${file}.csv`,
      (file) => times(200_000, (n) => `${n},user${n},${file},${(n * 7919) % 99991}\n`),
    ),
};

/** Another process watches the lock, since this one is busy. It prints the longest silence when its input ends. */
const WATCH = `let longest = 0;
setInterval(() => {
  const beat = require("node:fs").statSync(process.env.LOCK, { throwIfNoEntry: false })?.mtimeMs;
  if (beat) longest = Math.max(longest, Date.now() - beat);
}, 100);
process.stdin.on("end", () => { console.log(longest); process.exit(); }).resume();`;

const world = makeWorld();
process.env.HOME = world.home;
const project = makeProject(world, { ".opencode/loopcraft.json": '{"checks": {"test": "true"}}' });
const diff = DIFFS[process.argv[2] ?? "source"];
const rig = direct(project, [{ title: "Add a lot" }], ({ role }) => role === "work" && project.put(diff?.() ?? {}));
await rig.type("start", "Add a lot");
await rig.rest();
const env = { ...world.env, LOCK: join(project.dir, ".git/loopcraft.lock") };
const watcher = spawn("node", ["-e", WATCH], { env });
const began = Date.now();
await rig.type("approve");
await until("the loop rests", () => !rig.loops.loop?.store.isHeld, 600_000);
const seconds = (Date.now() - began) / 1000;
watcher.stdin.end();
const silence = Number(await text(watcher.stdout)) / 1000;
const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
const cpu = (userCPUTime + systemCPUTime) / 1e6;
console.log(
  `${JSON.stringify(rig.loops.loop?.snapshot.value)} in ${seconds.toFixed(1)} s (${cpu.toFixed(1)} s of CPU), ${maxRSS >> 10} MB, lock silent for ${silence.toFixed(1)} s`,
);
rmSync(world.root, { recursive: true, force: true });
process.exit();
