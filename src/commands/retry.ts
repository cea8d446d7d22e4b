import type { Reply } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { phaseOf } from "../loop/report/status.ts";
import { REVISE } from "../loop/revision.ts";
import { createAgain } from "../tickets/create.ts";
import { loopOf, requireTicket } from "../tickets/store.ts";
import { send, type Via } from "./send.ts";
import { findBackground, type Where } from "./where.ts";

/** Starts a dropped or stopped ticket anew. A stopped one is dropped first, which keeps its work in a ref. */
export async function retry(where: Where, via: Via, onDropped: (reply: Reply) => void): Promise<Reply> {
  const { checkout, ticket } = await findBackground(where);
  const { name } = ticket;
  if (ticket.landed)
    throw new Problem(`${name} has landed.`, [
      { command: "start", args: "--worktree <goal>", purpose: "start a new loop" },
    ]);
  if (ticket.state !== "dropped") {
    const loop = loopOf(checkout, ticket);
    if (!loop || phaseOf(loop.value) !== "stopped")
      throw new Problem(`Only a dropped or stopped ticket can be tried again, and ${name} is neither.`, [
        { command: "drop", purpose: "give this try up first" },
        ...(loop && phaseOf(loop.value) === "done" ? [REVISE] : []),
      ]);
    const dropped = await send({ dir: checkout.dir, loop: name }, { type: "drop" }, via);
    if (dropped.outcome !== "ok") return dropped;
    onDropped(dropped);
  }
  const again = await createAgain(checkout, requireTicket(checkout, name));
  return send({ dir: checkout.dir, loop: again.name }, { type: "resume" }, via);
}
