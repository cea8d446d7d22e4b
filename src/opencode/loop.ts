import { existsSync } from "node:fs";
import { join } from "node:path";
import { FILES } from "../base/files.ts";
import type { Message } from "../base/message.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import type { Variables } from "../base/variables.ts";
import type * as Engine from "../commands/index.ts";
import type { LoopCommand } from "../loop/command.ts";
import type { Caller } from "../loop/events.ts";
import type { Loop } from "../loop/loop.ts";
import type { Snapshot } from "../loop/report/status.ts";
import type { Line } from "../session/panel.ts";
import { isOpenCodeConfig } from "./config-files.ts";
import { filesOf, type HostEvent, type ModelCall, type ToolCall } from "./host.ts";
import { refusalText } from "./refusal.ts";
import type { Wiring } from "./wiring.ts";

export type LoadedEngine = typeof Engine & { loops: Engine.Loops };

/**
 * The loop's text in one turn. Changing the system prompt inside a turn invalidates the provider's cache, and Claude's
 * earlier thinking. So `system` is fixed at the turn's first call, and a later hint goes after the newest tool result.
 */
interface TurnText {
  turn: string;
  system?: string;
  hintsSent: number;
  /** The text to add to the history, keyed by the id of the item that each piece follows. */
  added: Map<string, string>;
}

/** Connects the loop to OpenCode. The loop's code is loaded only when the project has a loop, or gets one. */
export class LoopFeature {
  private loaded?: LoadedEngine;
  /** Resolves once the stored loop is restored. A loop that was running when OpenCode ended is then paused. */
  private readonly restored: Promise<void>;
  private readonly texts = new Map<string, TurnText>();

  constructor(private readonly wiring: Wiring) {
    this.restored = this.restore();
  }

  async load(): Promise<LoadedEngine> {
    const { dir, options, sessions } = this.wiring;
    if (this.loaded) return this.loaded;
    const engine = await import("../commands/index.ts");
    const { loopLines } = await import("../view/lines.ts");
    await sessions.load();
    const show = (loop: Loop): void => this.showInSidebar(loop, () => loopLines(loop.snapshot));
    this.loaded ??= { ...engine, loops: new engine.Loops(dir, options, sessions).on("opened", show) };
    return this.loaded;
  }

  /** If the loop is resumed in another session, its lines move there. */
  private showInSidebar(loop: Loop, lines: () => Line[]): void {
    const { sidebar } = this.wiring;
    let home = loop.snapshot.context.task.session;
    sidebar.show(home, "loop", lines);
    loop.on("changed", () => {
      const { session } = loop.snapshot.context.task;
      if (session !== home) sidebar.show(home, "loop", () => []);
      home = session;
      sidebar.show(home, "loop", lines);
    });
  }

  /** The unfinished loop that this session belongs to. A subagent's session belongs to its parent's loop. */
  loopOf(session: string): Loop | undefined {
    return this.loaded?.loops.in(this.wiring.family.rootOf(session));
  }

  /** Whether this session has a loop in the state file. That loop may have ended, or run in another process. */
  async storedLoopOf(session: string): Promise<{ hasEnded: boolean } | undefined> {
    await this.restore();
    const snapshot = await this.loaded?.loops.read().catch(() => undefined);
    if (!this.loaded || snapshot?.context.task.session !== this.wiring.family.rootOf(session)) return undefined;
    return { hasEnded: this.loaded.hasEnded(this.loaded.phaseOf(snapshot.value)) };
  }

  /** Whether the session's loop runs or awaits approval. In both cases, only the loop may prompt the agent. */
  controlsSession(session: string): boolean {
    return this.loopOf(session)?.snapshot.matches("paused") === false;
  }

  runsIn(session: string): boolean {
    return this.loopOf(session)?.snapshot.hasTag("running") ?? false;
  }

  /** Whether this session has an unfinished loop, or any process runs one in the work tree. */
  async isInTheWay(session: string): Promise<boolean> {
    if (this.loopOf(session)) return true;
    const { findRepository } = await import("../git/repository.ts");
    const { isLocked } = await import("../workspace/lock.ts");
    const repository = await findRepository(this.wiring.dir);
    return repository !== undefined && isLocked(repository);
  }

  /** Loads the state file. An error is only logged here, and is shown to the user at their next command. */
  private async restore(): Promise<void> {
    try {
      if (existsSync(join(this.wiring.dir, FILES.state))) await (await this.load()).loops.current();
    } catch (error) {
      this.wiring.host.log("warn", messageOf(error));
    }
  }

