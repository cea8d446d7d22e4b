import { joined, type Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { counted, lines, oneLine } from "../base/text.ts";
import { readPrompts } from "../config/prompts.ts";
import { findRepository } from "../git/repository.ts";
import type { AgentCommand, LoopCommand, Spending } from "../loop/command.ts";
import { patched } from "../loop/context.ts";
import { flagsOf, isRepairing } from "../loop/ending.ts";
import type { Caller, LoopEvent, Request } from "../loop/events.ts";
import { START, titleOf } from "../loop/goal.ts";
import type { Loop } from "../loop/loop.ts";
import { badTitle } from "../loop/plan/flaws.ts";
import { acceptsFlags, describeStatus, movesOf, takes } from "../loop/report/exits.ts";
import { describeRest, HOW_TO_PAUSE } from "../loop/report/messages.ts";
import { requireShown } from "../loop/report/stamp.ts";
import { activityOf, describeFlags, hasEnded, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { REVISE } from "../loop/revision.ts";
import { shareBudget } from "../loop/shared-budget.ts";
import { describeSpending, limitsOf } from "../loop/spending.ts";
import {
  ATTENDED,
  budgetCommands,
  describeBudget,
  describeUnattended,
  NOTHING_SPENT,
  type Override,
  readOverride,
  writeOverride,
} from "../session/budget.ts";
import { mask, maskIn } from "../verify/secrets.ts";
import { settingsDir } from "../workspace/background.ts";
import { isLocked, Locked, request } from "../workspace/lock.ts";
import { requireAble, requireWorkTreeFree } from "./health.ts";
import { afterInterrupting } from "./interrupt.ts";
import type { Loops } from "./loops.ts";
import { review } from "./review.ts";

// The receiving end of `send`: what each command does to a folder's loop.

export const MAX_HINT_CHARACTERS = 20_000;

const NO_LOOP: Message = {
  text: "There is no loop here.",
  next: [START, { command: "list", purpose: "see the background loops, each of which has its own folder and name" }],
};

export const noLoop = (): Problem => new Problem(NO_LOOP.text, NO_LOOP.next);

async function existing(loops: Loops): Promise<Loop> {
  const loop = await loops.current();
  if (!loop) throw noLoop();
  return loop;
}

function refusal(snapshot: Snapshot, what: string): Problem {
  const phase = phaseOf(snapshot.value);
  const state = hasEnded(phase) ? "has ended" : `is ${phase.replace("_", " ")}`;
  const { plan, task } = snapshot.context;
  const afterTheEnd = [
    ...(plan.approved ? [REVISE] : []),
    ...(task.background ? [] : [{ ...START, purpose: "start a new one" }]),
  ];
  return new Problem(`${what}: the loop ${state}.`, [...movesOf(snapshot), ...(hasEnded(phase) ? afterTheEnd : [])]);
}

async function deliver(loops: Loops, loop: Loop, event: LoopEvent, otherwise: string): Promise<Message> {
  const said = await loops.send(loop.snapshot.context.id, event);
  if (said === undefined) throw refusal(loop.snapshot, otherwise);
  return said;
}

/** Sends an event after which the agent works. The work runs in the caller's session, with its agent and model. */
async function goOn(
  loops: Loops,
  event: LoopEvent & Caller,
  { limits, queue, shown }: Spending & { shown?: string },
  { otherwise, reply }: { otherwise: string; reply: Message | string },
): Promise<Message> {
  let loop = await existing(loops);
  await loop.untilStable();
  if (loop.can(event)) {
    loop = await loops.withPresentStages(loop);
    await requireAble(
      loops.sessions.host,
      event.agentModel,
      loop.environment.readConfig(),
      loop.snapshot.context.task.stages,
    );
    requireShown(loop.snapshot, shown);
    loop.environment.prompts = readPrompts(settingsDir(loops.dir));
    const override = { ...loop.snapshot.context.spending.override, ...limits };
    if (limits) await deliver(loops, loop, { type: "budget", override }, otherwise);
    if (queue) shareBudget(loop, queue);
  }
  const said = await deliver(loops, loop, event, otherwise);
  return joined(said, loop.snapshot.hasTag("running") && reply);
}

/** Runs `work` in this process. If another process runs the loop, sends the request to that process instead. */
async function runOrRequest(loops: Loops, { type, ...rest }: Request, work: () => Promise<Message>): Promise<Message> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Locked)) throw error;
    const repository = await findRepository(loops.dir);
    const running = await loops.read();
    if (!repository || !running || !isLocked(repository)) throw error;
    const { session, agentModel } = running.context.task;
    if (!takes(running, { type, ...rest, session, agentModel } as LoopEvent))
      throw refusal(running, `Nothing to ${type === "rollback" ? "roll back" : type}`);
    if (!(await request(repository, running.context.id, type, JSON.stringify(rest))))
      throw new Problem("The process that runs the loop did not answer. Try again.");
    const what = type === "hint" || type === "budget" ? `has taken the ${type}` : `was asked to ${type} it`;
    return { text: `The loop runs in another process, which ${what}.` };
  }
}

