import type { Message } from "../base/message.ts";
import type { CommandName } from "../loop/command.ts";
import type { Instance } from "./instance.ts";
import type { Call } from "./wiring.ts";

/** Returns the reply, or throws a Problem. */
type Run = (instance: Instance, call: Call) => Promise<Message | string>;

function forLoop(name: CommandName): Run {
  return async ({ loop }, { args, ...caller }) => loop.execute((await loop.load()).parseCommand(name, args), caller);
}

function forBackground(name: "start" | "list" | "open" | "land"): Run {
  return async (instance, call) => {
    const loops = await instance.backgroundLoops();
    if (!instance.checkout) loops.sessions.add(instance.wiring.family.rootOf(call.session));
    return loops[name](call);
  };
}

/** A function's approval gets no reply: the next prompt shows the approval, and a note would only delay that prompt. */
const approve: Run = async (instance, call) =>
  (await instance.functions.approve(call)) ? "" : forLoop("approve")(instance, call);

const stop: Run = async (instance, call) =>
  instance.functions.stopRounds(call.session) && !instance.loop.runsIn(call.session)
    ? "The rounds of |loop| are ended."
    : forLoop("stop")(instance, call);

/** A background loop's revision goes through its ticket, which first takes in the remote's commits. */
const revise: Run = async (instance, call) => {
  const { args, ...caller } = call;
  const { typedRevision, requireRevisable, loops } = await instance.loop.load();
  const revision = typedRevision(args);
  const snapshot = await loops.read();
  if (snapshot) requireRevisable(snapshot);
  await instance.loop.requireAgentAtRest(snapshot, "revise");
  const name = snapshot?.context.task.background?.name;
  if (!name) return instance.loop.execute({ type: "extend", ...revision }, caller);
  void (await instance.backgroundLoops()).send({ loop: name }, { type: "revise", text: args }, call);
  return `LoopCraft looks at the branch of ${name}, and then begins the revision.`;
};

const listFunctions: Run = async ({ functions, wiring }, { session, agentModel }) =>
  (await functions.load()).list(wiring.family.rootOf(session), agentModel);

/** The slash commands, by name. */
export const COMMANDS: Record<string, { description: string; run: Run }> = {
  functions: { description: "The functions that |name| can activate", run: listFunctions },
  loop_approve: { description: "Approve the plan, or accept what the loop paused on", run: approve },
  loop_stop: { description: "End the loop, and leave the files as they are", run: stop },
  loop_start: { description: "<goal>: plan it, then make one verified commit for each step", run: forLoop("start") },
  loop_status: { description: "Show the loop's progress, and what it waits for", run: forLoop("status") },
  loop_pause: { description: "Pause the loop at once", run: forLoop("pause") },
  loop_resume: { description: "Go on with a paused loop, in this session", run: forLoop("resume") },
  loop_hint: { description: "<text>: tell the agent something, without interrupting it", run: forLoop("hint") },
  loop_revise: { description: "<text>: ask a loop that has ended for a change, as one more step", run: revise },
  loop_budget: { description: "action=on|off|set maxActions=500 maxCostUsd=5.00", run: forLoop("budget") },
  loop_skip: { description: "Roll this step back, and go on with the next", run: forLoop("skip") },
  loop_rollback: { description: "[step]: go back to before the current or the given step", run: forLoop("rollback") },
  loop_background: { description: "<goal>: a loop on its own branch, while you work", run: forBackground("start") },
  loop_list: { description: "Every loop of this repository", run: forBackground("list") },
  loop_open: { description: "<name>: go to a background loop's session", run: forBackground("open") },
  loop_land: { description: "<name>: check its merge with the base, and land it", run: forBackground("land") },
  loop_inspect: { description: "The address of the live page", run: ({ page }, call) => page.show(call) },
};
