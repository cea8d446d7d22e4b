import { EventEmitter } from "node:events";
import { type AnyActorRef, type AnyMachineSnapshot, type AnyStateMachine, createActor, waitFor } from "xstate";
import { type Chart, readChart } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import { messageOf } from "../project/problem.ts";
import type { Ending, Host, Prompt, Speaker } from "./host.ts";
import { newSession, type SessionContext, type SessionEvent, sessionWords } from "./words.ts";

interface Announcements {
  /** A turn is over. It has a prompt if it was LoopCraft's. */
  ended: [session: string, ending: Ending, prompt: Prompt | undefined];
  /** A session got its actor. */
  joined: [actor: AnyActorRef];
}

/** The actors of `machines/session.md`, and the way that everything else speaks in a session. */
export class Sessions extends EventEmitter<Announcements> {
  readonly chart: Chart = readChart("session");
  readonly actors = new Map<string, AnyActorRef>();
  private readonly machine: AnyStateMachine;

  constructor(readonly host: Host) {
    super();
    this.setMaxListeners(0);
    // Listeners may send to the same actor, and must see it in its next state.
    const announce = (session: string, ending: Ending, prompt?: Prompt): void =>
      queueMicrotask(() => this.emit("ended", session, ending, prompt));
    this.machine = compile(this.chart, sessionWords(host, announce));
  }

  private actor(session: string): AnyActorRef {
    const known = this.actors.get(session);
    if (known) return known;
    const actor = createActor(this.machine, { input: newSession(session) });
    const forget = (ending: Ending): void => {
      this.actors.delete(session);
      this.emit("ended", session, ending, undefined);
    };
    actor.subscribe({
      complete: () => forget({ kind: "deleted", text: "" }),
      error: (error) => forget({ kind: "deleted", text: messageOf(error) }),
    });
    this.actors.set(session, actor);
    this.emit("joined", actor.start());
    return actor;
  }

  send(session: string, event: SessionEvent): void {
    this.actor(session).send(event);
  }

  context(session: string): SessionContext {
    return this.actor(session).getSnapshot().context;
  }

  is(session: string, tag: "quiet" | "ours" | "stopping"): boolean {
    return this.actors.get(session)?.getSnapshot().hasTag(tag) ?? false;
  }

  /** Sends a prompt once the slot is free, and says how its turn ended. The signal withdraws it, or stops the turn. */
  ask(session: string, prompt: Prompt, signal: AbortSignal): Promise<Ending> {
    return new Promise((resolve) => {
      const finish = (ending: Ending): void => {
        this.off("ended", hear);
        signal.removeEventListener("abort", withdraw);
        resolve(ending);
      };
      const hear = (where: string, ending: Ending, answered?: Prompt): void => {
        if (answered === prompt || (where === session && ending.kind === "deleted")) finish(ending);
      };
      const withdraw = (): void => {
        this.send(session, { type: "withdraw", prompt });
        if (!this.is(session, "stopping") || this.context(session).prompt !== prompt)
          finish({ kind: "aborted", text: "" });
      };
      if (signal.aborted) return resolve({ kind: "aborted", text: "" });
      this.on("ended", hear);
      signal.addEventListener("abort", withdraw);
      this.send(session, { type: "ask", prompt });
    });
  }

  /** Resolves when no turn is running. */
  quiet(session: string, signal?: AbortSignal): Promise<void> {
    return this.until(session, (snapshot) => snapshot.hasTag("quiet"), signal);
  }

  /** Shows text in the conversation as soon as no turn is running. */
  tell(session: string, text: string, speaker?: Speaker): void {
    this.actor(session).send({ type: "note", text, speaker });
  }

  /** Answers a command at once: as a note when the session is idle, else as a toast. */
  async reply(session: string, text: string, speaker?: Speaker): Promise<void> {
    await this.until(session, (snapshot) => !snapshot.matches("joining"));
    if (!this.is(session, "quiet")) return this.host.toast(text);
    this.actor(session).send({ type: "note", text, speaker, reply: true });
    await this.until(session, (snapshot) => !snapshot.matches("noting"));
  }

  private async until(
    session: string,
    reached: (snapshot: AnyMachineSnapshot) => boolean,
    signal?: AbortSignal,
  ): Promise<void> {
    await waitFor(this.actor(session), (snapshot) => snapshot.status !== "active" || reached(snapshot), { signal });
  }
}