  async execute(command: LoopCommand, caller: Caller): Promise<Message> {
    const { execute, loops } = await this.load();
    await this.restored;
    const session = this.wiring.family.rootOf(caller.session);
    if (command.type === "approve") await this.requireAgentAtRest(await loops.read(), "approve");
    // Set the title first, or OpenCode would call the model to make a title.
    const title = command.type === "start" && oneLine(command.goal.replace(/^\s*#+ (.*)[\s\S]*/, "$1"), 60);
    if (title) await this.wiring.host.setDefaultTitle(session, `Loop: ${title}`);
    return execute(loops, { session, agentModel: caller.agentModel }, command);
  }

  /**
   * Refuses an approval or a revision during the agent's turn, because the agent may have sent it. Other phases need no
   * such check: the agent can run no command while a plan waits, and a running loop accepts neither.
   */
  async requireAgentAtRest(snapshot: Snapshot | undefined, command: "approve" | "revise"): Promise<void> {
    if (!snapshot || !["paused", "done", "stopped"].includes(this.loaded?.phaseOf(snapshot.value) ?? "")) return;
    if (await this.wiring.host.isBusy(snapshot.context.task.session))
      throw new Problem(`Nothing was ${command}d, since the agent is still at work in the loop's session.`, [
        { command, purpose: "try again, once its turn has ended or you have interrupted it" },
      ]);
  }

  async userMessage({ session, text }: { session: string; text: string }): Promise<void> {
    await this.restore();
    const loop = this.loopOf(session);
    if (loop?.can({ type: "user_message", text })) await loop.interrupt({ type: "user_message", text });
  }

  offered(session: string): string[] {
    const loop = this.loopOf(session);
    if (this.wiring.family.rootOf(session) !== session) return loop?.environment.ownSessions.get(session)?.tools ?? [];
    if (this.loaded && loop) return this.loaded.toolsOffered(loop);
    // After its loop has ended, the agent can still be asked about the report.
    return this.lastLoopOf(session) ? ["loop_start", "loop_status"] : ["loop_start"];
  }

  /** Returns the hints to add to the call's history, keyed by the id of the item that each hint follows. */
  async beginCall({ session, turn, newest }: ModelCall): Promise<TurnText["added"]> {
    const loop = this.wiring.family.isOurs(session) ? undefined : this.loopOf(session);
    if (loop?.snapshot.hasTag("holds_turn")) await loop.untilStable("holds_turn");
    const all = loop?.snapshot.context.task.hints ?? [];
    let text = this.texts.get(session);
    if (text?.turn !== turn)
      text = { turn, system: loop && this.loaded?.systemText(loop), hintsSent: all.length, added: new Map() };
    this.texts.set(session, text);
    const hints = all.slice(text.hintsSent);
    if (loop && newest && hints.length > 0) {
      text.added.set(newest, `${text.added.get(newest) ?? ""}\n\n${loop.environment.prompts("hints", { hints })}`);
      text.hintsSent = all.length;
    }
    return text.added;
  }

  system(session: string): string | undefined {
    return this.texts.get(session)?.system;
  }

  /** The text that a compaction of this session must keep. */
  compactionText(session: string): string | undefined {
    const loop = this.loaded?.loops.in(session);
    return loop && this.loaded?.compactionText(loop);
  }

  /** The loop that this session belongs to, even if it has ended. */
  private lastLoopOf(session: string): Loop | undefined {
    const loop = this.loaded?.loops.loop;
    return loop?.snapshot.context.task.session === this.wiring.family.rootOf(session) ? loop : undefined;
  }

  /** The extra variables for a shell of this session. After the loop's end, only the agent's shells get them. */
  shellVariables(session: string, isAgents: boolean): Record<string, string> {
    const loop = isAgents ? this.lastLoopOf(session) : this.loopOf(session);
    return (loop && this.loaded?.agentEnvironment(loop)) ?? {};
  }

  /** The shell words that confine a command of this session's agent, if it works for a loop that has a sandbox. */
  shellPrefix(session: string, env: Variables): string | undefined {
    const loop = this.loopOf(session);
    return loop && this.loaded?.shellPrefix(loop, env);
  }

  /** What to add to the output of the agent's command, if the sandbox may have been in its way. */
  async noteOnCommand({ session, kind }: ToolCall, output: string, exitCode: unknown): Promise<string | undefined> {
    const loop = kind === "shell" && this.loopOf(session);
    if (!loop) return undefined;
    const { host, family } = this.wiring;
    return host.workFor(family.rootOf(session), async () => this.loaded?.noteOnCommand(loop, output, exitCode !== 0));
  }

  /** Returns the reason if the tool call is refused. */
  async refusalOfTool(call: ToolCall): Promise<string | undefined> {
    const { dir } = this.wiring;
    const loop = this.lastLoopOf(call.session);
    if (!loop) return undefined;
    const files = filesOf(call);
    const subjectOf = (kind: ToolCall["kind"]): string[] => (call.kind === kind && call.subject ? [call.subject] : []);
    const refusal = await this.loaded?.act(loop, {
      tool: call.name,
      readsOnly: call.kind === "read" || call.kind === "search",
      files,
      command: subjectOf("shell")[0],
      reads: subjectOf("read"),
      searches: subjectOf("search"),
    });
    if (refusal || !this.loopOf(call.session)) return refusal;
    // After a move or an edit of OpenCode's config, the turn would go on where LoopCraft cannot see it.
    if (call.kind === "relocate") return refusalText(dir, "relocate");
    return files.some((file) => isOpenCodeConfig(dir, file)) ? refusalText(dir, "settings") : undefined;
  }

  hear(event: HostEvent): void {
    const { family, sessions } = this.wiring;
    const { session } = event;
    const loop = this.loopOf(session);
    if (event.type === "deleted") this.texts.delete(session);
    if (event.type === "asked" || event.type === "answered" || event.type === "refused") loop?.send(event);
    if (event.type !== "usage") return;
    const last = this.lastLoopOf(session);
    const role = last?.environment.ownSessions.get(session);
    const payer = loop ?? (role && last);
    const ours = family.isOurs(session) || sessions.is(family.rootOf(session), "ours");
    payer?.send({ ...event, ours, isTesters: role === this.loaded?.ROLES.tester });
  }

  /** Pauses and closes the loop. A running turn is aborted, because nothing would guard that turn afterwards. */
  async close(): Promise<void> {
    const { loops } = this.loaded ?? {};
    const loop = loops?.loop;
    if (!loops || !loop) return;
    if (loop.snapshot.matches({ paused: "chatting" })) {
      await this.wiring.host.abort(loop.snapshot.context.task.session);
      loop.send({ type: "restart" });
    }
    await loop.close();
    loops.loop = undefined;
  }
}
