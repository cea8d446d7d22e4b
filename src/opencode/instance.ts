import { setTimeout as sleep } from "node:timers/promises";
import { asMessage, type Message, type Reply } from "../base/message.ts";
import { messageOf, Problem, replyToError } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import type { ParsedMessage } from "../functions/run/conversation.ts";
import type { Caller } from "../loop/events.ts";
import type { SessionEvent } from "../session/implementations.ts";
import { Sessions } from "../session/sessions.ts";
import type { BackgroundLoops } from "./background-loops.ts";
import { COMMANDS } from "./commands.ts";
import { feed } from "./feed.ts";
import { FunctionsFeature } from "./functions.ts";
import type { HostEvent, ToolCall } from "./host.ts";
import { LoopFeature } from "./loop.ts";
import { LivePage } from "./page.ts";
import { refusalText } from "./refusal.ts";
import { instanceIn, register } from "./registry.ts";
import { Sidebar } from "./sidebar.ts";
import { type Tool, toolsOf } from "./tools.ts";
import { requireUser } from "./user-only.ts";
import type { Call, Wiring } from "./wiring.ts";

/** How long to wait for the interrupt of a turn that LoopCraft is stopping. */
const STOP_MS = 2000;

interface InstanceOptions extends Pick<Wiring, "dir" | "options" | "host"> {
  /** The user's checkout, if the folder is a background loop's worktree. */
  checkout: string | undefined;
  /** Whether the user's config lists the plugin, rather than LoopCraft itself. */
  isListed: boolean;
}

/** The plugin in one folder. Both versions' adapters call this class. */
export class Instance {
  readonly wiring: Wiring;
  readonly loop: LoopFeature;
  readonly functions: FunctionsFeature;
  readonly page = new LivePage(this);
  readonly tools: Tool[];
  readonly checkout: InstanceOptions["checkout"];
  private background?: BackgroundLoops;
  private readonly unregister: () => void;

  constructor({ dir, host, checkout, isListed, options: own }: InstanceOptions) {
    const options = (checkout && instanceIn(checkout)?.wiring.options) || own;
    this.checkout = checkout;
    this.wiring = { dir, options, host, family: host.family, sessions: new Sessions(host), sidebar: new Sidebar(host) };
    this.loop = new LoopFeature(this.wiring);
    this.functions = new FunctionsFeature(this.wiring, this.loop);
    this.tools = toolsOf(this);
    this.unregister = register(this);
    this.wiring.sessions.on("told", (message) => feed(dir, { type: "message", message }));
    feed(dir, { type: "loaded", options, isListed });
  }

  /** Which of `tools` the model may see in the turn that is starting. */
  offered(session: string): string[] {
    return [...this.functions.offered(session), ...this.loop.offered(session)];
  }

  /** The checkout's instance manages the background loops, because landing a loop closes its worktree's instance. */
  async backgroundLoops(): Promise<BackgroundLoops> {
    const main = this.checkout ? instanceIn(this.checkout) : this;
    if (!main)
      throw new Problem(`This is a background loop's worktree. Type the command in an OpenCode in ${this.checkout}.`);
    const { BackgroundLoops } = await import("./background-loops.ts");
    main.background ??= new BackgroundLoops(main.wiring);
    return main.background;
  }

  /** Every hook that names a session calls this first. From then on the session counts as one of this folder's. */
  async trackSession(session: string): Promise<void> {
    const { family, host } = this.wiring;
    if (family.knows(session)) return;
    const parent = await host.parentOf(session);
    if (parent) await this.trackSession(parent);
    if (!family.knows(session)) family.add(session, parent);
  }

  /** Answers a slash command. */
  runCommand(name: string, call: Call): Promise<Reply> {
    return this.answer(name, call, async () => COMMANDS[name]?.run(this, call) ?? "");
  }

  /** Answers a command that `send` has sent, from this process or another. */
  async receive(sent: unknown, caller: Caller): Promise<Reply> {
    const command = (await this.loop.load()).LoopCommand.parse(sent);
    await this.trackSession(caller.session);
    return this.answer(`loop_${command.type}`, caller, () => this.loop.execute(command, caller));
  }

  /** Handles a message that the user wrote. Returns the message as the functions have parsed it. */
  async userMessage(message: Caller & { text: string }): Promise<ParsedMessage | undefined> {
    this.wiring.sessions.hear(message.session, { type: "user_message", agentModel: message.agentModel });
    const parsed = await this.reportingErrors(() => this.functions.userMessage(message));
    await this.reportingErrors(() => this.loop.userMessage(message));
    return parsed;
  }

