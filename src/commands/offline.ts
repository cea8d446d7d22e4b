import { setTimeout as sleep } from "node:timers/promises";
import type { Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import type { LoopCommand } from "../loop/command.ts";
import type { Place } from "../loop/driver.ts";
import { describeRest } from "../loop/report/messages.ts";
import { hasEnded, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { isResting } from "../loop/store/store.ts";
import { NO_HOST } from "../session/no-host.ts";
import { Sessions } from "../session/sessions.ts";
import { execute } from "./execute.ts";
import { Loops } from "./loops.ts";

const HALT_MS = 30_000;
const NOBODY = { session: "", agentModel: { agent: "", model: "" } };

async function waitUntilHalted(loops: Loops, { type }: LoopCommand): Promise<Snapshot> {
  for (const end = Date.now() + HALT_MS; Date.now() < end; await sleep(100)) {
    const snapshot = await loops.read();
    if (snapshot && (type === "stop" ? hasEnded(phaseOf(snapshot.value)) : isResting(snapshot))) return snapshot;
  }
  throw new Problem(`The process that runs the loop has not obeyed within ${HALT_MS / 1000} s. End that process.`);
}

/** Runs a command that needs no agent, without OpenCode. If the loop's process has died, the loop is paused first. */
export async function executeOffline({ dir, snapshot }: Place, command: LoopCommand): Promise<Message> {
  const { session, agentModel } = snapshot?.context.task ?? NOBODY;
  const loops = new Loops(dir, {}, new Sessions(NO_HOST));
  try {
    const said = await execute(loops, { session, agentModel }, command);
    const runsElsewhere = !loops.loop;
    const waits = command.type === "stop" || (runsElsewhere && ["pause", "rollback"].includes(command.type));
    return waits ? describeRest(await waitUntilHalted(loops, command)) : said;
  } finally {
    await loops.loop?.close();
  }
}
