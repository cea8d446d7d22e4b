import { appendFileSync, mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Message } from "../../base/message.ts";
import { dataHome, isSameFolder } from "../../base/paths.ts";
import { orNothing } from "../../base/problem.ts";
import { variables, withVariables } from "../../base/variables.ts";
import { type AgentModel, type Ending, type Note, type Prompt, type Severity, shownWith } from "../../session/host.ts";
import { readOnlyRules, requireAgentAndModels } from "../agents.ts";
import { Family } from "../family.ts";
import { type Metadata, type OpenCodeHost, reportToast } from "../host.ts";
import { instanceIn } from "../registry.ts";
import type { Context } from "./api.ts";
import { BackgroundShells } from "./background-shells.ts";
import { GOAL_PAUSED, pauseGoal } from "./goal.ts";
import { type Mark, marked, Sources, sourceOf } from "./origins.ts";
import type { TuiEvents } from "./rpc.ts";
import { select, selectionOf } from "./selection.ts";
import { inheritVariables, Shells } from "./shells.ts";
import { Turns } from "./turns.ts";

/** OpenCode unloads a folder after an idle hour, or sooner if the user has set a shorter time. */
const TOUCH_MS = 20_000;
const OPEN_MS = 60_000;

const READ_ONLY = readOnlyRules(["read", "grep", "glob"]);

/** OpenCode 2, through the plugin's context. */
export class HostV2 implements OpenCodeHost {
  readonly family = new Family();
  readonly turns = new Turns();
  readonly sources: Sources;
  readonly shells: Shells;
  readonly backgroundShells = new BackgroundShells();
  private readonly dir: string;
  /** The sessions with a turn that LoopCraft began, and the user's agent and model to restore after that turn. */
  private readonly prompting = new Map<string, AgentModel>();
  private touchedAt = Date.now();

  constructor(
    private readonly context: Context,
    private readonly toTui: (type: keyof TuiEvents, data: TuiEvents[keyof TuiEvents]) => Promise<void>,
    private readonly checkout: string,
  ) {
    this.dir = context.location.directory;
    this.sources = new Sources(context);
    this.shells = new Shells(context);
  }

  isPrompting(session: string): boolean {
    return this.prompting.has(session);
  }

  /** The agent and model that the user has chosen in a session. */
  async choiceIn(session: string): Promise<AgentModel> {
    return this.prompting.get(session) ?? selectionOf(this.context, session);
  }

  async prompt(sessionID: string, prompt: Prompt, notes: string[]): Promise<Ending> {
    const { context, turns } = this;
    const [chosen, hadGoal] = await Promise.all([selectionOf(context, sessionID), pauseGoal(context, sessionID)]);
    const shown = shownWith(prompt, hadGoal ? [GOAL_PAUSED, ...notes] : notes);
    this.prompting.set(sessionID, chosen);
    try {
      await select(context, sessionID, chosen, prompt.agentModel);
      turns.of(sessionID).isPromptDue = true;
      await this.post(sessionID, { kind: "prompt", chapter: prompt.chapter }, shown, prompt.text);
      await context.session.wait({ sessionID });
      // Wait for the events with the turn's cost and text before reporting the turn's end.
      await turns.until(sessionID, ({ isPromptDue, isRunning, ending }) => !isPromptDue && !isRunning && !!ending);
      return turns.of(sessionID).ending ?? { kind: "aborted", text: "" };
    } finally {
      // A session that LoopCraft created has no user's choice to restore. The session may also be deleted by now.
      if (!this.family.isOurs(sessionID)) await select(context, sessionID, prompt.agentModel, chosen).catch(() => {});
      this.prompting.delete(sessionID);
    }
  }

  note(session: string, { text, outcome }: Note): Promise<void> {
    return this.post(session, { kind: "note", outcome }, text, "");
  }

  async setDefaultTitle(sessionID: string, title: string): Promise<void> {
    const now = (await this.context.session.get({ sessionID })).title;
    if (!now || now.startsWith("New session - ")) await this.context.session.update({ sessionID, title });
  }

  toast(said: Message | string, variant?: Severity): void {
    this.toTui("toast", { ...reportToast(this.dir, said, variant), checkout: this.checkout }).catch(() => {});
  }

  navigate(from: string, to: string): Promise<void> {
    return this.toTui("navigate", { from, to });
  }

  async abort(sessionID: string): Promise<void> {
    await this.context.session.interrupt({ sessionID }).catch(() => {});
  }

  /** The turn may have ended although its event has not arrived yet. In that case `wait` returns at once. */
  async isBusy(sessionID: string): Promise<boolean> {
    if (!this.turns.of(sessionID).isRunning) return false;
    const isOver = await Promise.race([this.context.session.wait({ sessionID }).then(() => true), sleep(50, false)]);
    if (isOver) await this.turns.until(sessionID, ({ isRunning }) => !isRunning);
    return !isOver;
  }

