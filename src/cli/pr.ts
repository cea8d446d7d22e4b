import { send } from "../commands/send.ts";
import { findBackground } from "../commands/where.ts";
import { withOperator } from "../opencode/operator.ts";
import { settingsDir } from "../workspace/background.ts";
import { EXIT_CODES, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { interruptible, requireUser } from "./user.ts";

/** Prints the pull request's address alone on standard output, for scripts. Returns the exit code. */
export async function pr({ dir, loop, includeBase }: Options & { includeBase?: boolean }): Promise<number> {
  await requireUser(dir);
  return interruptible((signal) =>
    withOperator({ checkout: settingsDir(dir) }, async (driver) => {
      const reply = await send({ dir, loop }, { type: "pr", includeBase }, { driver, signal });
      const ticket =
        reply.outcome === "ok" && !signal.aborted ? (await findBackground({ dir, loop })).ticket : undefined;
      for (const remark of ticket?.remarks ?? []) console.error(forTerminal(remark));
      if (ticket) console.log(forTerminal(ticket.pullRequest?.url ?? ""));
      else if (!signal.aborted) console.error(`loopcraft: ${forTerminal(reply, loop)}`);
      return EXIT_CODES[reply.outcome];
    }),
  );
}
