import { joined, type Message, type Reply } from "../base/message.ts";
import { Problem, replyToError } from "../base/problem.ts";
import { readConfig } from "../config/config.ts";
import { type Repository, requireGit } from "../git/repository.ts";
import type { AgentCommand, BranchCommand, Command, LoopCommand } from "../loop/command.ts";
import type { Driver } from "../loop/driver.ts";
import { isRepairing } from "../loop/ending.ts";
import { requireGoal } from "../loop/goal.ts";
import { acceptsFlags } from "../loop/report/exits.ts";
import { needsNothingMore } from "../loop/report/status.ts";
import { isHaltedIn, requireRevisable, typedRevision } from "../loop/revision.ts";
import { readLoop } from "../loop/store/read.ts";
import { isResting } from "../loop/store/store.ts";
import { isOver, type Ticket } from "../tickets/context.ts";
import type { TicketEvent } from "../tickets/machine.ts";
import { describeOrphans, describeTicket } from "../tickets/messages.ts";
import { hasUnfinishedRevision } from "../tickets/standing.ts";
import { childrenOf, loopOf, requireTicket } from "../tickets/store.ts";
import { type Handling, runTicket } from "../tickets/ticket.ts";
import { readStageFiles } from "../verify/stages/stage-files.ts";
import { settingsDir } from "../workspace/background.ts";
import { alreadyRunning, isLocked } from "../workspace/lock.ts";
import { noLoop } from "./execute.ts";
import { requireNoLoop, requireWorkTreeFree } from "./health.ts";
import { afterInterrupting } from "./interrupt.ts";
import { executeOffline } from "./offline.ts";
import type { Target } from "./target.ts";
import { findBackground, findOpen, findTarget, type Where } from "./where.ts";

/** What `send` needs to reach a loop. If `signal` fires, the work is halted where it is. */
export interface Via extends Handling {
  signal: AbortSignal;
}

export function outcomeOfTicket(checkout: Repository, ticket: Ticket): Reply["outcome"] {
  if (ticket.obstacle) return ticket.obstacle.isError ? "refused" : "waiting";
  if (isOver(ticket) || ticket.wants === "pr") return "ok";
  const loop = loopOf(checkout, ticket);
  return loop && needsNothingMore(loop) ? "ok" : "waiting";
}

/** Sends the event to the ticket's chart, and replies when the chart has come to rest. */
async function toTicket(background: NonNullable<Target["background"]>, event: TicketEvent, via: Via): Promise<Reply> {
  const { checkout } = background;
  let rest: Message | undefined;
  const driver: Driver = {
    readConfig: () => via.driver.readConfig(),
    ask: (...given) => via.driver.ask(...given),
    release: (dir) => via.driver.release(dir),
    async run(...given): Promise<Message> {
      rest = await via.driver.run(...given);
      return rest;
    },
  };
  const ticket = await runTicket(checkout, background.ticket.name, event, { ...via, driver });
  const outcome = outcomeOfTicket(checkout, ticket);
  const isUnstarted = outcome === "refused" && event.type === "run" && !loopOf(checkout, ticket);
  const again = isUnstarted && { text: "", next: [{ command: "resume", purpose: "try again" }] };
  const orphans = ticket.state === "dropped" && describeOrphans(ticket, childrenOf(checkout, ticket));
  return { outcome, ...joined(!isOver(ticket) && rest, describeTicket(ticket), orphans, again) };
}

async function toBranch(where: Where, command: BranchCommand, via: Via): Promise<Reply> {
  const background = await findBackground(where);
  const { checkout, ticket } = background;
  if (command.type === "pr" && isOver(ticket))
    throw new Problem(`${ticket.name} has been ${ticket.state}, so it has no branch.`);
  const said = await afterInterrupting(ticket.dir, command.type, async () => {
    const snapshot = command.type === "drop" && loopOf(checkout, ticket);
    // The process that runs the loop also has the ticket's lock.
    if (snapshot && !isResting(snapshot)) await withoutAgent({ dir: ticket.dir, snapshot }, { type: "stop" }, via);
    return toTicket(background, command, via);
  });
  return { outcome: "ok", ...said };
}

const withoutAgent = (target: Target, command: LoopCommand, { driver }: Via): Promise<Message> =>
  driver.give ? driver.give(target, command) : executeOffline(target, command);

