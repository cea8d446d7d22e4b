import { joined, type Message, type Reply } from "../base/message.ts";
import { Problem, replyToError } from "../base/problem.ts";
import { lines } from "../base/text.ts";
import { requireAble } from "../commands/health.ts";
import { describeList, listLoops, listTickets } from "../commands/list.ts";
import { send } from "../commands/send.ts";
import type { Where } from "../commands/where.ts";
import { readConfig } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import type { Command } from "../loop/command.ts";
import type { Caller } from "../loop/events.ts";
import { chosenBudget, describeUnattended } from "../session/budget.ts";
import { isOver, type Ticket } from "../tickets/context.ts";
import { createTicket, requireCheckout } from "../tickets/create.ts";
import { describeTicket } from "../tickets/messages.ts";
import { loopOf, readTicket, requireTicket } from "../tickets/store.ts";
import { backgroundLines } from "../view/lines.ts";
import { PluginDriver } from "./plugin-driver.ts";
import type { Call, Wiring } from "./wiring.ts";

/** Starts, lists, opens and lands background loops, from the user's own OpenCode. */
export class BackgroundLoops {
  /** The sessions that have used these commands, whose sidebars show the loops. */
  readonly sessions = new Set<string>();
  private repository?: Repository;
  private readonly closing = new AbortController();
  private readonly underWay = new Set<Promise<Reply>>();

  constructor(private readonly wiring: Wiring) {}

  updateSidebar(): void {
    const { repository, sessions, wiring } = this;
    if (!repository) return;
    for (const id of sessions) wiring.sidebar.show(id, "background", () => backgroundLines(listTickets(repository)));
  }

  async start(call: Call): Promise<Message> {
    const { dir, options, host } = this.wiring;
    if (!call.args.trim()) throw new Problem("Give a goal: /loop_background <goal>");
    const checkout = await this.checkout();
    const config = readConfig(dir, options);
    await requireAble(host, call.agentModel, config);
    const limit = describeUnattended("The loop", chosenBudget(checkout.dir, config.budget));
    const { name, branch, base } = await createTicket(checkout, { goal: call.args });
    void this.send({ loop: name }, { type: "resume" }, call);
    return {
      text: lines(
        `LoopCraft has begun ${name}, on the branch ${branch} from ${base}. Go on working: LoopCraft tells you when the loop needs you.`,
        limit,
      ),
      next: [{ command: "open", loop: name, purpose: "go to its session" }],
    };
  }

  async list(): Promise<string> {
    return describeList(listLoops(await this.checkout()));
  }

  async open(call: Call): Promise<Message | string> {
    const [checkout, ticket] = await this.named("open", call);
    const session = loopOf(checkout, ticket)?.context.task.session;
    if (isOver(ticket))
      return joined(describeTicket(ticket), `\`loopcraft report --loop ${ticket.name}\` has its report.`);
    if (!session && ticket.state !== "idle") return `${ticket.name} has no session yet. See /loop_list.`;
    if (!session) {
      void this.send({ loop: ticket.name }, { type: "resume" }, call);
      return lines(ticket.obstacle?.message, `${ticket.name} had not begun, and is tried again.`);
    }
    await new PluginDriver(this.wiring, call.agentModel).open(ticket.dir);
    await this.wiring.host.navigate(call.session, session);
    return "";
  }

  async land(call: Call): Promise<string> {
    const [, { name, base }] = await this.named("land", call);
    void this.send({ loop: name }, { type: "land" }, call);
    return `LoopCraft checks the merge of ${name} with ${base}, and tells you how it went.`;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.underWay);
  }

  private async checkout(): Promise<Repository> {
    this.repository = await requireCheckout(this.wiring.dir);
    this.updateSidebar();
    return this.repository;
  }

  private async named(command: string, { args }: Call): Promise<[Repository, Ticket]> {
    const checkout = await this.checkout();
    if (args.trim()) return [checkout, requireTicket(checkout, args.trim())];
    throw new Problem(lines(`Name a loop: /loop_${command} <name>`, describeList(listTickets(checkout))));
  }

  /** Sends a command to any loop of the repository. The user does not wait, so the result is reported when it comes. */
  send(where: Omit<Where, "dir">, command: Command, caller: Caller): Promise<Reply> {
    const { dir, host } = this.wiring;
    let hasMovedTicket = false;
    const via = {
      driver: new PluginDriver(this.wiring, caller.agentModel),
      signal: this.closing.signal,
      onChange: (): void => {
        hasMovedTicket = true;
        this.updateSidebar();
      },
    };
    const home = this.homeOf(caller);
    const work: Promise<Reply> = host
      .workFor(home ?? caller.session, () => send({ dir, ...where }, command, via))
      .then(async (reply) => {
        const isNews = hasMovedTicket || (reply.outcome === "refused" && !where.shown);
        if (where.loop && isNews && !this.closing.signal.aborted) await this.report(where.loop, reply, caller);
        return reply;
      })
      .catch(replyToError)
      .finally(() => this.underWay.delete(work));
    this.underWay.add(work);
    return work;
  }

  /** The checkout's session that gets the report. The caller's own session may be in a worktree. */
  private homeOf({ session }: Caller): string | undefined {
    return this.sessions.has(session) ? session : [...this.sessions].at(-1);
  }

  /** Reports only the ticket's state, because the loop has shown its own messages in its own session. */
  private async report(name: string, reply: Reply, caller: Caller): Promise<void> {
    const { host, sessions } = this.wiring;
    const ticket = readTicket(await this.checkout(), name);
    const { text, next = [] } = ticket && reply.outcome !== "refused" ? describeTicket(ticket) : reply;
    if (!text) return;
    const hasEnded = ticket !== undefined && isOver(ticket);
    const message = hasEnded
      ? text
      : { text: lines(`Background loop ${name}:`, text), next: next.map((each) => ({ ...each, loop: name })) };
    host.toast(message, hasEnded ? "info" : "warning");
    const home = this.homeOf(caller);
    if (home) sessions.tell(home, message, caller.agentModel);
    // The user is in the session of a worktree that has just gone.
    if (home && home !== caller.session && hasEnded) await host.navigate(caller.session, home).catch(() => {});
  }
}
