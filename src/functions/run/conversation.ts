import pLimit from "p-limit";
import type { AnyActorRef } from "xstate";
import { messageOf } from "../../base/problem.ts";
import { type Prompts, readPrompts } from "../../config/prompts.ts";
import type { AgentModel, Ending } from "../../session/host.ts";
import type { Environment, SessionEnvironment } from "../environment.ts";
import type { ToolEvent } from "../handler-api.ts";
import type { Catalog } from "../load/catalog.ts";
import { Repeater } from "../rounds/repeater.ts";
import { answersTo, applyMessage, asksForRounds, markersOf } from "./activation.ts";
import { systemText } from "./briefing.ts";
import { commandsOf, runCommands } from "./commands.ts";
import { USER_CONDITIONS } from "./conditions.ts";
import { startContinuation } from "./continuation.ts";
import { CHANGING_TOOLS } from "./evidence.ts";
import { observe } from "./observers.ts";
import { Roster } from "./roster.ts";
import type { FunctionRun } from "./run.ts";
import { PAUSING_SIGNALS } from "./tool-names.ts";
import { closeTurn, hearTool } from "./turn.ts";

/** A user's message after the functions have removed its markers. */
export interface ParsedMessage {
  text: string;
  /** Shown to the user with the message. The model does not get them. */
  notes: string[];
  /** If set, the model gets this in place of `text`. */
  instead?: string;
}

function waitsForApproval(run: FunctionRun): boolean {
  const conditions = [run.awaited, ...run.definition.transitions.map(({ when }) => when)];
  return conditions.some((each) => each && !run.holds(each) && run.holds(each, USER_CONDITIONS));
}

/** The functions of one session. Events are handled one at a time and in order, because handlers may be slow. */
export class Conversation {
  readonly roster: Roster;
  readonly repeater: Repeater;
  readonly continuation: AnyActorRef;
  private readonly environment: SessionEnvironment;
  private readonly mailbox = pLimit(1);
  /** Collects the notes that arise while a user's message is read. They are shown with that message. */
  private notes?: string[];
  /** Read at the first use, so an edit to a prompt takes effect with the next session. */
  private prompts?: Prompts;

  /** With `withMessage`, errors found while opening are shown with the next message that `hear` gets. */
  constructor(
    parent: Environment,
    catalog: Catalog,
    session: string,
    private agentModel: AgentModel,
    withMessage: boolean,
  ) {
    this.notes = withMessage ? [] : undefined;
    const tell = (text: string): void =>
      void (this.notes?.push(text) ?? parent.sessions.tell(session, text, this.agentModel));
    const warned = new Set<string>();
    this.environment = {
      ...parent,
      session,
      agentModel: () => this.agentModel,
      prompts: (name, values) => {
        this.prompts ??= readPrompts(parent.dir);
        return this.prompts(name, values);
      },
      tell,
      warn(text): void {
        if (!warned.has(text)) tell(text);
        warned.add(text);
      },
      toast: (text) => parent.sessions.host.toast(text),
    };
    this.roster = new Roster(this.environment, catalog, () => this.repeater.follow());
    this.repeater = new Repeater(this.environment, this.roster);
    this.continuation = startContinuation(this.environment, this.roster);
  }

  private post<Result>(work: () => Result | Promise<Result>): Promise<Result | undefined> {
    return this.mailbox(work).catch(
      (error): undefined => void this.environment.tell(`LoopCraft's functions: ${messageOf(error)}`),
    );
  }

  async hear(text: string, agentModel: AgentModel): Promise<ParsedMessage> {
    const parsed = await this.post(async () => {
      await this.catchUp();
      this.notes ??= [];
      this.agentModel = agentModel;
      this.continuation.send({ type: "user_message" });
      const parsed = this.read(text);
      await this.tryGates();
      return parsed;
    });
    const { notes = [] } = this;
    this.notes = undefined;
    return { text, ...parsed, notes };
  }

