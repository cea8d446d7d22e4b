import { expect, test } from "vitest";
import { listedOf } from "../../src/commands/list.ts";
import { outcomeOfTicket } from "../../src/commands/send.ts";
import { asMarkdown } from "../../src/loop/report/markdown.ts";
import { reportOf } from "../../src/loop/report/report.ts";
import { statusOf } from "../../src/loop/report/status.ts";
import { createTicket } from "../../src/tickets/create.ts";
import { GREEN, source } from "../rig/calculator.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";
import { commit, ticketsIn } from "../tickets/rig.ts";
import { HALF_FILES, QUOTIENT, specWith, statusesIn, TICKET, WHOLE_FILES } from "./division.ts";

const world = useWorld();

async function queued(work, spec = {}, files = {}) {
  const project = makeProject(world, { ...GREEN, ".opencode/loopcraft.json": '{"experiments": false}', ...files });
  const tickets = await ticketsIn(project, work);
  tickets.specs.divide = specWith(spec);
  await createTicket(tickets.checkout, { name: "divide", goal: TICKET });
  return { ...tickets, project, status: () => statusOf(tickets.loop("divide")) };
}

test("a queue does not land a ticket with an unverified criterion, and `land` does", async () => {
  const rig = await queued(({ tree }) => tree.put(HALF_FILES), {
    requirements: [{ ...QUOTIENT, text: "<b>@you</b> #1" }],
  });
  const ticket = await rig.give("divide", "run", { land: true });
  expect([ticket.landed, outcomeOfTicket(rig.checkout, ticket)]).toEqual([undefined, "waiting"]);
  expect(ticket.obstacle.message).toContain("- Dividing by zero throws a RangeError");
  expect(asMarkdown(reportOf(rig.loop("divide")))).toMatch(
    /^## Requirements: 1 of 2 met\n\n- \*\*met:\*\* \\<b\\>@&#8203;you.*\n- \*\*unverified:\*\* Dividing by zero/,
  );
  expect(listedOf(rig.checkout, ticket).note).toContain("1 of 2 met");
  expect((await rig.land("divide")).landed).toBeDefined();
});

test("a merge that breaks a requirement under green checks is repaired before it lands", async () => {
  const guarded = `import { guard } from "./guard.js";\n${source("divide", "a / guard(b)")}`;
  const guard = 'export function guard(b) {\n  if (b === 0) throw new RangeError("zero");\n  return b;\n}\n';
  const work = ({ tree, step }) => tree.put(step === 1 ? { ...HALF_FILES, "src/divide.js": guarded } : WHOLE_FILES);
  const rig = await queued(work, {}, { "src/guard.js": guard });
  await rig.give("divide", "run");
  expect(listedOf(rig.checkout, await rig.give("divide", "run")).note).toBe("1 of 1 step, 2 of 2 met");
  commit(rig.project, { "src/guard.js": "export const guard = (b) => b;\n" });
  expect((await rig.land("divide")).landed).toBeDefined();
  expect(rig.prompts.at(-1)).toMatch(/Merge branch[\s\S]*requirement-unmet[\s\S]*Dividing by zero/);
  expect(rig.project.read("src/divide.js")).toBe(WHOLE_FILES["src/divide.js"]);
});

test("a commit after the end is tried against the requirements, whether it breaks one or mends it", async () => {
  const rig = await queued(({ tree }) => tree.put(WHOLE_FILES));
  await rig.give("divide", "run");
  commit(rig.tree("divide"), HALF_FILES);
  expect((await rig.land("divide")).landed).toBeUndefined();
  expect([statusesIn(rig.status()), rig.status().flags.map(({ rule }) => rule)]).toEqual([
    ["met", "unmet"],
    ["requirement-unmet"],
  ]);
  commit(rig.tree("divide"), WHOLE_FILES);
  expect((await rig.land("divide")).landed).toBeDefined();
  expect(statusesIn(rig.status())).toEqual(["met", "met"]);
});

test("a flag of the end goes when the user's own commit meets the requirement", async () => {
  const rig = await queued(({ tree }) => tree.put(HALF_FILES));
  await rig.give("divide", "run");
  expect(rig.status().flags).toHaveLength(1);
  commit(rig.tree("divide"), WHOLE_FILES);
  expect((await rig.land("divide")).landed).toBeDefined();
});

test("a waived requirement does not fail the merge", async () => {
  const rig = await queued(({ tree }) => tree.put(HALF_FILES));
  await rig.give("divide", "run");
  await rig.send("divide", "approve");
  commit(rig.project, { "notes.md": "Meanwhile\n" });
  const turns = rig.prompts.length;
  expect((await rig.land("divide")).landed).toBeDefined();
  expect([rig.prompts.length, statusesIn(rig.status())]).toEqual([turns, ["met", "waived"]]);
});