/** Sends an event that changes the loop's context, but not its state. */
const inform = (loops: Loops, event: Request & LoopEvent, otherwise: string): Promise<Message> =>
  runOrRequest(loops, event, async () => deliver(loops, await existing(loops), event, otherwise));

const unfinished = (snapshot: Snapshot | undefined): Snapshot | undefined =>
  snapshot && !hasEnded(phaseOf(snapshot.value)) ? snapshot : undefined;

export const describeLoop = (snapshot: Snapshot | undefined): Message =>
  snapshot ? (unfinished(snapshot) ? describeStatus : describeRest)(snapshot) : NO_LOOP;

const resume = (loops: Loops, caller: Caller, command: AgentCommand): Promise<Message> =>
  goOn(loops, { type: "resume", ...caller }, command, { otherwise: "Nothing to resume", reply: "LoopCraft goes on." });

async function start(loops: Loops, caller: Caller, command: AgentCommand & { type: "start" }): Promise<Message> {
  if (!command.goal.trim() && unfinished(await loops.read())) return resume(loops, caller, command);
  const { snapshot } = await loops.start({ ...caller, ...command, startedBy: "user" });
  const { task, spending } = snapshot.context;
  return joined(
    `LoopCraft has begun: ${task.title}`,
    "The agent plans first, and changes no code before the plan is approved.",
    command.isUnattended && describeUnattended("The loop", { ...task.config.budget, ...spending.override }),
  );
}

async function approve(
  loops: Loops,
  caller: Caller,
  command: Spending & { shown?: string; planOnly?: boolean },
): Promise<Message> {
  const loop = await existing(loops);
  const event = { type: command.planOnly ? "approve_plan" : "approve", ...caller } as const;
  const otherwise = "Nothing to approve";
  await loop.untilStable();
  if (command.planOnly || !acceptsFlags(loop.snapshot))
    return goOn(loops, event, command, { otherwise, reply: { text: "Approved.", aside: HOW_TO_PAUSE } });
  const { context } = loop.snapshot;
  requireShown(loop.snapshot, command.shown);
  const accepted = `You have accepted ${counted(flagsOf(context).length, "flag")}:`;
  return joined(
    await deliver(loops, loop, event, otherwise),
    lines(accepted, describeFlags(flagsOf(context), context.plan.steps)),
  );
}

async function extend(loops: Loops, caller: Caller, command: AgentCommand & { type: "extend" }): Promise<Message> {
  const title = command.goal && titleOf(await maskIn(loops.dir, command.goal));
  const loop = await existing(loops);
  const { workspace } = loop.environment;
  await requireWorkTreeFree(workspace.repository);
  const typed = command.steps.filter(({ revises, optional }) => revises && !optional).map((step) => step.title);
  const refused = await workspace.sandboxes.whileConfined(loop.snapshot.context.task.config, () =>
    badTitle(typed, workspace.repository),
  );
  if (refused) throw new Problem(await mask(`A revision's first line is its commit's title. ${refused}`, workspace));
  const replies = { otherwise: "No step can be added", reply: "LoopCraft goes on." };
  return goOn(loops, { ...command, ...caller, title }, command, replies);
}

