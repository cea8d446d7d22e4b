import type { Context } from "./api.ts";

const GOAL = {
  id: "opencode.goal",
  methods: { get: { input: { type: "object" }, output: {} } },
  events: {},
} as const;

export const GOAL_PAUSED = "LoopCraft has paused this session's /goal, so that the two do not both prompt the agent.";

/** Pauses the session's /goal, and returns whether a goal was active. The /goal plugin may be switched off. */
export async function pauseGoal(context: Context, sessionID: string): Promise<boolean> {
  const answer = context.rpc(GOAL).get({ sessionID }) as Promise<{ status?: string } | undefined>;
  if ((await answer.catch(() => undefined))?.status !== "active") return false;
  await context.session.command({ sessionID, name: "goal", text: "pause" });
  return true;
}