/** Checks the command before OpenCode is started, since starting it is slow. */
async function preflight({ dir, snapshot }: Target, command: AgentCommand, repository?: Repository): Promise<void> {
  readConfig(settingsDir(dir));
  readStageFiles(settingsDir(dir));
  if (repository && isLocked(repository)) throw alreadyRunning(repository);
  if (command.type !== "start" && !snapshot) throw noLoop();
  if (command.type !== "start") return;
  requireGoal(command.goal);
  requireNoLoop(snapshot);
  if (repository) await requireWorkTreeFree(repository);
}

async function withAgent(target: Target, command: AgentCommand, via: Via): Promise<Reply> {
  const { dir, snapshot } = target;
  const repository = await requireGit(dir);
  // A loop that is running has its agent already, and giving up a landing's merge needs none.
  const needsNoAgent = (repository && isLocked(repository)) || (snapshot && isRepairing(snapshot.context));
  if (command.type === "skip" && needsNoAgent) return { outcome: "ok", ...(await withoutAgent(target, command, via)) };
  await preflight(target, command, repository);
  const said =
    command.type === "approve" && snapshot && acceptsFlags(snapshot)
      ? await withoutAgent(target, command, via)
      : await via.driver.run(command.type === "start" ? { dir } : target, command, via.signal);
  const after = await readLoop(dir);
  return { outcome: after && needsNothingMore(after) ? "ok" : "waiting", ...said };
}

const hasLanded = ({ name }: Ticket): Problem =>
  new Problem(`${name} has landed, so it cannot be revised.`, [
    { command: "start", args: "--worktree <goal>", purpose: "start a new loop" },
  ]);

async function revise(where: Where, { text, fromPr }: Command & { type: "revise" }, via: Via): Promise<Reply> {
  const typed = fromPr && !text ? undefined : typedRevision(text ?? "");
  const { ticket: found } = (await findTarget(where)).background ?? {};
  if (found?.landed) throw hasLanded(found);
  const target = await findOpen(where);
  const { background, snapshot } = target;
  if (!snapshot) throw background ? notBegun(background.ticket) : noLoop();
  if (fromPr && !background) throw new Problem("Only a background loop has a pull request. Name one with --loop.");
  const goesOn = hasUnfinishedRevision(snapshot) && (!typed || isHaltedIn(snapshot, typed));
  if (!goesOn) requireRevisable(snapshot);
  const revision = goesOn ? undefined : typed;
  if (!background) return withAgent(target, revision ? { type: "extend", ...revision } : { type: "resume" }, via);
  const reply = await toTicket(background, { type: "revise", revision, fromPr }, via);
  const ticket = requireTicket(background.checkout, background.ticket.name);
  if (ticket.landed) throw hasLanded(ticket);
  return reply;
}

const notBegun = ({ name }: Ticket): Problem =>
  new Problem(`${name} has not begun.`, [{ command: "resume", purpose: "start it" }]);

async function route(where: Where, command: Command, via: Via): Promise<Reply> {
  if (command.type === "land" || command.type === "pr" || command.type === "drop") return toBranch(where, command, via);
  if (command.type === "revise") return revise(where, command, via);
  const { dir } = await findOpen(where);
  const said = await afterInterrupting(dir, command.type, async () =>
    toLoop(await findTarget(where), command, where.shown, via),
  );
  return { outcome: "ok", ...said };
}

async function toLoop(target: Target, command: LoopCommand, shown: string | undefined, via: Via): Promise<Reply> {
  const { background, snapshot } = target;
  if (background && !snapshot && command.type === "resume") return toTicket(background, { type: "run" }, via);
  if (background && !snapshot) throw notBegun(background.ticket);
  switch (command.type) {
    case "approve":
    case "resume":
    case "skip":
      return withAgent(target, { ...command, shown }, via);
    case "start":
    case "extend":
      return withAgent(target, command, via);
    default:
      return { outcome: "ok", ...(await withoutAgent(target, command, via)) };
  }
}

/**
 * Sends a user's command to a loop, from the terminal, the page or the fleet. It chooses the transport: the ticket's
 * chart, the process that runs the loop, this process, or an OpenCode. A command after which the agent works is
 * answered when the loop waits or ends.
 */
export const send = (where: Where, command: Command, via: Via): Promise<Reply> =>
  route(where, command, via).catch(replyToError);
