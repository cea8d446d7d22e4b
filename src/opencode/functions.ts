import { existsSync } from "node:fs";
import { messageOf } from "../base/problem.ts";
import type { Functions } from "../functions/functions.ts";
import { mayBeInUse, sessionFolder } from "../functions/load/paths.ts";
import type { Conversation, ParsedMessage } from "../functions/run/conversation.ts";
import { asToolEvent } from "../functions/run/tool-names.ts";
import type { Caller } from "../loop/events.ts";
import type { AgentModel } from "../session/host.ts";
import { functionTools } from "./function-tools.ts";
import type { HostEvent, ToolCall } from "./host.ts";
import type { LoopFeature } from "./loop.ts";
import type { Call, Feature, SlashCommand, Tool, Wiring } from "./wiring.ts";

const MAY_HAVE_MARKERS = /^[ \t"]*\|/m;
const QUERIES = ["function_state", "function_graph"];

export class FunctionsFeature implements Feature {
  readonly tools: Tool[];
  readonly commands: Record<string, SlashCommand>;
  loaded?: Functions;
  private loading?: Promise<Functions>;
  /** The tools that a session's last message asked for by name. */
  private readonly named = new Map<string, string[]>();

  constructor(
    readonly wiring: Wiring,
    private readonly loop: LoopFeature,
  ) {
    this.commands = {
      functions: {
        description: "The functions that |name| can activate",
        run: async ({ session, agentModel }) => (await this.load()).list(wiring.family.rootOf(session), agentModel),
      },
      loop_approve: { description: "Give the approval that a function waits for", run: (call) => this.approve(call) },
      loop_stop: { description: "End the rounds of |loop|", run: async (call) => this.stop(call) },
    };
    this.tools = functionTools(this);
  }

  load(): Promise<Functions> {
    const { dir, options, sessions } = this.wiring;
    this.loading ??= Promise.all([
      import("../functions/functions.ts"),
      import("../config/config.ts"),
      sessions.load(),
    ]).then(([{ Functions }, { readConfig }]) => {
      this.loaded = new Functions({
        dir,
        sessions,
        loopRuns: (session) => this.loop.controlsSession(session),
        loopInTheWay: (session) => this.loop.isInTheWay(session),
        config: () => readConfig(dir, options),
      });
      return this.loaded;
    });
    return this.loading;
  }

  async userMessage({ session, agentModel, text }: Caller & { text: string }): Promise<ParsedMessage | undefined> {
    const { dir, options } = this.wiring;
    const named = QUERIES.filter((name) => text.includes(name));
    if (named.length > 0) this.named.set(session, named);
    else this.named.delete(session);
    const isForUs = this.of(session) || MAY_HAVE_MARKERS.test(text) || options.roles || mayBeInUse(dir, session);
    return isForUs ? (await this.load()).hear(session, text, agentModel) : undefined;
  }

  offered(session: string): string[] {
    const runs = this.loaded?.runs(session) ?? [];
    if (runs.some((run) => run.is("running"))) return ["signal", "todowrite", ...QUERIES];
    return runs.length > 0 ? QUERIES : (this.named.get(session) ?? []);
  }

  system(session: string): string | undefined {
    return this.of(session)?.system();
  }

  async afterTool(call: ToolCall, output: string): Promise<void> {
    const root = this.wiring.family.rootOf(call.session);
    await this.of(root)?.tool(asToolEvent(call, output), root !== call.session);
  }

  hear(event: HostEvent): void {
    const { session } = event;
    if (event.type === "titled") this.of(session)?.roster.sessionStore.caption({ title: event.title });
    if (event.type === "said") this.of(session)?.said(event.text);
    if (event.type === "deleted") this.forget(session).catch((error) => this.wiring.host.log("warn", messageOf(error)));
  }

  /** Passes an OpenCode event to the observers that name it. An event with no session goes to all sessions. */
  observe(type: string, properties: Record<string, unknown>, session: string | undefined): void {
    if (session) this.of(this.wiring.family.rootOf(session))?.event(type, properties);
    else for (const conversation of this.loaded?.conversations.values() ?? []) conversation.event(type, properties);
  }

  async close(): Promise<void> {
    await this.loaded?.close();
  }

  private of(session: string): Conversation | undefined {
    return this.loaded?.conversations.get(session);
  }

  /** Opens the session's stored functions. After a restart, a turn may begin without a message from the user. */
  async stored(session: string, agentModel: AgentModel): Promise<Conversation | undefined> {
    if (this.of(session) || !existsSync(sessionFolder(this.wiring.dir, session))) return this.of(session);
    return (await this.load()).open(session, agentModel);
  }

  private async forget(session: string): Promise<void> {
    if (this.of(session) || existsSync(sessionFolder(this.wiring.dir, session)))
      await (await this.load()).forget(session);
  }

  private async approve({ session, agentModel }: Call): Promise<string | undefined> {
    if (this.loop.loopOf(session)?.can({ type: "approve", session, agentModel })) return undefined;
    const conversation = await this.stored(session, agentModel);
    // Reply with no text: the next prompt shows the approval, and a note would only delay that prompt.
    return (await conversation?.approve(agentModel)) ? "" : undefined;
  }

  private stop({ session }: Call): string | undefined {
    const rounds = this.of(this.wiring.family.rootOf(session))?.repeater.actor;
    rounds?.send({ type: "stop" });
    return rounds && !this.loop.runsIn(session) ? "The rounds of |loop| are ended." : undefined;
  }
}