  private read(text: string): Omit<ParsedMessage, "notes"> {
    const marked = markersOf(this.environment, this.roster, text);
    const forRounds = asksForRounds(this.roster, marked);
    if (forRounds) this.repeater.task = marked.rest;
    applyMessage(this.environment, this.roster, marked);
    if (forRounds) return { text, instead: this.environment.prompts("function-rounds-aside") };
    // An empty message would break the request.
    return { text: [marked.rest || text, ...answersTo(this.roster, marked)].join("\n\n") };
  }

  /** Runs the gates' commands before the turn. Otherwise a function whose gate would open misses the whole turn. */
  private async tryGates(): Promise<void> {
    const gated = this.roster.running().filter((run) => run.is("gated") && commandsOf(run).length > 0);
    if (gated.length === 0 || this.environment.loopRuns(this.environment.session)) return;
    await this.environment.sessions.host.workFor(this.environment.session, () => runCommands(gated, this.environment));
    this.roster.evaluate();
  }

  /** If a message arrives before the previous turn's end is reported, that report never comes. So end the turn here. */
  private async catchUp(): Promise<void> {
    const open = this.roster.sessionStore.message && this.roster.running().length > 0;
    if (!open || this.continuation.getSnapshot().hasTag("checking")) return;
    if (await this.environment.sessions.host.isBusy(this.environment.session)) return;
    await closeTurn(this.roster);
    this.continuation.send({ type: "overtaken" });
  }

  /** Handles `/loop_approve`. Returns false, and does nothing, if no function was waiting for approval. */
  approve(agentModel: AgentModel): Promise<boolean | undefined> {
    return this.post(async () => {
      await this.catchUp();
      const { sessionStore } = this.roster;
      if (!this.roster.running().some(waitsForApproval)) return false;
      this.agentModel = agentModel;
      this.roster.rescan(agentModel.agent);
      sessionStore.message = { at: sessionStore.tick(), answer: "yes" };
      for (const run of this.roster.running()) run.send({ type: "user_message" });
      this.roster.evaluate();
      this.continuation.send({ type: "approved" });
      return true;
    });
  }

  said(text: string): void {
    if (this.roster.running().length > 0) this.roster.sessionStore.said.push(text);
  }

  async tool(call: ToolEvent, inChild: boolean): Promise<void> {
    if (CHANGING_TOOLS.includes(call.tool))
      this.repeater.actor?.send({ type: "change", call: JSON.stringify([call.tool, call.args]) });
    if (call.tool === "signal" && PAUSING_SIGNALS.includes(String(call.args.type)))
      this.continuation.send({ type: "pausing_signal" });
    await this.post(() => hearTool(this.roster, call, inChild));
  }

  /** One of OpenCode's own events, for observers that name its type. */
  event(on: string, args: Record<string, unknown>): void {
    if (!this.roster.running().some(({ definition }) => definition.observe.some((each) => each.on === on))) return;
    void this.post(() => {
      for (const run of this.roster.running()) observe(run, { on, args });
      this.roster.evaluate();
    });
  }

  async ended(ending: Ending): Promise<void> {
    if (ending.kind === "aborted") this.repeater.actor?.send({ type: "stop" });
    await this.post(async () => {
      await closeTurn(this.roster);
      this.continuation.send({ type: "ended", ending });
    });
  }

  /** The system text for one call to the model. Injected text is returned only once. */
  system(): string {
    const runs = this.roster.all();
    const text = systemText(runs, this.environment.prompts);
    const injected = runs.filter(({ memory }) => memory.injects.length > 0);
    for (const run of injected) run.learn({ injects: [] });
    if (injected.length > 0) this.roster.evaluate();
    return text;
  }

  /** Stops the actors, and waits for the queued events. */
  async close(): Promise<void> {
    this.continuation.stop();
    this.repeater.actor?.stop();
    await this.mailbox(() => {});
  }
}
