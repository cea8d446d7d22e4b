import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OpenCodeEnded } from "../../src/loop/driver.ts";
import { asMarkdown } from "../../src/loop/report/markdown.ts";
import { reportOf } from "../../src/loop/report/report.ts";
import { readTicketFiles } from "../../src/tickets/files.ts";
import { enqueue, runQueue } from "../../src/tickets/queue.ts";
import { QueueBudget } from "../../src/tickets/queue-budget.ts";
import { readTicket, ticketNames } from "../../src/tickets/store.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, SIGNALS, until } from "../rig/world.ts";
import { ownFile, ticketsIn, type Work } from "./rig.ts";

const world = useWorld();
const CONFIG = { ".opencode/loopcraft.json": '{"checks": {"test": "true"}}' };
const after = (names: string) => `---\nafter: ${names}\n---\nBuild it\n`;

function filesOf(project, texts: Record<string, string>) {
  project.put(Object.fromEntries(Object.entries(texts).map(([name, text]) => [`../tickets/${name}`, text])));
  return Object.keys(texts).map((name) => join(project.dir, "../tickets", name));
}

async function queueIn(project, work?: Work, flags?: object) {
  const rig = await ticketsIn(project, work, flags);
  const { checkout, driver } = rig;
  async function queue(texts: Record<string, string>, options = {}) {
    const entries = await enqueue(checkout, readTicketFiles(filesOf(project, texts), ticketNames(checkout)), {});
    const ends = await runQueue(checkout, entries, { driver, jobs: 3, land: false, onEnd() {}, ...options });
    return Object.fromEntries(
      ends.map(({ name, problem, ticket }) => [name, problem ?? ticket.obstacle?.message ?? ticket.state]),
    );
  }
  return { ...rig, queue };
}

test("a ticket starts from the merged work of those before it, and one that waits holds up only those after it", async () => {
  const project = makeProject(world, CONFIG);
  const { queue, land, tree, prompts } = await queueIn(project, (turn) =>
    turn.name === "stuck"
      ? turn.loop.send({ type: "report", report: { status: "blocked", summary: "?" } })
      : ownFile(turn),
  );
  const texts = { "c.md": after("[a, b]"), "a.md": "A", "b.md": "B", "stuck.md": "S", "late.md": after("stuck") };
  const ends = { a: "idle", b: "idle", c: "idle", stuck: "idle", late: "It waits for stuck." };
  expect(await queue(texts)).toEqual(ends);
  expect(tree("c").git("ls-files", "*.txt")).toBe("a.txt\nb.txt\nc.txt");
  expect((await land("c")).obstacle.message).toBe("It lands only after a, b.");
  const asked = prompts.length;
  expect(await queue(texts, { land: true })).toEqual({ ...ends, a: "landed", b: "landed", c: "landed" });
  expect([project.git("ls-files", "*.txt"), prompts.length]).toEqual(["a.txt\nb.txt\nc.txt", asked]);
});

test("a ticket that is wrong gets one message, and the others go on", async () => {
  const project = makeProject(world, CONFIG);
  project.git("branch", "loopcraft/taken");
  const { queue } = await queueIn(project);
  expect(
    await queue({
      "x.md": after("y"),
      "y.md": after("x"),
      "typo.md": after("[god]"),
      "behind.md": after("typo"),
      "taken.md": "T",
      "empty.md": "---\nafter: good\n---\n\n",
      "key.md": "---\ntitle: Fine\ndepends_on: good\n---\nK",
      "lost.md": "---\nplan: none.md\n---\nL",
      "good.md": "G",
    }),
  ).toEqual({
    x: expect.stringMatching(/x\.md: "after" goes in a circle: \w → \w → \w\./),
    y: expect.stringContaining("circle"),
    typo: expect.stringContaining('unknown ticket "god". Did you mean "good"?'),
    behind: "It waits for typo.",
    taken: expect.stringContaining("The branch loopcraft/taken exists"),
    empty: expect.stringContaining("has no text"),
    key: expect.stringMatching(/key\.md:3: unknown key "depends_on"/),
    lost: expect.stringContaining("no plan file at none.md"),
    good: "idle",
  });
});

