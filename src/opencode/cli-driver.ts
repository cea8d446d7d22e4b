import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { rejectOn } from "../base/abort.ts";
import { requireLock } from "../base/fence.ts";
import type { Message } from "../base/message.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { Follower } from "../commands/follower.ts";
import { type Config, readConfig } from "../config/config.ts";
import type { AgentCommand, LoopCommand } from "../loop/command.ts";
import { type Driver, OpenCodeEnded, type Place } from "../loop/driver.ts";
import { takes } from "../loop/report/exits.ts";
import { describeRest } from "../loop/report/messages.ts";
import { phaseOf, type Snapshot, statusOf } from "../loop/report/status.ts";
import type { Queue } from "../loop/shared-budget.ts";
import type { Override } from "../session/budget.ts";
import type { SessionTarget } from "./client.ts";
import type { FeedEntry } from "./feed.ts";
import { installedOpenCode } from "./installed.ts";
import { refusalText } from "./refusal.ts";
import { type Loaded, Server, type ServerOptions } from "./server.ts";

/** The user's decision on a plan. After `reread`, the plan is read from its file and shown again. */
export type Decision = { to: "approve" | "approve_plan" | "reread" | "wait" } | { to: "revise"; wish: string };

/** How the driver talks to the user. If a method is missing, the user is not shown or asked that thing. */
export interface User {
  say?(message: Message): void;
  /** Gets a line for each tool call of the agent's. */
  showProgress?(text: string): void;
  /** Gets the status as a line of JSON at each change. */
  status?(line: string): void;
  /** Returns undefined if nobody has answered. */
  allow?(question: string): Promise<boolean | undefined>;
  decide?(plan: Message, dir: string): Promise<Decision>;
}

export interface CliDriverOptions extends ServerOptions {
  limits?: Override;
  /** The queue whose loops share the limits. It is sent with each command, because OpenCode may have restarted. */
  queue?(): Queue;
  /** The folder whose settings apply. */
  checkout: string;
  /** Approves a plan without asking, unless the plan comes with a warning that the user must read. */
  yes?: boolean;
  model?: string;
  userOf?(dir: string): User;
}

/** A loop that waits or has ended, and its message to the user. */
type Rest = { snapshot: Snapshot; message: Message };

/** What the driver needs while it sends one loop a command and waits. */
interface Visit {
  server: Server;
  target: SessionTarget;
  user: User;
  follower: Follower;
  /** Fires when the wait is over. Its reason is a Problem if the loop cannot store its state. */
  over: AbortController;
  /** Resolves when the current command has its reply. The loop's messages are shown only after that reply. */
  replied?: Promise<unknown>;
}

/** A queue polls each of its loops, so poll quickly only if each change of the status is printed. */
const POLL_MS = { eachChange: 25, rest: 150 };

/** A request to an OpenCode that has died may fail this long before its exit is seen. */
const EXIT_LAG_MS = 500;

type Started = { server: Server; options: Loaded["options"] };

/** Sends commands to loops in the user's place. It starts one OpenCode for all loops, whenever it needs one. */
class CliDriver implements Driver {
  private started?: Promise<Started>;
  private server?: Server;
  private isClosed = false;
  private readonly served = new Set<string>();
  /** Opens one folder at a time. If all opened together, no loop could start until the last had opened. */
  private readonly opening = pLimit(1);

  constructor(private readonly options: CliDriverOptions) {}

  /** Starts OpenCode, because only OpenCode can find the plugin's options. */
  async readConfig(): Promise<Config> {
    return readConfig(this.options.checkout, (await this.start()).options);
  }

  /** If `signal` fires, the loop is paused. */
  run(place: Place, command: AgentCommand | undefined, signal: AbortSignal): Promise<Message> {
    return this.withVisit(place, signal, async (visit) => {
      try {
        const waiting = this.sendAndWait(visit, place.snapshot, command);
        const rest = await Promise.race([waiting, rejectOn(signal), visit.server.alive]);
        signal.throwIfAborted();
        return rest;
      } catch (error) {
        if (signal.aborted) await this.pause(visit);
        throw error;
      }
    });
  }

  ask(place: Place, command: LoopCommand, signal: AbortSignal): Promise<Message> {
    return this.withVisit(place, signal, (visit) =>
      Promise.race([this.sendNow({ ...visit, user: {} }, command), rejectOn(signal), visit.server.alive]),
    );
  }

  /** Makes OpenCode unload a folder, which frees its memory. */
  async release(dir: string): Promise<void> {
    if (this.served.delete(dir)) await this.server?.release(dir);
  }

  /** An OpenCode that is still starting is ended as soon as it has started. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.server?.stop([...this.served]);
  }

  /** Opens the checkout first, because a worktree takes its settings from there. A failed start is not tried again. */
  private start(): Promise<Started> {
    const { checkout } = this.options;
    this.started ??= installedOpenCode(checkout).then(async (installed) => {
      // An OpenCode that has died may have left programs running.
      await this.server?.stop();
      const server = await Server.start(installed, checkout, this.options);
      this.server = server;
      if (this.isClosed) await server.stop();
      const { options } = await server.open(checkout);
      server.alive.catch(() => {
        this.served.clear();
        if (!this.isClosed) this.started = undefined;
      });
      return { server, options };
    });
    return this.started;
  }

  /** Throws `OpenCodeEnded` if OpenCode ends meanwhile, whichever request has noticed that first. */
  private async withVisit<T>(place: Place, signal: AbortSignal, work: (visit: Visit) => Promise<T>): Promise<T> {
    setMaxListeners(0, signal);
    const started = await Promise.race([this.start(), rejectOn(signal)]);
    try {
      const visit = await Promise.race([this.visit(started, place, signal), rejectOn(signal)]);
      return await work(visit).finally(() => visit.over.abort());
    } catch (error) {
      if (signal.aborted) throw error;
      const ended = await Promise.race([started.server.alive.catch(messageOf), sleep(EXIT_LAG_MS)]);
      throw ended ? new OpenCodeEnded(ended) : error;
    }
  }

