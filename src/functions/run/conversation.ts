import pLimit from "p-limit";
import type { AnyActorRef } from "xstate";
import { messageOf } from "../../base/problem.ts";
import type { Chart } from "../../chart/chart.ts";
import type { Condition } from "../../chart/condition.ts";
import type { Prompts } from "../../config/prompts.ts";
import type { AgentModel, Ending } from "../../session/host.ts";
import type { Environment, SessionEnvironment } from "../environment.ts";
import type { ToolEvent } from "../handler-api.ts";
import type { Library, Recent } from "../load/catalog.ts";
import { Repeater } from "../rounds/repeater.ts";
import { ROUNDS } from "../rounds/rounds.ts";
import { answersTo, applyMessage, asksForRounds, markersOf } from "./activation.ts";
import { systemText } from "./briefing.ts";
import { commandsOf, runCommands } from "./commands.ts";
import { ANSWERS } from "./conditions.ts";
import { CONTINUATION, startContinuation } from "./continuation.ts";
import { CHANGING_TOOLS } from "./evidence.ts";
import { observe } from "./observers.ts";
import { Roster } from "./roster.ts";
import type { Run } from "./run.ts";
import { PAUSING_SIGNALS } from "./signals.ts";
import { closeTurn, hearTool } from "./turn.ts";

/** What becomes of a user's message. */
export interface Reading {
  text: string;
  /** For the user alone, to be shown with the message. */
  notes: string[];
  /** If given, the model is sent this and not the text. */
  instead?: string;
}

interface Owner extends Environment {
  scan(agent: string, warn: (text: string) => void, recent?: Recent): Library;
  prompts: Prompts;
  joined(actor: AnyActorRef, chart: Chart, name: string): void;
  changed(): void;
}

function waitsForApproval(run: Run): boolean {
  const { gate, continue_until, transitions } = run.definition;
  const conditions = [run.is("gated") ? gate : continue_until, ...transitions.map(({ when }) => when)];
  return conditions.some((each?: Condition) => each && !run.holds(each) && run.holds(each, ANSWERS));
}

/** One session's events, taken one at a time in the order they came, since handlers may be slow. */
export class Conversation {
  readonly roster: Roster;
  readonly repeater: Repeater;
  readonly continuation: AnyActorRef;
  private readonly environment: SessionEnvironment;
  private readonly mailbox = pLimit(1);
  /** While a user's message is being read, what would be told travels with it. */
  private notes?: string[];
  private readonly warned = new Set<string>();

  /** With `withMessage`, what is found wrong on opening is told with the message that `hear` gets next. */
  constructor(
    owner: Owner,
    session: string,
    private agentModel: AgentModel,
    withMessage: boolean,
  ) {
    const { host } = owner.sessions;
    this.notes = withMessage ? [] : undefined;
    const tell = (text: string): void =>
      void (this.notes?.push(text) ?? owner.sessions.tell(session, text, this.agentModel));
    const warn = (text: string): void => void (this.warned.has(text) || (this.warned.add(text) && tell(text)));
    this.environment = {
      ...owner,
      session,
      agentModel: () => this.agentModel,
      tell,
      warn,
      toast: (text) => host.toast(text),
    };
    this.roster = new Roster(this.environment, {
      scan: (agent, recent) => owner.scan(agent, warn, recent),
      joined: ({ actor, chart, name }) => owner.joined(actor, chart, name),
      changed: (): void => {
        this.repeater.follow();
        owner.changed();
      },
    });
    this.repeater = new Repeater(this.environment, this.roster, (actor) => owner.joined(actor, ROUNDS, "rounds"));
    this.continuation = startContinuation(this.environment, this.roster);
    owner.joined(this.continuation, CONTINUATION, "continuation");
  }

  private post<Result>(work: () => Result | Promise<Result>): Promise<Result | undefined> {
    return this.mailbox(work).catch(
      (error): undefined => void this.environment.tell(`LoopCraft's functions: ${messageOf(error)}`),
    );
  }

  async hear(text: string, agentModel: AgentModel): Promise<Reading> {
    const reading = await this.post(async () => {
      await this.catchUp();
      this.notes ??= [];
      this.agentModel = agentModel;
      this.continuation.send({ type: "user_message" });
      const reading = this.read(text);
      await this.tryGates();
      return reading;
    });
    const { notes = [] } = this;
    this.notes = undefined;
    return { text, ...reading, notes };
  }

  private read(text: string): Omit<Reading, "notes"> {
    const marked = markersOf(this.environment, this.roster, text);
    const forRounds = asksForRounds(this.roster, marked);
    if (forRounds) this.repeater.task = marked.rest;
    applyMessage(this.environment, this.roster, marked);
    if (forRounds) return { text, instead: this.environment.prompts("function-rounds-aside") };
    // An empty message would break the request.
    return { text: [marked.rest || text, ...answersTo(this.roster, marked)].join("\n\n") };
  }

  /** A gate's command is run before the turn, or the function would miss all of it. */
  private async tryGates(): Promise<void> {
    const gated = this.roster.running().filter((run) => run.is("gated") && commandsOf(run).length > 0);
    if (gated.length === 0 || this.environment.loopRuns(this.environment.session)) return;
    await this.environment.sessions.host.workFor(this.environment.session, () => runCommands(gated, this.environment));
    this.roster.evaluate();
  }

  /** A message can come before the end of the turn before it has been announced, which it then never is. */
  private async catchUp(): Promise<void> {
    const open = this.roster.sessionStore.message && this.roster.running().length > 0;
    if (!open || this.continuation.getSnapshot().hasTag("checking")) return;
    if (await this.environment.sessions.host.isBusy(this.environment.session)) return;
    await closeTurn(this.roster);
    this.continuation.send({ type: "overtaken" });
  }

  /** `/loop_approve`. Says whether a function was waiting for it; if none was, it does nothing. */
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

  /** The text for one call to the model, which uses up what was injected. */
  system(): string {
    const runs = this.roster.all();
    const text = systemText(runs, this.environment.prompts);
    const injected = runs.filter(({ memory }) => memory.injects.length > 0);
    for (const run of injected) run.learn({ injects: [] });
    if (injected.length > 0) this.roster.evaluate();
    return text;
  }

  /** Ends all that runs, and resolves when the state is on disk. */
  async close(): Promise<void> {
    this.continuation.stop();
    this.repeater.actor?.stop();
    await this.mailbox(() => {});
  }
}
