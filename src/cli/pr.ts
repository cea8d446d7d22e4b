import { findBackground, type Where } from "../commands/where.ts";
import { openPullRequest } from "../tickets/pull-request.ts";
import { forTerminal } from "./output.ts";
import { requireUser } from "./user.ts";

export async function pr(where: Where): Promise<void> {
  await requireUser(where.dir);
  const { checkout, ticket } = await findBackground(where);
  console.log(forTerminal(await openPullRequest(checkout, ticket), ticket.name));
}
