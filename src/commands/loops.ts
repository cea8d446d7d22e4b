import { EventEmitter } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { FILES, inStore } from "../base/files.ts";
import type { Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import { type Config, readConfig } from "../config/config.ts";
import { readPrompts } from "../config/prompts.ts";
import { findRepository, type Repository } from "../git/repository.ts";
import { type LoopContext, patched } from "../loop/context.ts";
import type { LoopEvent } from "../loop/events.ts";
import { Loop } from "../loop/loop.ts";
import { hasEnded, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { shareBudget } from "../loop/shared-budget.ts";
import { keepPast } from "../loop/store/past.ts";
import { readLoop } from "../loop/store/read.ts";
import { AT_REST, parseState, readStateText } from "../loop/store/state.ts";
import { isResting } from "../loop/store/store.ts";
import type { Sessions } from "../session/sessions.ts";
import { readStageFiles } from "../verify/stages/stage-files.ts";
import { backgroundOf, settingsDir } from "../workspace/background.ts";
import { Workspace } from "../workspace/workspace.ts";
import { checkHealth, requireNoLoop, requireWorkTreeFree, type Start } from "./health.ts";
import { register } from "./registry.ts";

/** Every command and hook goes through this class to read, start or send an event to a project's loop. */
export class Loops extends EventEmitter<{ opened: [Loop] }> {
  /** The loop as this process last saw it. Use `current()` to be sure that it is up to date. */
  loop?: Loop;
  private readonly mailbox = pLimit(1);

  constructor(
    readonly dir: string,
    readonly options: Record<string, unknown>,
    readonly sessions: Sessions,
  ) {
    super();
  }

  /** The loop's state, even if another process runs it. This takes no lock, and writes nothing. */
  async read(): Promise<Snapshot | undefined> {
    const stored = this.loop?.store.isHeld ? undefined : await readLoop(this.dir);
    return stored ?? this.loop?.snapshot;
  }

  /** Returns the loop, and restores it if its process has ended. Throws `Locked` if another process runs it. */
  current(): Promise<Loop | undefined> {
    return this.inTurn(() => this.refresh());
  }

  /** Reads the config. `checks` replaces the configured checks for one loop. */
  readConfig(checks?: Config["checks"]): Config {
    const config = readConfig(settingsDir(this.dir), this.options);
    return {
      ...config,
      ...(backgroundOf(this.dir) && { onDoubt: config.onDoubt ?? "flag" }),
      ...(checks && { checks }),
    };
  }

  /** The unfinished loop that belongs to this session. */
  in(session: string): Loop | undefined {
    const snapshot = this.loop?.snapshot;
    return snapshot?.status === "active" && snapshot.context.task.session === session && !snapshot.hasTag("ended")
      ? this.loop
      : undefined;
  }

  start(start: Start): Promise<Loop> {
    return this.inTurn(async () => {
      const last = await this.refresh();
      requireNoLoop(last?.snapshot);
      const config = this.readConfig(start.checks);
      const prompts = readPrompts(settingsDir(this.dir));
      const stages = readStageFiles(settingsDir(this.dir));
      const { repository, context } = await checkHealth(
        this.dir,
        this.sessions.host,
        { config, stages },
        start,
        last?.snapshot.context,
      );
      if (last) keepPast(this.dir, last.snapshot.context.id);
      register(repository, context.id);
      // A fleet's loop may bring its steps from another worker. It starts paused, and gets the user's answer.
      const value = context.plan.steps.length > 0 ? AT_REST.paused : undefined;
      const loop = this.open(repository, { value, context });
      if (start.queue) shareBudget(loop, start.queue);
      loop.environment.prompts = prompts;
      const answer = context.pause.offer ? "approve" : "resume";
      if (value) await loop.interrupt({ type: answer, session: start.session, agentModel: start.agentModel });
      // The caller may read the state file right after this returns.
      await loop.store.save();
      return loop;
    });
  }

  /** The user's stages are part of the chart. If their files have changed, a loop at rest is opened again with them. */
  withPresentStages(loop: Loop): Promise<Loop> {
    return this.inTurn(async () => {
      const { value, context } = loop.snapshot;
      const stages = readStageFiles(settingsDir(this.dir));
      if (isDeepStrictEqual(stages, context.task.stages) || loop !== this.loop || loop.store.isHeld) return loop;
      return this.open(
        loop.environment.workspace.repository,
        { value, context: patched(context, { task: { stages } }) },
        loop.store.text,
      );
    });
  }

  /** Sends an event, and returns what the loop says until it is stable. Returns undefined if the event is refused. */
  async send(name: string, event: LoopEvent): Promise<Message | undefined> {
    const loop = await this.current();
    if (loop?.snapshot.context.id !== name)
      throw new Problem("That loop has been replaced by another.", [{ command: "status", purpose: "see the new one" }]);
    const { repository } = loop.environment.workspace;
    if (!loop.can(event)) return undefined;
    if (event.type === "rollback" && hasEnded(phaseOf(loop.snapshot.value))) await requireWorkTreeFree(repository);
    register(repository, name);
    return loop.can(event) ? loop.deliver(event) : undefined;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.mailbox(() => this.sessions.load().then(work));
  }

  /** Reloads the loop from its state file, unless this process has the lock and so has the newest state. */
  private async refresh(): Promise<Loop | undefined> {
    if (this.loop?.store.isHeld) return this.loop;
    if (this.loop?.store.isLost()) this.forget();
    const text = readStateText(this.dir);
    if (text === undefined || text === this.loop?.store.text) return this.loop;
    const { keepAt, ...stored } = parseState(text);
    const savedAt = statSync(join(this.dir, FILES.state)).mtimeMs;
    const repository = await findRepository(this.dir);
    if (!repository)
      throw new Problem("The loop's git repository is gone. Restore it, or move .opencode/loop-state.json away.");
    if (keepAt) writeText(inStore(this.dir, keepAt.slice(FILES.store.length)), text);
    register(repository, stored.context.id);
    const loop = this.open(repository, stored, text);
    if (isResting(stored)) return loop;
    loop.send({ type: "restart", at: savedAt });
    await loop.untilStable();
    return loop;
  }

  private forget(): void {
    this.loop?.actor.stop();
    this.loop = undefined;
  }

  private open(repository: Repository, from: { value?: Snapshot["value"]; context: LoopContext }, text?: string): Loop {
    const { dir, sessions } = this;
    this.forget();
    // A broken prompt file must not keep a loop from being seen or stopped.
    const prompts = (name: string, values?: object): string => readPrompts(settingsDir(dir))(name, values);
    const workspace = new Workspace(repository, from.context.id);
    const loop = new Loop(
      {
        workspace,
        sessions,
        ownSessions: new Map(),
        prompts,
        readConfig: () => this.readConfig(from.context.task.checks),
      },
      from,
      text,
    );
    if (!from.value || !isResting({ ...from, value: from.value })) loop.store.hold();
    this.loop = loop;
    this.emit("opened", loop);
    loop.start();
    return loop;
  }
}
