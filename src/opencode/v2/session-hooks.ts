import type { SessionContext, SessionPrompt, SessionRequest, SessionRetry } from "@opencode/plugin/promise/session";
import { isHeadless } from "../feed.ts";
import { fold } from "../fold.ts";
import { QUESTION } from "../host.ts";
import type { Adapter } from "./events.ts";
import { GOAL_PAUSED, pauseGoal } from "./goal.ts";
import { entriesOf, forTheModel, type HistoryEntry, messagesOf, newestOf, newMessages, turnOf } from "./history.ts";
import { marked, sourceOf } from "./origins.ts";
import { whyCallIsRefused } from "./refused-calls.ts";

/** OpenCode would retry ten times, for minutes. The loop has its own longer waits, and may have a fallback model. */
const MAX_RETRIES = 5;

/** The hooks around a session's messages and its calls to the model. Each translates and calls the instance. */
export class SessionHooks {
  /** The names of the tools that the plugin has added. */
  addedTools: string[] = [];

  constructor(private readonly adapter: Adapter) {}

  async prompt(message: SessionPrompt): Promise<void> {
    const { context, host, instance } = this.adapter;
    const { sessions, family } = instance.wiring;
    const session: string = message.sessionID;
    await instance.trackSession(session);
    if (family.rootOf(session) === session && sourceOf("user", message.metadata).special !== "goal") {
      const joins = sessions.is(session, "ours");
      const chapter = joins ? sessions.context(session).prompt?.chapter : undefined;
      const agentModel = await instance.reportingErrors(() => host.choiceIn(session));
      host.shells.forget(session);
      const parsed = agentModel && (await instance.userMessage({ session, agentModel, text: message.prompt.text }));
      if (parsed) message.prompt.text = parsed.text;
      // The session may have got its title before its functions were opened.
      const title = parsed && (await context.session.get({ sessionID: session })).title;
      if (title) instance.hear({ type: "titled", session, title });
      if (parsed?.notes.length) await host.note(session, { text: parsed.notes.join("\n\n") });
      const mark = marked({ kind: "user", joins, chapter, instead: parsed?.instead });
      if (joins || parsed?.instead) message.metadata = { ...message.metadata, ...mark };
    }
    host.sources.known(session).set(message.messageID, sourceOf("user", message.metadata));
  }

  async context(call: SessionContext): Promise<void> {
    const { host, instance } = this.adapter;
    const session: string = call.sessionID;
    const entries = fold(await this.admit(call), ({ source }) => source);
    const turn = turnOf(entries);
    if (host.turns.of(session).offered?.turn !== turn) {
      const agentModel = { agent: call.agent, model: `${call.model.providerID}/${call.model.id}` };
      await instance.reportingErrors(() => instance.functions.stored(session, agentModel));
      host.turns.of(session).offered = { turn, names: instance.offered(session) };
    }
    this.hideTools(call);
    if (isHeadless) delete call.tools[QUESTION];
    const newest = newestOf(entries);
    const added = await instance.reportingErrors(() => instance.loop.beginCall({ session, turn, newest }));
    call.messages = messagesOf(entries, added);
    const text = await instance.system(session);
    if (text) call.system.push({ type: "text", text });
    host.turns.of(session).isRunning = true;
  }

  async compaction(call: SessionContext): Promise<void> {
    await this.outsideTurn(call);
    this.hideTools(call);
    const text = this.adapter.instance.loop.compactionText(call.sessionID);
    if (text) call.system.push({ type: "text", text });
  }

  /** For a call outside any turn, such as the call that makes a title. */
  async outsideTurn(call: SessionRequest): Promise<void> {
    const entries = forTheModel(await entriesOf(call, this.adapter.host.sources));
    call.messages = messagesOf(fold(entries, ({ source }) => source));
  }

  retry(retry: SessionRetry): void {
    const { host, instance } = this.adapter;
    const isOurTurn = instance.wiring.family.lineage(retry.sessionID).some((each) => host.isPrompting(each));
    if (!retry.decision.retry || !isOurTurn) return;
    // The first retry is the second attempt.
    const delay = retry.error.retryAfterMs ?? retry.decision.delay;
    retry.decision = retry.attempt > MAX_RETRIES + 1 ? { retry: false } : { retry: true, delay };
  }

  private hideTools({ sessionID, tools }: SessionContext): void {
    const offered = this.adapter.host.turns.of(sessionID).offered?.names ?? [];
    for (const name of this.addedTools) if (!offered.includes(name)) delete tools[name];
  }

  /** Returns the history that the model may get. Throws if the call is refused, which ends the turn. */
  private async admit(call: SessionContext): Promise<HistoryEntry[]> {
    const { context, host, instance } = this.adapter;
    const session: string = call.sessionID;
    await instance.trackSession(session);
    // The last call's cost may have spent the budget.
    await host.turns.until(session, ({ isInCall }) => !isInCall);
    const all = await entriesOf(call, host.sources);
    const isBarred = ({ source }: HistoryEntry): boolean =>
      source.special === "goal" && instance.loop.controlsSession(session);
    if (newMessages(all).some(isBarred) && (await pauseGoal(context, session))) host.toast(GOAL_PAUSED, "warning");
    const entries = forTheModel(all.filter((entry) => !isBarred(entry)));
    const isStopping = await instance.delayIfStopping(session);
    const why = isStopping
      ? "LoopCraft has stopped this turn."
      : await whyCallIsRefused(this.adapter, session, entries);
    if (why === undefined) return entries;
    host.turns.of(session).wasCutShort = true;
    throw new Error(why);
  }
}
