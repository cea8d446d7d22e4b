import { lines, oneLine } from "../base/text.ts";
import type { LandingMethod } from "../config/config.ts";
import { closingNothing } from "../forge/closing.ts";
import { gitOrNothing } from "../git/git.ts";
import { runMessageHooks } from "../git/hooks.ts";
import { commitLike, createCommit } from "../git/merge.ts";
import { treeOf } from "../git/snapshot.ts";
import { carry } from "../git/trees.ts";
import { mask } from "../verify/secrets.ts";
import { stored, type TicketContext, type TicketResult } from "./context.ts";
import { loopTrailer, type TicketGate } from "./gate.ts";
import { lineageOf } from "./lineage.ts";

// The commits that a landing adds to the base. The last of them always has the tree that was checked.

type Written = TicketResult<"written" | "held">;

async function methodOf({ checkout, ticket, context }: TicketGate): Promise<LandingMethod> {
  const isLinear = (await gitOrNothing(checkout.root, ["config", "merge.ff"])) === "only";
  return ticket.method ?? context.task.config.land ?? (isLinear ? "rebase" : "merge");
}

const written = (ticket: TicketContext, commit: string): Written => ({
  outcome: "written",
  patch: { merge: { ...stored(ticket, "merge"), commit } },
});

/** Where a step conflicts with the base, its own lines are taken. One last commit then has the repair. */
async function rebased(gate: TicketGate, tree: string): Promise<Written> {
  const { checkout, ticket } = gate;
  const { onto, tip } = stored(ticket, "merge");
  const { own } = await lineageOf(checkout, ticket, gate.context, tip);
  let last = onto;
  for (const { id, parents } of own.filter((each) => each.parents.length === 1)) {
    const [from = ""] = parents;
    if (from === last) last = id;
    else
      last = await commitLike(
        checkout,
        id,
        await carry(checkout, { from, to: id }, await treeOf(checkout, last), "change"),
        last,
      );
  }
  if ((await treeOf(checkout, last)) === tree) return written(ticket, last);
  const message = `chore(loopcraft): resolve the merge with ${ticket.base}\n\n${loopTrailer(gate)}`;
  return written(ticket, await createCommit(checkout, tree, [last], message));
}

async function squashed(gate: TicketGate, tree: string): Promise<Written> {
  const { checkout, ticket, signal } = gate;
  const { task, plan } = gate.context;
  const steps = plan.steps.filter(({ commit, merges }) => commit && !merges).map(({ title }) => `- ${oneLine(title)}`);
  const draft = [closingNothing(task.title), closingNothing(lines(steps)), loopTrailer(gate)]
    .filter(Boolean)
    .join("\n\n");
  const timeMs = task.config.checkTimeoutSeconds * 1000;
  const { outcome, message, said } = await runMessageHooks(gate.tools.workspace.repository, draft, timeMs, signal);
  if (outcome === "passed")
    return written(ticket, await createCommit(checkout, tree, [stored(ticket, "merge").onto], message));
  const text = lines(
    `Your commit-msg hook ${outcome === "timeout" ? "did not end in time" : `refuses the ticket's title, "${task.title}"`}, so nothing has landed.`,
    await mask(said, gate.tools.workspace),
  );
  const next = [
    { command: "land", args: "--rebase", loop: ticket.name, purpose: "land it with its steps' own messages" },
  ];
  return { outcome: "held", why: { text, next } };
}

export async function writeHistory(gate: TicketGate): Promise<Written> {
  const method = await methodOf(gate);
  if (method === "merge") return { outcome: "written" };
  const tree = await treeOf(gate.checkout, stored(gate.ticket, "merge").commit);
  return method === "rebase" ? rebased(gate, tree) : squashed(gate, tree);
}