test("a ticket whose text has changed is revised once, and then lands", async () => {
  const project = makeProject(world, CONFIG);
  const { queue, loop, prompts } = await queueIn(project, ({ step, tree }) => tree.put({ [`${step}.txt`]: "" }));
  await queue({ "a.md": "# Export\n\n- As CSV\n- With a header" });
  const changed = { "a.md": "# Export\n\n- As TSV\n- With a header" };
  await queue(changed);
  expect(prompts.at(-1)).toMatch(/taken out:\n- - As CSV\n\nThese lines are new:\n\+ - As TSV\n/);
  expect([loop("a").context.task.goal, loop("a").context.plan.steps.length]).toEqual([changed["a.md"], 2]);
  const turns = prompts.length;
  expect([await queue(changed), prompts.length]).toEqual([{ a: "idle" }, turns]);
  expect(await queue({ "a.md": "# Export\n\n- As JSON" }, { land: true })).toEqual({ a: "landed" });
  expect(project.git("log", "--format=%s")).toBe(
    "Follow the ticket's new text\nFollow the ticket's new text\nDo a\nstart",
  );
});

test("a ticket's file reads the same however it was typed", () => {
  const project = makeProject(world, {});
  const read = (name: string, text: string) =>
    readTicketFiles(filesOf(project, { [name]: text }), ["01", "b-c"]).map(({ order, problem }) => problem ?? order);
  project.put({ "../tickets/steps.txt": "- One\n" });
  const clean = read("my-fix.md", '---\nafter: ["01", b-c]\nplan: steps.txt\n---\n# Fix\n');
  expect(clean).toMatchObject([
    { name: "my-fix", goal: "# Fix", after: ["01", "b-c"], plan: { steps: [{ title: "One" }] } },
  ]);
  for (const text of [
    "\uFEFF\r\n---\r\nAfter:\r\n  - 01 # first\r\n  - B C.md\r\nPLAN: steps.txt\r\n---\r\n\r\n# Fix\r\n",
    "---\nafter: 01, tickets/b-c.md\nlabels: [bug]\nplan: ./steps.txt\n---\n# Fix",
  ])
    expect(read("--My fix.MD", text)).toEqual(clean);
  expect(
    readTicketFiles(filesOf(project, { "a.md": "A", "more/A.md": "B" }), []).map(({ problem }) => problem),
  ).toEqual([undefined, expect.stringContaining("gives the name a too")]);
  expect(() => readTicketFiles(Array(2001).fill("a.md"), [])).toThrow(/a queue takes 2000/);
});

test("a tracker's file keeps its title, and comes after the tasks that it depends on", () => {
  const task = (title, status, ids) =>
    `---\ntitle: ${title}\nstatus: ${status}\ndependencies: [${ids}]\n---\n\nDo it\n`;
  const [, , move, drop] = filesOf(makeProject(world, {}), {
    "task-1 - Add.md": task("Add", "Done", ""),
    "task-2.1 - Part.md": task("Part", "To Do", ""),
    "task-2 - Move.md": task("Move the data", "To Do", "TASK-1, task-9"),
    "task-3 - Drop.md": task("Drop the table", "To Do", "TASK-2"),
  });
  expect(readTicketFiles([drop, move], []).map(({ order }) => order)).toMatchObject([
    { goal: "# Drop the table\n\nDo it", after: ["task-2-move"] },
    { goal: "# Move the data\n\nDo it", after: [] },
  ]);
  expect(readTicketFiles([drop], [])[0].problem).toContain("it depends on TASK-2, which is not done");
});

test("one budget holds for loops that run side by side", async () => {
  const project = makeProject(world, CONFIG);
  const flags = {
    limits: { enabled: true, maxActions: 10 },
    queue: { id: "night", spent: { earlier: { actions: 3, tokens: 0, costUsd: 0, unpriced: false } } },
  };
  const working = new Set();
  const { queue, loop } = await queueIn(
    project,
    async ({ name, loop }) => {
      await until("both work", () => working.add(name).size === 2);
      await until(
        "it has paused",
        () => [loop.send({ type: "action", tool: "bash" })] && !loop.snapshot.hasTag("running"),
      );
    },
    flags,
  );
  await queue({ "a.md": "A", "b.md": "B" });
  const [a, b] = ["a", "b"].map((name) => loop(name).context);
  expect([a.pause.reason.code, b.pause.reason.code, a.spending.spent.actions + b.spending.spent.actions]).toEqual([
    "budget",
    "budget",
    7,
  ]);
});

