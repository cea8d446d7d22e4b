import { rejectOn } from "../base/abort.ts";
import { requireLock } from "../base/fence.ts";
import type { Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { Follower } from "../commands/follower.ts";
import { type Config, readConfig } from "../config/config.ts";
import type { AgentCommand, LoopCommand } from "../loop/command.ts";
import type { Driver, Place } from "../loop/driver.ts";
import { describeRest } from "../loop/report/messages.ts";
import type { AgentModel } from "../session/host.ts";
import type { Instance } from "./instance.ts";
import { instanceIn } from "./registry.ts";
import type { Wiring } from "./wiring.ts";

const POLL_MS = 250;

/** Sends commands to loops inside the OpenCode that runs this plugin. Each folder's instance is in this process. */
export class PluginDriver implements Driver {
  constructor(
    private readonly wiring: Wiring,
    private readonly agentModel: AgentModel,
  ) {}

  async readConfig(): Promise<Config> {
    return readConfig(this.wiring.dir, this.wiring.options);
  }

  async run(place: Place, command: AgentCommand | undefined, signal: AbortSignal): Promise<Message> {
    if (command) await this.give(place, command);
    return describeRest(await new Follower(place.dir).rest(signal, POLL_MS));
  }

  ask(place: Place, command: LoopCommand, signal: AbortSignal): Promise<Message> {
    return Promise.race([this.give(place, command), rejectOn(signal)]);
  }

  async give({ dir, snapshot }: Place, command: LoopCommand): Promise<Message> {
    const instance = await this.open(dir);
    const { session: known, agentModel = this.agentModel } = snapshot?.context.task ?? {};
    const session = await this.wiring.host.sessionIn(dir, known);
    requireLock();
    const { outcome, ...said } = await instance.receive(command, { session, agentModel });
    if (outcome === "refused") throw new Problem(said.text, said.next);
    return said;
  }

  async release(dir: string): Promise<void> {
    if (instanceIn(dir)) await this.wiring.host.closeFolder(dir);
  }

  /** Loads the plugin in a worktree. Throws if that fails, because the worktree's session would run unguarded. */
  async open(dir: string): Promise<Instance> {
    if (!instanceIn(dir)) await this.wiring.host.openFolder(dir);
    const instance = instanceIn(dir);
    if (!instance) throw new Problem(`OpenCode did not load LoopCraft in ${dir}, so nothing was run there.`);
    return instance;
  }
}
