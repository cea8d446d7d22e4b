// What LoopCraft costs inside the real OpenCode, beside no plugin, the floor, and any plugins given as arguments.
//   npm run bench -- [folder of another plugin]…      ROUNDS=7 sets the number of interleaved rounds.
// OPENCODE_VERSION=1 measures OpenCode 1 in place of 2.

import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { call, done, GREEN, source, testOf, write } from "../tests/rig/calculator.ts";
import { type Reply, type Request, startModel } from "../tests/rig/model.ts";
import { hostConfig, type OpenCode, openSession, startOpenCode } from "../tests/rig/opencode.ts";
import { VERSION } from "../tests/rig/version.ts";
import { type Files, makeProject, makeWorld, type Project, until, type World, writeAll } from "../tests/rig/world.ts";
import { type Contender, contenders, GOAL } from "./contenders.ts";

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const GAPS = 12;
const ARCHITECTURE = "Every function takes two numbers.";

const median = (values: number[] = []): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
const bytes = ({ body }: Request): number => Buffer.byteLength(JSON.stringify(body));
const samples: Record<string, number[]> = {};
const note = (who: string, what: string, ...values: number[]): void => {
  if (values.length > 0) samples[`${who}/${what}`] = [...(samples[`${who}/${what}`] ?? []), ...values];
};

let script: (request: Request) => Reply | string = () => "Done.";
const model = await startModel((request) => script(request));

/** From the end of one turn's last answer to the first request of the next. */
const gapsIn = (requests: Request[]): number[] =>
  requests.flatMap((request, index) =>
    index > 0 && request.round === 0 ? request.at - requests[index - 1].answeredAt : [],
  );

async function unused({ name, plugin }: Contender, world: World): Promise<OpenCode> {
  const project = makeProject(world, GREEN);
  script = () => "Done.";
  model.requests.length = 0;
  const began = performance.now();
  const host = await startOpenCode(world, hostConfig(model.url, { plugin: plugin ? [plugin] : [] }));
  await (await openSession(host, project.dir)).say("hello");
  note(name, "start", model.requests[0].at - began);
  note(name, "bytes", bytes(model.requests[0]));
  // Memory swings with garbage collection, so the lowest of a few seconds is taken.
  const sizes: number[] = [];
  for (; sizes.length < 8; await sleep(500))
    sizes.push(Number(execFileSync("ps", ["-o", "rss=", "-p", `${host.pid}`])) / 1024);
  note(name, "memory", Math.min(...sizes));
  return host;
}

async function continuation(
  { name, again }: Contender,
  world: World,
  host: OpenCode,
  project?: Project,
): Promise<void> {
  if (!again) return;
  const user = await openSession(host, (project ?? makeProject(world, { ...GREEN, ...again.files })).dir);
  model.requests.length = 0;
  script = () => (model.requests.length > GAPS ? { hang: true } : `Still digging, ${model.requests.length}.`);
  user.say(again.text, { agent: again.agent }).catch(() => {});
  // A plugin that stops early is measured on the prompts that it made.
  await until("the prompts", () => model.requests.length > GAPS, 20_000).catch(() => {});
  note(name, "gap", ...gapsIn(model.requests).slice(1));
  await user.abort();
  await user.close();
}

const together = (...calls: Reply[]): Reply => ({ tools: calls.flatMap(({ tools = [] }) => tools) });

const addFunction = (name: string): Reply[] => [
  write(`src/${name}.js`, source(name, "a + b")),
  write(`test/${name}.test.js`, testOf(name, 10)),
];

/** Runs a /goal whose every round does the work of a step. Its judge is a call to the model, which answers at once. */
async function goal(host: OpenCode, project: Project): Promise<Request[]> {
  const isJudge = ({ user }: Request): boolean => user.includes('"verdict"');
  let rounds = 0;
  script = (request) => {
    if (isJudge(request))
      return JSON.stringify({ verdict: rounds < GAPS ? "continue" : "done", reason: `${rounds} done` });
    return request.round > 0 ? "Done." : together(...addFunction(`f${++rounds}`));
  };
  model.requests.length = 0;
  const user = await openSession(host, project.dir);
  await user.api("POST", `/api/session/${user.id}/command`, { name: "goal", text: "Add many functions" });
  await until("the last verdict", () => model.requests.filter(isJudge).length === GAPS);
  await user.close();
  note(GOAL.name, "calls", model.requests.length / GAPS);
  return model.requests.filter((request) => !isJudge(request));
}

/** Runs a loop whose every step adds a function and its test. Its check is `true`, whose time is left in, and it makes no experiment. */
async function loop(host: OpenCode, project: Project, count: number): Promise<Request[]> {
  project.put({
    ".opencode/loopcraft.json": '{"autoApprove": true, "experiments": false, "checks": {"test": "true"}}',
  });
  const steps = Array.from({ length: count }, (_, n) => ({ title: `Add the function f${n + 1}, with its test` }));
  const requirements = steps.map(({ title }) => ({ text: title, quote: "Add many functions", tests: [] }));
  script = ({ round, user, tools }) => {
    const name = `f${/Step (\d+) of/.exec(user)?.[1]}`;
    if (round > 0) return "Done.";
    if (tools.includes("loop_spec")) return call("loop_spec", { requirements, files: [], command: "" });
    if (user.startsWith("Plan")) return together(write("ARCHITECTURE.md", ARCHITECTURE), call("loop_plan", { steps }));
    const summary = `Added ${name} in src/${name}.js, with a test beside the others. It takes two numbers and gives their sum.`;
    return together(...addFunction(name), done(summary));
  };
  model.requests.length = 0;
  const user = await openSession(host, project.dir);
  await user.command("loop_start", "Add many functions");
  await until("the last step", () => model.requests.length === 2 * (count + 1), 600_000);
  await until("the end", () => project.read(".opencode/loop-state.json")?.includes('"phase": "done"'));
  await user.close();
  note("LoopCraft", "calls", (model.requests.length - 2) / count);
  return model.requests.slice(2);
}

