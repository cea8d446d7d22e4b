import { EventEmitter } from "node:events";
import { rm } from "node:fs/promises";
import type { AnyActorRef } from "xstate";
import { messageOf, Problem } from "../base/problem.ts";
import type { Chart } from "../chart/chart.ts";
import { Config } from "../config/config.ts";
import { type Prompts, readPrompts } from "../config/prompts.ts";
import type { AgentModel } from "../session/host.ts";
import type { Environment } from "./environment.ts";
import { type Focus, graph } from "./graph.ts";
import { Catalog, type Library, type Recent } from "./load/catalog.ts";
import { sessionFolder } from "./load/paths.ts";
import { listing, stateTable } from "./reports.ts";
import { Conversation, type ParsedMessage } from "./run/conversation.ts";
import type { FunctionRun } from "./run/run.ts";
import { PAUSING_SIGNALS } from "./run/signals.ts";

interface Announcements {
  /** A new actor was created for a function, or for a session's continuation or rounds. */
  joined: [session: string, actor: AnyActorRef, chart: Chart, name: string];
  /** The result of `runs` has changed for this session. */
  changed: [session: string];
}

/** The functions of one project, in all of its sessions. */
export class Functions extends EventEmitter<Announcements> {
  readonly conversations = new Map<string, Conversation>();
  private readonly catalog: Catalog;
  private prompts?: Prompts;

  constructor(private readonly environment: Environment) {
    super();
    this.catalog = new Catalog(environment.dir);
    environment.sessions.on("ended", (session, ending) => void this.conversations.get(session)?.ended(ending));
  }

  /** Opens a session's functions, and restores any that were stored. */
  open(session: string, agentModel: AgentModel, withMessage = false): Conversation {
    const known = this.conversations.get(session);
    if (known) return known;
    // An edit to a prompt takes effect with the next session.
    this.prompts = undefined;
    const owner = {
      ...this.environment,
      scan: this.scan.bind(this),
      prompts: this.fill.bind(this),
      joined: (actor: AnyActorRef, chart: Chart, name: string): void =>
        void this.emit("joined", session, actor, chart, name),
      changed: (): void => void this.emit("changed", session),
    };
    const conversation = new Conversation(owner, session, agentModel, withMessage);
    this.conversations.set(session, conversation);
    return conversation;
  }

  hear(session: string, text: string, agentModel: AgentModel): Promise<ParsedMessage> {
    return this.open(session, agentModel, true).hear(text, agentModel);
  }

  /** The functions that have been activated in an open session, by priority. */
  runs(session: string): FunctionRun[] {
    return this.conversations.get(session)?.roster.all() ?? [];
  }

  state(session: string): string {
    return stateTable(this.runs(session));
  }

  /** The answer to the `signal` tool. Throws if no function is running. */
  acknowledge(session: string, type: string): string {
    const heard = this.runs(session).some((run) => run.is("running"));
    const text = this.fill("function-signal", { type, heard, pausing: PAUSING_SIGNALS.includes(type) });
    if (!heard) throw new Problem(text);
    return text;
  }

  graph(agent: string, focus: Focus): string {
    return graph(this.catalog.scan(agent, this.environment.config()), focus);
  }

  list(session: string, agentModel: AgentModel): string {
    const { roster } = this.open(session, agentModel);
    roster.rescan(agentModel.agent);
    return listing(roster.library, roster.all());
  }

  /** Removes the functions and the stored state of a deleted session. */
  async forget(session: string): Promise<void> {
    const conversation = this.conversations.get(session);
    this.conversations.delete(session);
    await conversation?.close();
    await rm(sessionFolder(this.environment.dir, session), { recursive: true, force: true });
  }

  async close(): Promise<void> {
    const open = [...this.conversations.values()];
    this.conversations.clear();
    await Promise.all(open.map((conversation) => conversation.close()));
  }

  private fill(name: string, values?: object): string {
    this.prompts ??= readPrompts(this.environment.dir);
    return this.prompts(name, values);
  }

  /** Warns of an invalid config or role file. The functions that do not depend on that file stay usable. */
  private scan(agent: string, warn: (text: string) => void, recent?: Recent): Library {
    let config = Config.parse({});
    try {
      config = this.environment.config();
    } catch (error) {
      warn(messageOf(error));
    }
    const library = this.catalog.scan(agent, config, recent);
    if (library.role.error) warn(library.role.error);
    return library;
  }
}
