import { EventEmitter } from "node:events";
import pLimit from "p-limit";
import { type AnyActorRef, type AnyMachineSnapshot, createActor, waitFor } from "xstate";
import { LockLost, underLock } from "../base/fence.ts";
import { asMessage, joined, type Message } from "../base/message.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { runShell } from "../base/shell.ts";
import { type Actor, compile } from "../chart/compile.ts";
import { restore } from "../chart/restore.ts";
import { mask, maskedJson } from "../verify/secrets.ts";
import { Locked } from "../workspace/lock.ts";
import { stagesOf } from "./change.ts";
import { chartWith } from "./chart.ts";
import type { LoopContext } from "./context.ts";
import type { LoopActor } from "./contracts.ts";
import type { Environment } from "./environment.ts";
import { type Event, type LoopEvent, Request, type Result } from "./events.ts";
import { loopImplementations } from "./machine.ts";
import { MESSAGES, noticeOf } from "./report/messages.ts";
import { phaseOf, type Snapshot, statusOf } from "./report/status.ts";
import { appendJournal } from "./store/journal.ts";
import { entryOf, milestonesOf } from "./store/milestones.ts";
import { isResting, Store } from "./store/store.ts";

const NOTIFY_MS = 30_000;

/** These phases go to the journal, but not to OpenCode's log. Each line of that log costs a request. */
const PASSING = ["preparing", "inspecting", "verifying", "committing"];

type Move = [from: string, to: string, guard: string];

/** Runs one loop's chart. It saves the state, writes the journal, and passes on the loop's messages. */
export class Loop extends EventEmitter<{ changed: [Snapshot]; said: [Message] }> {
  readonly actor: AnyActorRef;
  readonly store: Store;
  private readonly oneActorAtATime = pLimit(1);
  private running?: { done: Promise<unknown>; signal: AbortSignal };
  private readonly notifications = pLimit(1);

  /** With a `value`, the loop is restored in that state. `text` is the state file that it came from. */
  constructor(
    readonly environment: Environment,
    { value, context }: { value?: Snapshot["value"]; context: LoopContext },
    text?: string,
  ) {
    super();
    const implementations = loopImplementations(stagesOf(context), {
      perform: (actor) => this.perform(actor),
      tell: (message, context, event) => this.afterwards(() => this.tell(message, context, event)),
      notify: () => this.afterwards(() => this.notify()),
    });
    const machine = compile(chartWith(context.task.stages), implementations);
    this.actor = value ? restore(machine, value, context) : createActor(machine, { input: context });
    const holder = {
      loop: context.id,
      onRequest: (type: string, text: string): void => this.afterwards(() => this.takeRequest(type, text)),
      onLost: (): void => this.send({ type: "fault", error: new LockLost() }),
    };
    this.store = new Store(
      environment.workspace.repository,
      holder,
      () => this.actor.getPersistedSnapshot() as never,
      text,
    );
  }

  get snapshot(): AnyMachineSnapshot & Snapshot {
    return this.actor.getSnapshot();
  }

  start(): void {
    let last = this.store.text ? this.snapshot : undefined;
    const taken: Move[] = [];
    this.actor.system.inspect((seen) => {
      if (seen.actorRef !== this.actor) return;
      if (seen.type === "@xstate.microstep")
        for (const { source, target, guard } of seen._transitions)
          if (target?.[0]) taken.push([source.id, target[0].id, (guard as { type: string } | undefined)?.type ?? ""]);
      if (seen.type !== "@xstate.snapshot" || seen.snapshot === last || seen.snapshot.status === "stopped") return;
      const before = last;
      const moves = taken.splice(0);
      last = seen.snapshot as never;
      this.afterwards(() => this.record(seen.snapshot as never, seen.event as Event, moves, before));
    });
    this.actor.subscribe({ error: (error) => this.log(error) });
    this.actor.start();
  }

  send(event: LoopEvent): void {
    if (this.snapshot.status === "active") this.actor.send(event);
  }

  can(event: LoopEvent): boolean {
    return this.snapshot.status === "active" && this.snapshot.can(event);
  }

  /**
   * Takes the lock, sends an event, and waits for a stable state. Returns the loop's messages on the way there. With
   * `aloud`, those messages are shown in the loop's session instead.
   */
  async deliver(event: LoopEvent, how?: "aloud"): Promise<Message> {
    const said: Message[] = [];
    const hear = (message: Message): number => said.push(message);
    this.store.hold();
    if (!how) this.on("said", hear);
    this.send(event);
    await this.untilStable().finally(() => this.off("said", hear));
    return joined(...said);
  }

  /** Sends an event that cuts the running actor short, and waits for that to wind down. */
  async interrupt(event: LoopEvent): Promise<void> {
    const { running } = this;
    this.store.hold();
    this.send(event);
    await Promise.all([running?.signal.aborted && running.done.catch(() => {}), this.store.save()]);
  }

  /** Waits until the loop has left its transient states, and any state with the tag `past`, and has been saved. */
  async untilStable(past = "transient"): Promise<void> {
    await waitFor(
      this.actor,
      (snapshot) => snapshot.status !== "active" || !["transient", past].some((tag) => snapshot.hasTag(tag)),
    );
    await this.store.save().catch((error) => this.log(error));
  }