test("with its budget spent, a queue sets up no more worktrees", async () => {
  const project = makeProject(world, CONFIG);
  const { queue, checkout, loop } = await queueIn(project, (turn) => {
    turn.loop.send({ type: "usage", ours: true, tokens: 1, costUsd: 6 });
    ownFile(turn);
  });
  const budget = new QueueBudget(checkout, [], { enabled: true, maxActions: 100, maxCostUsd: 5 });
  const ends = await queue({ "a.md": "A", "b.md": "B" }, { jobs: 1, budget });
  expect([ends.b, existsSync(readTicket(checkout, "b").dir)]).toEqual([
    expect.stringContaining("budget is spent"),
    false,
  ]);
  expect(loop("a").context.spending.defaults).toEqual({ enabled: true, maxActions: 2000, maxCostUsd: 20 });
});

test("the same queue resumes what a provider's fault has paused", async () => {
  let isRefused = true;
  const project = makeProject(world, CONFIG);
  const { queue, loop } = await queueIn(project, (turn) =>
    isRefused ? { kind: "failed", text: "401" } : ownFile(turn),
  );
  await queue({ "a.md": "A" });
  expect(loop("a").context.pause.reason.code).toBe("provider");
  isRefused = false;
  await queue({ "a.md": "A" });
  expect(loop("a").context.plan.steps[0].status).toBe("done");
});

test("a ticket gives up on an OpenCode that keeps ending", async () => {
  const { queue, driver } = await queueIn(makeProject(world, CONFIG));
  let runs = 0;
  const run = () => Promise.reject(new OpenCodeEnded(`It has ended, at run ${++runs}.`));
  expect(await queue({ "a.md": "A" }, { driver: { ...driver, run } })).toEqual({ a: "It has ended, at run 4." });
});

test("a landing goes on when OpenCode ends at its repair", async () => {
  const project = makeProject(world, CONFIG);
  const { queue, driver } = await queueIn(project, ({ name, tree }) => tree.put({ "same.txt": `${name}\n` }));
  let repairs = 0;
  const run = (place, command, signal) =>
    command?.type === "extend" && ++repairs === 1
      ? Promise.reject(new OpenCodeEnded("It has ended."))
      : driver.run(place, command, signal);
  const texts = { "a.md": "A", "b.md": "B" };
  await queue(texts);
  const ends = await queue(texts, { jobs: 1, land: true, driver: { ...driver, run } });
  expect([ends, repairs]).toEqual([{ a: "landed", b: "landed" }, 2]);
});

test("loops take turns at their checks", async () => {
  const busy = join(world.home, "busy");
  const check = `mkdir ${busy} || echo >> ${busy}.clash; sleep 0.2; rmdir ${busy}; true`;
  const project = makeProject(world, {
    ".opencode/loopcraft.json": JSON.stringify({ ...SIGNALS, checks: { test: check } }),
  });
  const { queue } = await queueIn(project);
  expect(await queue({ "a.md": "A", "b.md": "B", "c.md": "C" }, { land: true })).toEqual({
    a: "landed",
    b: "landed",
    c: "landed",
  });
  expect(project.read("../../home/busy.clash")).toBeUndefined();
});

test("a title stays text in the report", async () => {
  const project = makeProject(world, CONFIG);
  const { run, loop } = await ticketsIn(project);
  const title = "<img src=x> [a](b) **c** `d` @all fixes #1 |";
  await run("a", { goal: `- ${title}`, plan: { steps: [{ title }], baseline: "fix" } });
  const plain = String.raw`\<img src=x\> \[a\](b) \*\*c\*\* \`d\` @&#8203;all fixes #&#8203;1 \|`;
  const report = asMarkdown(reportOf(loop("a")));
  expect(report).toContain(`## Goal\n\n\\- ${plain}\n\n## Steps\n\n1. [x] **${plain}**`);
  expect(report).toMatch(/- 1 file, \+1 −0\n[\s\S]*Began at \w{7}, on loopcraft\/a/);
});
