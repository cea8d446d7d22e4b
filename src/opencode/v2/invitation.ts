import type { Instance } from "../instance.ts";
import type { Context } from "./api.ts";
import { arrivals, type Entry } from "./history.ts";
import type { HostV2 } from "./host.ts";
import { sourceOf } from "./origins.ts";

// OpenCode 2 begins turns by itself: after its service was killed, when a background shell ends, and for its /goal.
// In a loop's session only the user and LoopCraft may begin one.

/** Whether the turn that is under way has a message of the user's, and has not been killed since. */
async function userHasSpoken(context: Context, sessionID: string): Promise<boolean> {
  const stored = await context.session.context({ sessionID });
  const turn = stored.slice(stored.findLastIndex(({ type }) => type === "idle") + 1);
  const last = turn
    .map(({ type, metadata }) => sourceOf(type, metadata))
    .findLast(({ from, special }) => from === "user" || from === "joined" || special === "restart");
  return last !== undefined && last.special !== "restart";
}

/**
 * Why a call to the model may not be made, if it may not. `entries` is its history, which has no /goal's messages
 * where a loop has the word.
 */
export async function whyUninvited(
  { context, host, instance }: { context: Context; host: HostV2; instance: Instance },
  session: string,
  entries: Entry[],
): Promise<string | undefined> {
  const news = arrivals(entries).map(({ source }) => source);
  const isAnswered = entries.findLast(({ message }) => message.role !== "system")?.message.role === "assistant";
  if (isAnswered && instance.loop.hasTheWord(session)) return "LoopCraft has the word in this session, and not /goal.";
  const isRestart = news.at(-1)?.special === "restart";
  if (news.length === 0 || (!isRestart && news.some(({ from }) => from === "user" || from === "joined")))
    return undefined;
  if (instance.wiring.family.lineage(session).some((each) => host.isPrompting(each))) return undefined;
  const loop = await instance.loop.storedLoopOf(session);
  if (!loop) return undefined;
  // After its end, a loop answers only for a turn that it began.
  const opener = entries.findLast(({ source }) => source.from === "user" || source.from === "loopcraft");
  if (loop.hasEnded && opener?.source.from !== "loopcraft") return undefined;
  if (await userHasSpoken(context, session)) return undefined;
  return isRestart
    ? "LoopCraft has ended this turn. After a restart, a loop goes on only when you resume it."
    : "LoopCraft has ended this turn. In a loop's session, only you and the loop begin one.";
}