  /** Called before each tool call. Throws the reason if the call is refused. */
  async beforeTool(call: ToolCall): Promise<void> {
    this.tellLineage(call.session, { type: "action", call: JSON.stringify([call.name, call.args]) });
    if (this.isStopping(call.session)) throw new Error(await refusalText(this.wiring.dir, "halted"));
    const isOwn = this.tools.some(({ name }) => name === call.name);
    const refusal = await this.loop.refusalOfTool(isOwn ? { ...call, kind: "read" } : call);
    if (refusal) throw new Error(refusal);
  }

  /** Returns a note for the agent, to add to the tool's output. */
  async afterTool(call: ToolCall, output: string, exitCode: unknown): Promise<string | undefined> {
    const subject = call.kind === "patch" ? "" : (call.subject ?? "");
    feed(this.wiring.dir, { type: "tool", text: oneLine(`${call.name} ${subject}`, 70) });
    await this.functions.afterTool(call, output);
    return this.reportingErrors(() => this.loop.noteOnCommand(call, output, exitCode));
  }

  /** Delays a model call if its turn is being stopped, so that the interrupt comes first. Returns true if it waited. */
  async delayIfStopping(session: string): Promise<boolean> {
    if (!this.isStopping(session)) return false;
    await sleep(STOP_MS);
    return true;
  }

  /** The text for the system prompt of one of the agent's calls. The adapter has called `loop.beginCall` for it. */
  async system(session: string): Promise<string> {
    const ofFunctions = await this.reportingErrors(() => this.functions.of(session)?.system());
    return [ofFunctions, this.loop.system(session)].filter(Boolean).join("\n\n");
  }

  hear(event: HostEvent): void {
    const { dir, family, sessions } = this.wiring;
    const { session } = event;
    if (event.type === "created") family.add(session, event.parent);
    this.functions.hear(event);
    this.loop.hear(event);
    if (this.checkout) instanceIn(this.checkout)?.background?.updateSidebar();
    if (event.type === "asked") feed(dir, event);
    if (event.type === "moved") this.forgetMoved(session);
    else if (event.type === "usage" || event.type === "asked") this.tellLineage(session, event);
    else if (event.type === "answered" || event.type === "refused")
      this.tellLineage(session, { type: "answered", id: event.id });
    else if (["busy", "idle", "deleted", "error"].includes(event.type)) sessions.hear(session, event as SessionEvent);
  }

  /** Shows an error to the user and carries on, because a throw in a hook would end the user's turn. */
  async reportingErrors<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    const { host } = this.wiring;
    try {
      return await work();
    } catch (error) {
      host.log("error", messageOf(error), { stack: (error as Error).stack });
      host.toast(`LoopCraft: ${messageOf(error)}`, "warning");
      return undefined;
    }
  }

  async close(): Promise<void> {
    this.unregister();
    for (const part of [this.functions.loaded, this.loop, this.background, this.page]) await part?.close();
    await this.wiring.sessions.flush();
  }

  /** The hooks no longer see a session that has moved to another folder, so stop its turn if it is a loop's. */
  private forgetMoved(session: string): void {
    const { family, host, sessions } = this.wiring;
    if (this.loop.loopOf(session)) void host.abort(session);
    family.remove(session);
    sessions.hear(session, { type: "deleted" });
  }

  private isStopping(session: string): boolean {
    const { family, sessions } = this.wiring;
    return family.lineage(session).some((each) => sessions.is(each, "stopping"));
  }

  private tellLineage(session: string, event: SessionEvent): void {
    for (const each of this.wiring.family.lineage(session)) this.wiring.sessions.hear(each, event);
  }

  private async answer(name: string, caller: Caller, work: () => Promise<Message | string>): Promise<Reply> {
    const { dir, host, sessions } = this.wiring;
    const carryOut = async (): Promise<Reply> => {
      await requireUser(name, dir);
      return { ...asMessage(await host.workFor(caller.session, work)), outcome: "ok" };
    };
    const reply = await carryOut().catch((error) => {
      if (!(error instanceof Problem)) host.log("error", `/${name} failed`, { stack: (error as Error).stack });
      return replyToError(error);
    });
    if (reply.text) await sessions.reply(caller.session, reply, caller.agentModel);
    return reply;
  }
}
