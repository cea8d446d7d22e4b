// Tickets, their loops and real git, in the test's own process. A scripted host stands in for OpenCode.
import { basename, join } from "node:path";
import { send } from "../../src/commands/send.ts";
import { readConfig } from "../../src/config/config.ts";
import { describeRest } from "../../src/loop/report/messages.ts";
import { phaseOf } from "../../src/loop/report/status.ts";
import { createTicket, requireCheckout } from "../../src/tickets/create.ts";
import { loopOf, readTicket } from "../../src/tickets/store.ts";
import { finishedTickets, syncTickets } from "../../src/tickets/sync.ts";
import { runTicket } from "../../src/tickets/ticket.ts";
import { direct } from "../rig/direct.ts";
import { type Project, projectAt } from "../rig/world.ts";

export type Work = (turn: { name: string; step: number; tree: Project; loop: unknown }) => unknown;

/** A config for tests of what happens after a loop's end. Its check fails on a file that says BROKEN. */
export const QUICK = {
  ".opencode/loopcraft.json": JSON.stringify({
    checks: { test: "! grep -qs -e BROKEN -e '<<<' *.txt" },
    experiments: false,
  }),
};

export const ownFile: Work = ({ name, tree }) => tree.put({ [`${name}.txt`]: `${name}\n` });

/** Each ticket has a plan of `steps` steps, which is approved. `flags` go with every command. */
export async function ticketsIn(project: Project, work: Work = ownFile, flags = {}, steps = 1) {
  const checkout = await requireCheckout(project.dir);
  const prompts: string[] = [];
  const proposals: string[] = [];
  /** A reviewer takes its answers from here, and passes once none is left. */
  const reviews: string[] = [];
  /** A ticket's tester submits what is here under the ticket's name. */
  const specs: Record<string, object> = {};
  function open(dir: string) {
    const tree = projectAt(dir, project.env);
    const name = basename(tree.git("rev-parse", "--show-toplevel"));
    const plan = Array.from({ length: steps }, (_, index) => ({
      title: `Do ${name}${index > 0 ? ` ${index + 1}` : ""}`,
    }));
    const rig = direct(
      tree,
      plan,
      ({ role, step }) => {
        if (role === "review") return { text: reviews.shift() ?? "VERDICT: PASS" };
        return role === "work" ? work({ name, step, tree, loop: rig.loops.loop }) : undefined;
      },
      async (submit) => void (specs[name] && (await submit(specs[name]))),
    );
    return rig;
  }
  const driver = {
    readConfig: async () => readConfig(project.dir),
    release: async () => {},
    async ask({ dir }, command) {
      const { give, seen } = open(dir);
      return give(command).finally(() => prompts.push(...seen.prompts));
    },
    async run({ dir }, command, signal) {
      const { give, type, rest, loops, seen } = open(dir);
      if (command) await give({ ...command, ...flags });
      else await loops.current();
      // The driver does the same.
      const pause = () => type("pause");
      signal.addEventListener("abort", pause);
      if (signal.aborted) await pause();
      const { value, context } = await rest();
      proposals.push(context.plan.proposal?.text);
      if (phaseOf(value) === "awaiting_approval" && !signal.aborted)
        await type("approve", "", { ...flags, planOnly: true });
      const snapshot = await rest();
      signal.removeEventListener("abort", pause);
      prompts.push(...seen.prompts);
      signal.throwIfAborted();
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
    reviews,
    specs,
    give,
    /** A command as the terminal sends it. */
    send: (loop: string, type: string, more = {}) =>
      send({ dir: project.dir, loop }, { type, ...more }, { driver, signal: new AbortController().signal, ...more }),
    async sync() {
      const ends = await syncTickets(checkout, finishedTickets(checkout), { driver, jobs: 3, onEnd() {} });
      return Object.fromEntries(
        ends.map(({ name, problem, ticket }) => [name, problem ?? ticket.obstacle?.message ?? ticket.state]),
      );
    },
    land: (name: string, more = {}) => give(name, "land", more),
    loop: (name: string) => loopOf(checkout, readTicket(checkout, name)),
    tree: (name: string) => projectAt(readTicket(checkout, name).dir, project.env),
    async run(name: string, order = {}) {
      await createTicket(checkout, { name, goal: `Build ${name}`, ...order });
      return give(name, "run");
    },
  };
}

/** Gives the project a bare remote that has main. */
export function withForge(project: Project) {
  project.git("init", "-q", "--bare", "../origin.git");
  project.git("remote", "add", "origin", join(project.dir, "../origin.git"));
  project.git("push", "-qu", "origin", "main");
  return projectAt(join(project.dir, "../origin.git"), project.env);
}

/** A `gh` that notes its calls in ../asked, opens one pull request for each branch, and answers no query. */
export const GH = `#!/bin/sh
[ "$1" = auth ] && exit 0
[ "$1" = pr ] || exit 1
{ echo "$@"; cat; echo; } >> ../asked
[ "$2" = create ] || exit 0
if grep -qsxF -e "$3" ../opened; then echo "a pull request already exists: https://forge.example/pull/1" >&2; exit 1; fi
echo "$3" >> ../opened
echo https://forge.example/pull/1
`;

export function commit(project: Project, files: Record<string, string>, message = "Mine") {
  project.put(files);
  project.git("add", "--", ...Object.keys(files));
  project.git("commit", "-qm", message);
  return project.git("rev-parse", "HEAD");
}
