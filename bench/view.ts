// Times the page in Chromium, and weighs the server. Fails if it misses a target.
//   npm run build && npx bun bench/view.ts
import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { FILES, inStore } from "../src/base/files.ts";
import { writeText } from "../src/base/write.ts";
import { findRepository, type Repository } from "../src/git/repository.ts";
import { LoopContext } from "../src/loop/context.ts";
import { type Entry, journalPath } from "../src/loop/store/journal.ts";
import { stateText } from "../src/loop/store/state.ts";
import { TicketContext } from "../src/tickets/context.ts";
import { writeTicket } from "../src/tickets/store.ts";
import { makeProject, makeWorld } from "../tests/rig/world.ts";
import { launch, startView } from "../tests/view/browser.ts";

const EVENTS = 100_000;
const LOOPS = 200;
const LINES = 5000;
const world = makeWorld();
const project = makeProject(world, {});
const repository = (await findRepository(project.dir)) as Repository;

const finished = (id: string, steps: object[]): string => {
  const task = { goal: `Build ${id}`, title: `Build ${id}`, session: "", agentModel: { agent: "", model: "" } };
  const context = LoopContext.parse({ id, task, plan: { steps }, workspace: { owner: { is: "loop" } } });
  return stateText({ value: { ended: "done" }, context });
};
const step = (n: number): object => ({
  title: `Step ${n + 1}`,
  status: "done",
  attempts: 1,
  summary: "Done. ".repeat(30),
});
const stepsOf = (length: number): object[] => Array.from({ length }, (_, n) => step(n));

/** A background loop that waits to be landed, which the list must read each time that it is asked. */
async function addTicket(name: string, steps: object[]): Promise<void> {
  const dir = join(world.root, name);
  const places = { checkout: project.dir, root: dir, dir, base: "main", branch: `loopcraft/${name}` };
  writeText(join(dir, FILES.state), finished(name, steps));
  writeTicket(repository, {
    ...TicketContext.parse({ name, goal: name, createdAt: 0, ...places }),
    state: "idle",
  });
}

const code = (file: number): string =>
  Array.from({ length: LINES / 10 }, (_, n) => `export const value${file}_${n} = compute(${n}, "some words");\n`).join(
    "",
  );
project.put(Object.fromEntries(Array.from({ length: 10 }, (_, file) => [`src/${file}.ts`, code(file)])));
project.git("add", "src");
project.git("commit", "-qm", "Large");
await addTicket("large", [{ ...step(0), commit: project.git("rev-parse", "HEAD") }]);
for (let n = 2; n < LOOPS; n++) await addTicket(`loop-${n}`, stepsOf(10));
project.put({ [FILES.state]: finished("long", stepsOf(100)) });

/** Every fifth event is a transition, and the others are tool calls. */
function entry(n: number): Entry {
  const facts = { at: Date.now() + n * 500, step: 1 + Math.floor(n / 1000), attempt: 1, actions: n, costUsd: n / 1e4 };
  const working = { states: ["running", "executing", "working"], phase: "executing" };
  const judging = { states: ["running", "judging", "collecting"], phase: "inspecting" };
  return n % 5 === 0
    ? { ...facts, ...judging, event: "xstate.done.actor.working", moves: [["working", "judging"]] }
    : { ...facts, ...working, event: "action", moves: [], detail: "edit" };
}
const lines = Array.from({ length: EVENTS }, (_, n) => `\n${JSON.stringify(entry(n))}`).join("");
const grow = (): void => appendFileSync(inStore(project.dir, ...journalPath("long")), lines);

grow();
const [view, browser] = await Promise.all([startView(project), launch()]);
const megabytes = (): number => Number(execFileSync("ps", ["-o", "rss=", "-p", String(view.pid)])) / 1024;

/** From the address until that is painted, in a new browser profile. The median of five. */
async function time(what: string, place: string, last: (page: Page) => Locator): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < 5; run++) {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
    const start = performance.now();
    await page.goto(`${view.url}#/${place}`);
    await last(page).waitFor({ state: "attached" });
    await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
    times.push(Math.round(performance.now() - start));
    await page.close();
  }
  const median = times.toSorted((a, b) => a - b)[2] as number;
  console.log(`${what}: ${median} ms (median of ${times.join(", ")})`);
  return median;
}

const list = await time("200 loops", "", (page) => page.locator(".row").nth(LOOPS - 1));
const diff = await time("a diff of 5,000 lines", "loop/large", (page) => page.locator(".line").nth(LINES - 1));
const history = await time("100,000 events", "loop/long/history", (page) => page.getByText("event 100,000 of 100,000"));

/** The server's memory, once it has sent the whole journal. */
async function weigh(events: number): Promise<number> {
  await (await fetch(`${view.url}loops/long/journal/0`)).body?.pipeTo(new WritableStream());
  const weight = megabytes();
  console.log(`the server holds ${weight.toFixed(0)} MB at ${events.toLocaleString("en")} events`);
  return weight;
}

const short = await weigh(EVENTS);
for (let more = 1; more < 20; more++) grow();
const long = await weigh(20 * EVENTS);
await Promise.all([view.stop(), browser.close()]);
rmSync(world.root, { recursive: true, force: true });
process.exitCode = list < 1000 && diff < 1000 && history < 2000 && long < 1.25 * short ? 0 : 1;
