import { rm } from "node:fs/promises";
import { Problem } from "../base/problem.ts";
import { readPrompts } from "../config/prompts.ts";
import type { AgentModel } from "../session/host.ts";
import type { Environment } from "./environment.ts";
import { type Focus, graph } from "./graph.ts";
import { Catalog } from "./load/catalog.ts";
import { sessionFolder } from "./load/paths.ts";
import { listing, stateTable } from "./reports.ts";
import { Conversation } from "./run/conversation.ts";
import type { FunctionRun } from "./run/run.ts";
import { PAUSING_SIGNALS } from "./run/tool-names.ts";

/** The functions of one project, in all of its sessions. */
export class Functions {
  readonly conversations = new Map<string, Conversation>();
  private readonly catalog: Catalog;

  constructor(private readonly environment: Environment) {
    this.catalog = new Catalog(environment.dir);
    environment.sessions.on("ended", (session, ending) => void this.conversations.get(session)?.ended(ending));
  }

  /** Opens a session's functions, and restores any that were stored. */
  open(session: string, agentModel: AgentModel, withMessage = false): Conversation {
    const conversation =
      this.conversations.get(session) ??
      new Conversation(this.environment, this.catalog, session, agentModel, withMessage);
    this.conversations.set(session, conversation);
    return conversation;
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
    const pausing = PAUSING_SIGNALS.includes(type);
    const heard = this.runs(session).some((run) => run.is("running"));
    const text = readPrompts(this.environment.dir)("function-signal", { type, heard, pausing });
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
}
