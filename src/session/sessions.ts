import { EventEmitter } from "node:events";
import type { AnyActorRef, AnyMachineSnapshot } from "xstate";
import { asMessage, forOpenCode, type Message, type Reply } from "../base/message.ts";
import { messageOf } from "../base/problem.ts";
import type { AgentModel, Ending, Host, Prompt } from "./host.ts";
import type { SessionContext, SessionEvent } from "./implementations.ts";
import type * as Machine from "./machine.ts";

type Test = (snapshot: AnyMachineSnapshot) => boolean;

interface Announcements {
  /** A turn is over. `prompt` is set if LoopCraft began the turn. */
  ended: [session: string, ending: Ending, prompt: Prompt | undefined];
  /** A message was shown to the user in a session. Replies to commands are not included. */
  told: [message: Message];
}

/** Runs an actor of `machines/session.md` for each session. All prompts and notes go through this class. */
export class Sessions extends EventEmitter<Announcements> {
  readonly actors = new Map<string, AnyActorRef>();
  private machine?: typeof Machine & { make(session: string): AnyActorRef };
  /** Before `load`, keeps the user's message that began each running turn. */
  private readonly unheard = new Map<string, SessionEvent>();

  constructor(readonly host: Host) {
    super();
    this.setMaxListeners(0);
  }

  /** Await this before sending a prompt or a note. The chart is loaded late, so an unused plugin stays cheap. */
  async load(): Promise<void> {
    const machine = await import("./machine.ts");
    // Listeners may send to the same actor, and must see it in its next state.
    const announce = (session: string, ending: Ending, prompt?: Prompt): void =>
      queueMicrotask(() => this.emit("ended", session, ending, prompt));
    this.machine ??= { ...machine, make: machine.sessionActors(this.host, announce) };
    for (const [session, message] of this.unheard) this.send(session, message);
    this.unheard.clear();
  }

  private get loaded(): NonNullable<Sessions["machine"]> {
    if (!this.machine) throw new Error("the sessions' chart is not loaded");
    return this.machine;
  }

  /** Passes on an event from OpenCode. A session gets its actor at the user's first message. */
  hear(session: string, event: SessionEvent): void {
    if (this.actors.has(session) || (this.machine && event.type === "user_message")) this.send(session, event);
    else if (event.type === "user_message") this.unheard.set(session, event);
    else if (event.type === "idle" || event.type === "deleted") this.unheard.delete(session);
  }

  private actor(session: string): AnyActorRef {
    const known = this.actors.get(session);
    if (known) return known;
    const actor = this.loaded.make(session);
    const forget = (ending: Ending): void => {
      this.actors.delete(session);
      this.emit("ended", session, ending, undefined);
    };
    actor.subscribe({
      complete: () => forget({ kind: "deleted", text: "" }),
      error: (error) => forget({ kind: "deleted", text: messageOf(error) }),
    });
    this.actors.set(session, actor);
    actor.start();
    return actor;
  }

  private send(session: string, event: SessionEvent): void {
    this.actor(session).send(event);
  }

  context(session: string): SessionContext {
    return this.actor(session).getSnapshot().context;
  }

  is(session: string, tag: "quiet" | "ours" | "stopping"): boolean {
    return this.actors.get(session)?.getSnapshot().hasTag(tag) ?? false;
  }

  /** Sends a prompt when the session is free, and returns how the turn ended. The signal cancels the prompt or turn. */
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
      this.emit("told", { text: prompt.label });
      this.send(session, { type: "ask", prompt });
    });
  }

  /** Resolves when no turn is running. */
  quiet(session: string, signal?: AbortSignal): Promise<void> {
    return this.until(session, (snapshot) => snapshot.hasTag("quiet"), signal);
  }

  /** Shows text in the conversation as soon as no turn is running. */
  tell(session: string, message: Message | string, agentModel?: AgentModel): void {
    this.emit("told", asMessage(message));
    this.actor(session).send({ type: "note", text: forOpenCode(message), agentModel });
  }

  /** Resolves when the notes that wait in idle sessions are posted. */
  async flush(): Promise<void> {
    const isPosted: Test = (snapshot) => !snapshot.matches({ free: "gathering" }) && !snapshot.matches("noting");
    await Promise.all([...this.actors.keys()].map((session) => this.until(session, isPosted)));
  }

  /** Answers a command at once: as a note when the session is idle, else as a toast. */
  async reply(session: string, reply: Reply, agentModel?: AgentModel): Promise<void> {
    await this.load();
    await this.until(session, (snapshot) => !snapshot.matches("joining"));
    if (!this.is(session, "quiet")) return this.host.toast(reply, reply.outcome === "refused" ? "warning" : "info");
    this.actor(session).send({ type: "note", text: forOpenCode(reply), agentModel, outcome: reply.outcome });
    await this.until(session, (snapshot) => !snapshot.matches("noting"));
  }

  private async until(session: string, reached: Test, signal?: AbortSignal): Promise<void> {
    const isOver: Test = (snapshot) => snapshot.status !== "active" || reached(snapshot);
    await this.loaded.waitFor(this.actor(session), isOver, { signal });
  }
}
