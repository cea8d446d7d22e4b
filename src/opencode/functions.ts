import { existsSync } from "node:fs";
import { messageOf } from "../base/problem.ts";
import type { Functions } from "../functions/functions.ts";
import { mayBeInUse, sessionFolder } from "../functions/load/paths.ts";
import type { Conversation, ParsedMessage } from "../functions/run/conversation.ts";
import { asToolEvent } from "../functions/run/tool-names.ts";
import type { Caller } from "../loop/events.ts";
import type { AgentModel } from "../session/host.ts";
import type { HostEvent, ToolCall } from "./host.ts";
import type { LoopFeature } from "./loop.ts";
import type { Wiring } from "./wiring.ts";

const MAY_HAVE_MARKERS = /^[ \t"]*\|/m;
const QUERIES = ["function_state", "function_graph"];

/** Connects the functions to OpenCode. Their code is loaded only when a session may use them. */
export class FunctionsFeature {
  loaded?: Functions;
  /** The tools that a session's last message asked for by name. */
  private readonly named = new Map<string, string[]>();

  constructor(
    private readonly wiring: Wiring,
    private readonly loop: LoopFeature,
  ) {}

  async load(): Promise<Functions> {
    const { dir, options, sessions, sidebar } = this.wiring;
    if (this.loaded) return this.loaded;
    const { Functions } = await import("../functions/functions.ts");
    const { readConfig } = await import("../config/config.ts");
    const { functionLines } = await import("../view/lines.ts");
    await sessions.load();
    this.loaded ??= new Functions({
      dir,
      sessions,
      loopRuns: (session) => this.loop.controlsSession(session),
      loopInTheWay: (session) => this.loop.isInTheWay(session),
      config: () => readConfig(dir, options),
      changed: (session) => sidebar.show(session, "functions", () => functionLines(this.loaded?.runs(session) ?? [])),
    });
    return this.loaded;
  }

  async userMessage({ session, agentModel, text }: Caller & { text: string }): Promise<ParsedMessage | undefined> {
    const { dir, options } = this.wiring;
    const named = QUERIES.filter((name) => text.includes(name));
    if (named.length > 0) this.named.set(session, named);
    else this.named.delete(session);
    const isForUs = this.of(session) || MAY_HAVE_MARKERS.test(text) || options.roles || mayBeInUse(dir, session);
    return isForUs ? (await this.load()).open(session, agentModel, true).hear(text, agentModel) : undefined;
  }

  offered(session: string): string[] {
    const runs = this.loaded?.runs(session) ?? [];
    if (runs.some((run) => run.is("running"))) return ["signal", "todowrite", ...QUERIES];
    return runs.length > 0 ? QUERIES : (this.named.get(session) ?? []);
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

  of(session: string): Conversation | undefined {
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

  /** Returns whether a function has taken the approval. A loop that waits for an approval comes first. */
  async approve({ session, agentModel }: Caller): Promise<boolean | undefined> {
    if (this.loop.loopOf(session)?.can({ type: "approve", session, agentModel })) return false;
    return (await this.stored(session, agentModel))?.approve(agentModel);
  }

  /** Returns whether the rounds of `|loop|` were running. */
  stopRounds(session: string): boolean {
    const rounds = this.of(this.wiring.family.rootOf(session))?.repeater.actor;
    rounds?.send({ type: "stop" });
    return rounds !== undefined;
  }
}
