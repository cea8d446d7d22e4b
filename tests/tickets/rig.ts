// Tickets, their loops and real git, in the test's own process. A scripted host stands in for OpenCode.
import { basename } from "node:path";
import { readConfig } from "../../src/config/config.ts";
import { describeRest } from "../../src/loop/report/messages.ts";
import { phaseOf } from "../../src/loop/report/status.ts";
import { createTicket, requireCheckout } from "../../src/tickets/create.ts";
import { loopOf, readTicket } from "../../src/tickets/store.ts";
import { runTicket } from "../../src/tickets/ticket.ts";
import { direct } from "../rig/direct.ts";
import { type Project, projectAt } from "../rig/world.ts";

export type Work = (turn: { name: string; step: number; tree: Project; loop: unknown }) => unknown;

export const ownFile: Work = ({ name, tree }) => tree.put({ [`${name}.txt`]: `${name}\n` });

/** Each ticket has a plan of one step, which is approved. `flags` go with every command. */
export async function ticketsIn(project: Project, work: Work = ownFile, flags = {}) {
  const checkout = await requireCheckout(project.dir);
  const [prompts, proposals]: string[][] = [[], []];
  const reviewer = { asked: 0, answer: "VERDICT: PASS" };
  const review = () => ({ text: reviewer.asked++ >= 0 && reviewer.answer });
  const driver = {
    readConfig: async () => readConfig(project.dir),
    release: async () => {},
    async ask({ dir }, command) {
      const tree = projectAt(dir, project.env);
      return direct(tree, [], () => review()).give(command);
    },
    async run({ dir }, command) {
      const tree = projectAt(dir, project.env);
      const name = basename(tree.git("rev-parse", "--show-toplevel"));
      const { give, type, rest, loops, seen } = direct(tree, [{ title: `Do ${name}` }], ({ role, step }) =>
        role === "work" ? work({ name, step, tree, loop: loops.loop }) : undefined,
      );
      if (command) await give({ ...command, ...flags });
      else await loops.current();
      const { value, context } = await rest();
      proposals.push(context.plan.proposal?.text);
      if (phaseOf(value) === "awaiting_approval") await type("approve", "", flags);
      const snapshot = await rest();
      prompts.push(...seen.prompts);
      return describeRest(snapshot);
    },
  };
  const give = (name: string, type: string, more = {}) =>
    runTicket(checkout, name, { type, ...more }, { driver, ...more });
  return {
    checkout,
    driver,
    prompts,
    proposals,
    give,
    land: (name: string, more = {}) => give(name, "land", more),
    loop: (name: string) => loopOf(checkout, readTicket(checkout, name)),
    tree: (name: string) => projectAt(readTicket(checkout, name).dir, project.env),
    async run(name: string, order = {}) {
      await createTicket(checkout, { name, goal: `Build ${name}`, ...order });
      return give(name, "run");
    },
  };
}

export function commit(project: Project, files: Record<string, string>, message = "Mine") {
  project.put(files);
  project.git("add", "--", ...Object.keys(files));
  project.git("commit", "-qm", message);
  return project.git("rev-parse", "HEAD");
}