const crowd = (): Files =>
  Object.fromEntries(Array.from({ length: 50_000 }, (_, n) => [`lib/${n % 500}/${n}.txt`, `${n}\n`]));

/** The long runs are made once. In the large repository the floor is measured again, since OpenCode slows there too. */
async function longRuns(all: Contender[]): Promise<void> {
  const world = makeWorld();
  const large = makeProject(world, { ...GREEN, ...crowd() });
  for (let n = 0; n < 9; n++) {
    const began = performance.now();
    large.git("status", "--porcelain");
    note("git", "status", performance.now() - began);
  }
  const [, floor, ours] = all;
  const floorHost = await startOpenCode(world, hostConfig(model.url, { plugin: [floor.plugin] }));
  await continuation({ ...floor, name: "large floor" }, world, floorHost, large);
  await floorHost.kill();
  const host = await startOpenCode(world, hostConfig(model.url, { plugin: [ours.plugin] }));
  note("LoopCraft", "large step", ...gapsIn(await loop(host, large, GAPS)).slice(1));
  const firsts = (await loop(host, makeProject(world, GREEN), 50)).filter(({ round }) => round === 0);
  note("LoopCraft", "growth", bytes(firsts[49]) / bytes(firsts[1]));
  note("LoopCraft", "late bytes", bytes(firsts[49]) - ARCHITECTURE.length);
  await host.kill();
  rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
}

async function round(contender: Contender): Promise<void> {
  const world = makeWorld();
  writeAll(world.home, contender.again?.home ?? {});
  const host = await unused(contender, world);
  await continuation(contender, world, host);
  if (contender.name === "LoopCraft") {
    const requests = await loop(host, makeProject(world, GREEN), GAPS);
    note("LoopCraft", "step", ...gapsIn(requests).slice(1));
    note("LoopCraft", "step bytes", bytes(requests[2]) - ARCHITECTURE.length);
  }
  if (contender === GOAL) {
    const requests = await goal(host, makeProject(world, GREEN));
    note(GOAL.name, "step", ...gapsIn(requests).slice(1));
    note(GOAL.name, "step bytes", bytes(requests[2]));
  }
  await host.kill();
  rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
}

function report(names: string[]): void {
  const of = (who: string, what: string): number => median(samples[`${who}/${what}`]);
  const spread = (key: string): string =>
    `${Math.min(...samples[key]).toFixed(0)}–${Math.max(...samples[key]).toFixed(0)}`;
  const bare = (what: string): number => of("bare", what);
  const floor = of("floor", "gap");
  const allowed = 2 * of("large floor", "gap") + 3 * of("git", "status");
  const rows: [string, number, number, (who: string) => number][] = [
    ["Bytes added to a request, unused", 500, 0, (who) => of(who, "bytes") - bare("bytes")],
    ["Bytes added at step 2, less ARCHITECTURE.md", 6000, 0, (who) => of(who, "step bytes") - bare("bytes")],
    ["The same at step 50", 6000, 0, (who) => of(who, "late bytes") - bare("bytes")],
    ["Start to first request, × bare", 1.05, 2, (who) => of(who, "start") / bare("start")],
    ["Memory added, unused, MB", 25, 0, (who) => of(who, "memory") - bare("memory")],
    ["Gap before a continuation, × floor", 1.15, 2, (who) => of(who, "gap") / floor],
    ["Gap between steps, × floor", 2, 2, (who) => of(who, "step") / floor],
    ["The same with 50,000 files, ms", Math.round(allowed), 0, (who) => of(who, "large step")],
    ["Calls to the model for a step of two", 2, 0, (who) => of(who, "calls")],
    ["Request at step 50 ÷ step 2", 1.25, 2, (who) => of(who, "growth")],
  ];
  console.log(`| | Target | ${names.join(" | ")} |\n|---|---|${"---|".repeat(names.length)}`);
  for (const [title, target, digits, figure] of rows) {
    const cells = names.map(figure).map((value) => (Number.isNaN(value) ? "" : value.toFixed(digits)));
    console.log(`| ${title} | ${target} | ${cells.join(" | ")} |`);
  }
  console.log(
    `\nMedians of ${ROUNDS} rounds with OpenCode ${VERSION}, on ${availableParallelism()} cores of ${cpus()[0].model}. Median, range and count of each:`,
  );
  for (const [key, values] of Object.entries(samples))
    console.log(`  ${key}: ${median(values).toFixed(1)} (${spread(key)}, ${values.length})`);
}

const all = contenders(process.argv.slice(2));
for (let n = 0; n < ROUNDS; n++) for (const index of all.keys()) await round(all[(index + n) % all.length]);
await longRuns(all);
report(all.slice(1).map(({ name }) => name));
model.close();
