import type { Context } from "./api.ts";
import type { Adapter } from "./events.ts";
import { type HistoryEntry, newMessages } from "./history.ts";
import { sourceOf } from "./origins.ts";

// OpenCode 2 begins turns by itself: after its service was killed, when a background shell ends, and for its /goal. In
// a loop's session, only the user and LoopCraft may begin a turn.

/** Whether the current turn has a message from the user, and OpenCode has not been killed since that message. */
async function userHasSpoken(context: Context, sessionID: string): Promise<boolean> {
  const stored = await context.session.context({ sessionID });
  const turn = stored.slice(stored.findLastIndex(({ type }) => type === "idle") + 1);
  const last = turn
    .map(({ type, metadata }) => sourceOf(type, metadata))
    .findLast(({ from, special }) => from === "user" || from === "joined" || special === "restart");
  return last !== undefined && last.special !== "restart";
}

/**
 * Returns the reason if a call to the model is refused. `entries` is the call's history. While a loop controls the
 * session, the messages of /goal have already been removed from it.
 */
export async function whyCallIsRefused(
  { context, host, instance }: Adapter,
  session: string,
  entries: HistoryEntry[],
): Promise<string | undefined> {
  const arrived = newMessages(entries).map(({ source }) => source);
  const isAnswered = entries.findLast(({ message }) => message.role !== "system")?.message.role === "assistant";
  if (isAnswered && instance.loop.controlsSession(session))
    return "A loop controls this session, so /goal may not prompt the agent.";
  const isRestart = arrived.at(-1)?.special === "restart";
  if (arrived.length === 0 || (!isRestart && arrived.some(({ from }) => from === "user" || from === "joined")))
    return undefined;
  if (instance.wiring.family.lineage(session).some((each) => host.isPrompting(each))) return undefined;
  const loop = await instance.loop.storedLoopOf(session);
  if (!loop) return undefined;
  // A loop that has ended refuses only a turn that the loop itself began.
  const opener = entries.findLast(({ source }) => source.from === "user" || source.from === "loopcraft");
  if (loop.hasEnded && opener?.source.from !== "loopcraft") return undefined;
  if (await userHasSpoken(context, session)) return undefined;
  return isRestart
    ? "LoopCraft has ended this turn. After a restart, a loop goes on only when you resume it."
    : "LoopCraft has ended this turn. In a loop's session, only you and the loop may begin a turn.";
}