const skip = (loops: Loops, caller: Caller, command: AgentCommand): Promise<Message> =>
  runOrRequest(loops, { type: "skip" }, async () => {
    const loop = await existing(loops);
    const event = { type: "skip", ...caller } as const;
    const otherwise = "No step to skip";
    // Giving up a landing's merge ends the loop again, so that needs no agent.
    if (isRepairing(loop.snapshot.context)) return deliver(loops, loop, event, otherwise);
    return goOn(loops, event, command, { otherwise, reply: "The step is skipped." });
  });

const halt = (loops: Loops, type: "pause" | "stop"): Promise<Message> =>
  runOrRequest(loops, { type }, async () => {
    const loop = await existing(loops);
    const { snapshot } = loop;
    if (type === "pause" && snapshot.matches("paused")) return describeStatus(snapshot);
    if (snapshot.matches("stopping") || (type === "pause" && snapshot.matches("pausing")))
      return { text: `${activityOf(snapshot.value)}.` };
    return deliver(loops, loop, { type }, `Nothing to ${type}`);
  });

const rollback = (loops: Loops, caller: Caller, step: number | undefined): Promise<Message> =>
  runOrRequest(loops, { type: "rollback", step }, async () => {
    const loop = await existing(loops);
    await loop.untilStable();
    const orMerged = loop.snapshot.context.task.background ? " or a merge follows it" : "";
    const why = step === undefined ? "" : `, as step ${step} has not begun${orMerged}`;
    return deliver(loops, loop, { type: "rollback", step, ...caller }, `Nothing to roll back${why}`);
  });

async function hint(loops: Loops, text: string): Promise<Message> {
  const snapshot = await loops.read();
  if (!snapshot) throw noLoop();
  if (!text)
    throw new Problem("The hint is empty.", [
      { command: "hint", args: "<text>", purpose: "say what the agent should know" },
    ]);
  if ([...snapshot.context.task.hints, text].join("").length > MAX_HINT_CHARACTERS)
    throw new Problem(
      `A loop's hints may have ${MAX_HINT_CHARACTERS} characters in all. Put this hint in a file, and give the file's name.`,
    );
  const said = await inform(loops, { type: "hint", text }, "No hint was kept");
  return joined(said, `The agent gets this hint from its next call on: ${oneLine(text)}`);
}

async function budget(loops: Loops, change: Override | undefined): Promise<Message> {
  const stored = { ...readOverride(loops.dir), ...change };
  const context = unfinished(await loops.read())?.context;
  if (change) writeOverride(loops.dir, stored);
  if (!context) {
    const chosen = { ...loops.readConfig().budget, ...stored };
    const limits = { ...ATTENDED, ...chosen };
    const unattended = describeUnattended("A loop in the background, or from the `loopcraft` command,", chosen);
    return joined({ text: describeBudget(limits, NOTHING_SPENT), next: budgetCommands(limits) }, unattended);
  }
  const override = { ...context.spending.override, ...change };
  const said = change && (await inform(loops, { type: "budget", override }, "The budget is unchanged"));
  const changed = patched(context, { spending: { override } });
  return joined(said, { text: describeSpending(changed), next: budgetCommands(limitsOf(changed)) });
}

const share = (loops: Loops, { hints, limits, others }: LoopCommand & { type: "share" }): Promise<Message> =>
  inform(loops, { type: "shared", hints, limits, shared: limits && { others } }, "The budget is unchanged");

/** Runs a command and returns its reply. Throws a Problem if the command is refused. */
export const execute = (loops: Loops, caller: Caller, command: LoopCommand): Promise<Message> =>
  afterInterrupting(loops.dir, command.type, () => dispatch(loops, caller, command));

async function dispatch(loops: Loops, caller: Caller, command: LoopCommand): Promise<Message> {
  switch (command.type) {
    case "start":
      return start(loops, caller, command);
    case "status":
      return describeLoop(await loops.read());
    case "approve":
      return approve(loops, caller, command);
    case "resume":
      return resume(loops, caller, command);
    case "skip":
      return skip(loops, caller, command);
    case "pause":
    case "stop":
      return halt(loops, command.type);
    case "extend":
      return extend(loops, caller, command);
    case "review":
      return review(await existing(loops), caller, command.question);
    case "rollback":
      return rollback(loops, caller, command.step);
    case "hint":
      return hint(loops, command.text.trim());
    case "budget":
      return budget(loops, command.change);
    case "share":
      return share(loops, command);
  }
}