  private async pause(visit: Visit): Promise<void> {
    // The command may still be on its way to the loop.
    await Promise.race([visit.replied, visit.server.alive]).catch(() => {});
    if (!(await visit.follower.isRunning())) return;
    const { message } = await this.sendAndFollow(visit, { type: "pause" });
    visit.user.say?.(message);
  }

  /** Opens the loop's folder and finds the loop's session. If that session is gone, creates a new one. */
  private async visit({ server, options }: Started, { dir, snapshot }: Place, signal: AbortSignal): Promise<Visit> {
    const { model, userOf } = this.options;
    const before = snapshot?.context.task;
    const agentModel = model ? { agent: before?.agentModel.agent, model } : (before?.agentModel ?? {});
    const session = await this.opening(async () => {
      signal.throwIfAborted();
      this.served.add(dir);
      await server.open(dir, options);
      return Promise.race([server.client.sessionIn(dir, before?.session), server.alive]);
    });
    const user = userOf?.(dir) ?? {};
    const follower = new Follower(dir, user.status);
    const visit = { server, target: { dir, session, agentModel }, user, follower, over: new AbortController() };
    // Errors are ignored, because a request's turn may have ended before the user's answer comes.
    server.listen(dir, (entry) => void this.hear(visit, entry).catch(() => {}), visit.over.signal);
    return visit;
  }

  private async hear({ server, target, user, over, replied }: Visit, entry: FeedEntry): Promise<void> {
    const { client } = server;
    await replied;
    if (entry.type === "tool") user.showProgress?.(entry.text);
    if (entry.type === "message") {
      const { message, severity } = entry;
      // This error means that the state file cannot be written, so stop waiting for that file to change.
      if (severity === "error") over.abort(new Problem(message.text, message.next));
      else if (!message.isRest) user.say?.(message);
    }
    if (entry.type !== "asked") return;
    if (entry.about === "question") return client.dismiss({ ...entry, dir: target.dir });
    const isAllowed = await user.allow?.(`The agent asks for ${entry.text}. Allow it once?`);
    const message = isAllowed === undefined ? await refusalText(this.options.checkout, "permission") : undefined;
    await client.answer({ ...entry, dir: target.dir }, isAllowed ?? false, message);
  }

  /** Sends the command and handles the plan's approval. Returns the loop's message when it waits again or ends. */
  private async sendAndWait(visit: Visit, found: Snapshot | undefined, command?: AgentCommand): Promise<Message> {
    const { limits, queue } = this.options;
    let rest: Rest =
      found && !command
        ? { snapshot: found, message: describeRest(found) }
        : await this.sendAndFollow(visit, command && { ...command, limits, queue: queue?.() });
    while (phaseOf(rest.snapshot.value) === "awaiting_approval") {
      const decision = await this.decide(visit, rest);
      if (!decision) break;
      // The user has just seen the plan, so do not show it again.
      if (decision.to === "wait") return { text: "The plan waits for your approval.", next: rest.message.next };
      if (decision.to === "revise") await visit.server.client.say(visit.target, decision.wish);
      const type = decision.to === "reread" ? "resume" : "approve";
      const next = { type, planOnly: decision.to === "approve_plan", limits, queue: queue?.() } as const;
      rest = await this.sendAndFollow(visit, decision.to === "revise" ? undefined : next);
    }
    // An OpenCode that is told to end pauses its loops first.
    if (statusOf(rest.snapshot).reason?.code === "restart")
      throw new OpenCodeEnded(rest.message.text, rest.message.next);
    return rest.message;
  }

  /** Returns undefined if nobody is there to decide. */
  private async decide({ user, target }: Visit, { snapshot, message: plan }: Rest): Promise<Decision | undefined> {
    const { session, agentModel } = snapshot.context.task;
    const mayGoUnread = this.options.yes && takes(snapshot, { type: "approve_plan", session, agentModel });
    if (!mayGoUnread) return user.decide?.(plan, target.dir);
    user.say?.({ text: plan.text });
    return { to: "approve_plan" };
  }

  private async sendNow({ server, target, user }: Visit, command: LoopCommand): Promise<Message> {
    requireLock();
    const { outcome, ...reply } = await server.client.send(target, command);
    if (outcome === "refused") throw new Problem(reply.text, reply.next);
    if (reply.text && !reply.isRest) user.say?.(reply);
    return reply;
  }

  private async sendAndFollow(visit: Visit, command: LoopCommand | undefined): Promise<Rest> {
    const { server, user, follower, over } = visit;
    const given = command && this.sendNow(visit, command);
    visit.replied = given?.catch(() => {});
    const reply = await given;
    const everyMs = user.status ? POLL_MS.eachChange : POLL_MS.rest;
    const snapshot = await Promise.race([rejectOn(over.signal), follower.rest(over.signal, everyMs), server.alive]);
    // The loop's last messages may still be on their way through the feed.
    await sleep(POLL_MS.eachChange);
    return { snapshot, message: reply?.isRest ? reply : describeRest(snapshot) };
  }
}

/** Runs `work` with a driver, and then ends the driver's OpenCode. */
export async function withCliDriver<T>(options: CliDriverOptions, work: (driver: Driver) => Promise<T>): Promise<T> {
  const driver = new CliDriver(options);
  try {
    return await work(driver);
  } finally {
    await driver.close();
  }
}