  /** Pauses the loop if it is running, and releases its lock. */
  async close(): Promise<void> {
    if (this.snapshot.hasTag("running")) this.send({ type: "restart" });
    await this.untilStable();
    await this.notifications(() => {});
    this.actor.stop();
    this.store.letGo();
  }

  /** Runs the work of a tool that the running actor's model has called. It is confined and aborted like that actor. */
  besideActor<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const signal = this.running?.signal ?? AbortSignal.abort();
    const { config } = this.snapshot.context.task;
    return this.forSession(() => this.environment.workspace.sandboxes.whileConfined(config, () => work(signal)));
  }

  private takeRequest(type: string, text: string): void {
    const { session, agentModel } = this.snapshot.context.task;
    this.send({ ...Request.parse({ ...JSON.parse(text || "{}"), type }), session, agentModel } as LoopEvent);
  }

  /** An actor waits for the one before it to wind down, and usually for the state that started it to be stored. */
  private perform(actor: LoopActor): Actor<LoopContext> {
    return (context, signal, arg) =>
      this.oneActorAtATime(async () => {
        if (!actor.needsNoSave?.(context, arg)) await this.store.save();
        signal.throwIfAborted();
        const run = (): Promise<Result> => actor.run(this.environment, context, signal, arg);
        const done = this.forSession(() =>
          this.environment.workspace.sandboxes.whileConfined(context.task.config, run),
        );
        this.running = { done, signal };
        return this.running.done.catch((error) => this.rethrow(error));
      });
  }

  private forSession<T>(work: () => Promise<T>): Promise<T> {
    return this.environment.sessions.host.workFor(this.snapshot.context.task.session, () =>
      underLock(this.store, work),
    );
  }

  /** An error becomes the reason of a pause, and may quote a hook's output. */
  private async rethrow(error: unknown): Promise<never> {
    if (error instanceof Problem)
      error.message = await mask(error.message, this.environment.workspace).catch(() => error.message);
    throw error;
  }

  /** Runs `work` after the current transition. An error in `work` is logged, and does not reach the chart. */
  private afterwards(work: () => unknown): void {
    Promise.resolve()
      .then(work)
      .catch((error) => this.log(error));
  }

  private log(error: unknown): void {
    this.environment.sessions.host.log("error", messageOf(error), { loop: this.snapshot.context?.id });
  }

  /** If a command is waiting, the message is its reply. Otherwise the message goes to the loop's session. */
  private tell(name: string, context: LoopContext, event: Event): void {
    const message = asMessage(MESSAGES[name]?.({ value: this.snapshot.value, context }, event) ?? "");
    if (message.text && !this.emit("said", message) && context.task.session)
      this.environment.sessions.tell(context.task.session, message, context.task.agentModel);
  }

  private notify(): void {
    const command = this.snapshot.context.task.config.notify;
    const status = statusOf(this.snapshot);
    const notice = noticeOf(this.snapshot);
    if (notice) this.environment.sessions.host.toast(notice, status.phase === "done" ? "info" : "warning");
    const run = async (): Promise<void> => {
      await this.store.save().catch(() => {});
      const input = await maskedJson(status, this.environment.workspace);
      const result = await runShell(command ?? "", {
        cwd: this.environment.workspace.dir,
        input,
        timeoutMs: NOTIFY_MS,
      });
      if (result.outcome !== "passed")
        this.environment.sessions.host.toast(`The notify command failed: ${result.output.slice(-300)}`, "warning");
    };
    if (command && !this.store.isLost())
      this.notifications(() => this.forSession(run)).catch((error) => this.log(error));
  }

  private async record(snapshot: Loop["snapshot"], event: Event, moves: Move[], before?: Snapshot): Promise<void> {
    const { context } = snapshot;
    const { phase, reason } = statusOf(snapshot);
    const entry = {
      ...entryOf(snapshot, event.type),
      moves: moves.map(([from, to]): [string, string] => [from, to]),
      detail: reason?.code ?? event.output?.outcome ?? event.tool,
    };
    const saved = snapshot.hasTag("running") ? this.store.saveSoon() : this.store.save();
    const more = {
      guards: moves.map(([, , guard]) => guard),
      ...(before && milestonesOf(event.type, before, snapshot)),
    };
    this.afterwards(() => {
      if (!this.store.isLost()) appendJournal(this.environment.workspace.dir, context.id, { ...entry, ...more });
    });
    if ((!before || phaseOf(before.value) !== phase) && !PASSING.includes(phase))
      this.environment.sessions.host.log("info", `LoopCraft: ${phase}`, { loop: context.id, ...entry });
    this.emit("changed", snapshot);
    // A running loop pauses if it cannot be saved. A resting loop can only show a toast.
    await saved.catch((error) => {
      const message = {
        text: `The loop's state could not be saved: ${messageOf(error)}`,
        next: [{ command: "resume", purpose: "go on, once that is fixed" }],
      };
      if (isResting(snapshot) && !(error instanceof Locked)) this.environment.sessions.host.toast(message, "error");
      throw error;
    });
  }
}