  async lastEnding(session: string): Promise<Ending | undefined> {
    return this.turns.of(session).ending;
  }

  async turnText(session: string): Promise<string> {
    const { texts } = this.turns.of(session);
    return texts.map(({ text }) => text).join("\n");
  }

  async createChild(parentID: string, title: string, access: "read" | "all"): Promise<string> {
    const permissions = access === "read" ? READ_ONLY : undefined;
    const { id } = await this.context.session.create({ parentID, title, ...(permissions && { permissions }) });
    this.family.add(id, parentID, "ours");
    return id;
  }

  async parentOf(sessionID: string): Promise<string | undefined> {
    return (await this.context.session.get({ sessionID })).parentID;
  }

  async remove(sessionID: string): Promise<void> {
    await this.context.session.remove({ sessionID }).catch(() => {});
  }

  async metadataOf(sessionID: string): Promise<Metadata | undefined> {
    const session = await this.context.session.get({ sessionID }).catch(() => undefined);
    return session && (session.metadata ?? {});
  }

  async setMetadata(sessionID: string, metadata: Metadata): Promise<void> {
    await this.context.session.update({ sessionID, metadata: metadata as never });
  }

  async requireAble(agent: string, models: string[]): Promise<void> {
    const [agents, all] = await Promise.all([this.context.agent.list(), this.context.model.list()]);
    const known = all.data.map(({ providerID, id }) => `${providerID}/${id}`);
    requireAgentAndModels(agent, agents.data.find(({ id }) => id === agent)?.permissions ?? [], models, known);
  }

  async openFolder(directory: string): Promise<void> {
    const { bringSettings } = await import("./worktree-settings.ts");
    await bringSettings(directory, this.context.options);
    // Any request for a folder makes OpenCode load that folder, and then its plugins.
    await this.context.agent.list({ location: { directory } });
    for (const end = Date.now() + OPEN_MS; !instanceIn(directory) && Date.now() < end; ) await sleep(25);
  }

  /** A plugin cannot unload a folder, so this only closes the loop. OpenCode unloads the folder once it is idle. */
  async closeFolder(directory: string): Promise<void> {
    await instanceIn(directory)?.loop.close();
  }

  async sessionIn(directory: string, known: string | undefined): Promise<string> {
    const { session } = this.context;
    const found = known ? await session.get({ sessionID: known }).catch(() => undefined) : undefined;
    const isThere = found && isSameFolder(directory, found.location.directory);
    const { id } = isThere ? found : await session.create({ location: { directory } });
    if (isSameFolder(directory, this.dir)) return id;
    inheritVariables(id, variables());
    // The folder's providers may still be starting. A command waits for those, even a command that does not exist.
    await session.command({ sessionID: id, name: "loopcraft_ready", text: "" }).catch(() => {});
    return id;
  }

  async workFor<T>(session: string, work: () => Promise<T>): Promise<T> {
    const touching = setInterval(() => this.touch(session), TOUCH_MS / 4).unref();
    try {
      return await withVariables(await this.shells.variablesOf(this.family.rootOf(session)), work);
    } finally {
      clearInterval(touching);
    }
  }

  /** A running turn keeps a folder loaded. The only other way for a plugin to keep it loaded is to create a session. */
  touch(parentID: string): void {
    if (Date.now() < this.touchedAt + TOUCH_MS || this.turns.running.length > 0) return;
    this.touchedAt = Date.now();
    this.context.session
      .create({ parentID, title: "LoopCraft is at work" })
      .then(({ id }) => this.remove(id))
      .catch(() => {});
  }

  async endBackground(session: string): Promise<void> {
    const isSubagent = (each: string): boolean =>
      each !== session && this.family.rootOf(each) === session && !this.family.isOurs(each);
    await Promise.all(this.turns.running.filter(isSubagent).map((each) => this.abort(each)));
    this.backgroundShells.endAll(session);
  }

  /** OpenCode 2 gives a plugin no log, so warnings and errors go to a file. The journal has each loop's history. */
  log(level: "debug" | "info" | "warn" | "error", message: string, extra?: Record<string, unknown>): void {
    if (level === "debug" || level === "info") return;
    const line = JSON.stringify({ at: new Date(), level, dir: this.dir, message, ...extra });
    orNothing(() => {
      mkdirSync(dataHome(), { recursive: true });
      appendFileSync(dataHome("plugin.log"), `${line}\n`, { mode: 0o600 });
    });
  }

  /** The user sees `description`, and the model gets `text`. Only a prompt begins a turn. */
  private async post(sessionID: string, mark: Mark, description: string, text: string): Promise<void> {
    const metadata = marked(mark);
    const resume = mark.kind === "prompt";
    const { id } = await this.context.session.synthetic({ sessionID, text, description, metadata, resume });
    this.sources.known(sessionID).set(id, sourceOf("synthetic", metadata));
  }
}
