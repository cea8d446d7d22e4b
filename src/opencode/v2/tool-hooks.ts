import { resolve } from "node:path";
import type { PermissionEvaluation } from "@opencode/plugin/promise/permission";
import type { ShellCreateBefore } from "@opencode/plugin/promise/shell";
import { filesOf, type ToolCall } from "../host.ts";
import type { Event } from "./api.ts";
import type { Listener } from "./events.ts";
import { callOf, outputOf, withObjectsAsText } from "./tools.ts";

const LEAVING = "external_directory";

interface Before {
  tool: string;
  readonly sessionID: string;
  readonly id: string;
  input: unknown;
}

type After = Readonly<Before> & { result?: { content?: Parameters<typeof outputOf>[0] } };

/** The hooks around a tool's call. */
export class ToolHooks {
  /** The calls that are running. The hooks for a shell and for a permission do not say which tool they serve. */
  private readonly running = new Map<string, ToolCall & { hasShell?: boolean }>();
  /** The folders that each open request is about, and those that the user has allowed for always. */
  private readonly asked = new Map<string, string[]>();
  private readonly allowed = new Set<string>();

  constructor(private readonly listener: Listener) {}

  async before(hook: Before): Promise<void> {
    const { instance } = this.listener;
    await instance.meet(hook.sessionID);
    const call = callOf(hook.sessionID, hook.tool, hook.input);
    // Any session can move any other.
    const moved = call.kind === "relocate" ? call.args.sessionID : undefined;
    await instance.beforeTool(
      typeof moved === "string" && instance.loop.loopOf(moved) ? { ...call, session: moved } : call,
    );
    const own = instance.tools.find(({ name }) => name === call.name);
    if (own) hook.input = withObjectsAsText(own, call.args);
    // A subagent in the background would be ended with the turn, before it had answered.
    if (call.kind === "subagent" && instance.loop.loopOf(call.session))
      hook.input = { ...call.args, background: false };
    this.running.set(hook.id, call);
  }

  async after({ sessionID, tool, id, input, result }: After): Promise<void> {
    const { instance } = this.listener;
    this.running.delete(id);
    if (!result) return;
    const call = callOf(sessionID, tool, input);
    await instance.afterTool(call, outputOf(result.content));
    // Functions may observe this event of OpenCode 1's.
    for (const file of filesOf(call))
      instance.functions.observe("file.edited", { file: resolve(instance.wiring.dir, file) }, sessionID);
  }

  /** A loop's shells, a subagent's too, get the variables that its checks get. */
  async shell(shell: ShellCreateBefore): Promise<void> {
    const { host, instance } = this.listener;
    const call = [...this.running.values()].find(
      ({ kind, subject, hasShell }) => kind === "shell" && subject === shell.command && !hasShell,
    );
    if (!call) return;
    call.hasShell = true;
    const root = instance.wiring.family.rootOf(call.session);
    if (root === call.session) host.shells.see(root, shell.env);
    if (!instance.loop.loopOf(root)) return;
    shell.env = { ...(await host.shells.variablesOf(root)), ...instance.loop.shellVariables(root) };
    if (call.args.background) host.backgroundShells.record(root, shell);
  }

  /** OpenCode 2 lets a tool write outside the project unasked. In a loop it asks, unless a rule of the user's decides. */
  async permission(asked: PermissionEvaluation): Promise<void> {
    const { action, effect, resources, sessionID, source } = asked;
    const call = source?.type === "tool" ? this.running.get(source.id) : undefined;
    const isWrite = call !== undefined && filesOf(call).length > 0;
    if (action !== LEAVING || effect !== "allow" || !isWrite || !this.listener.instance.loop.loopOf(sessionID)) return;
    const isRuled = await this.ruledBy(asked);
    if (!resources.every((folder) => this.allowed.has(folder) || isRuled(folder))) asked.effect = "ask";
  }

  hear({ type, data }: Event): void {
    if (type === "permission.asked" && data.action === LEAVING) this.asked.set(data.id, data.resources);
    if (type === "permission.replied") {
      if (data.reply === "always") for (const folder of this.asked.get(data.requestID) ?? []) this.allowed.add(folder);
      this.asked.delete(data.requestID);
    }
    // A call that was interrupted has no hook after it.
    if (type === "session.tool.failed") this.running.delete(data.id);
  }

  /** Whether a rule of the user's covers a folder. An agent's first rule is OpenCode's own, which allows all. */
  private async ruledBy({ sessionID, agent }: PermissionEvaluation): Promise<(folder: string) => boolean> {
    const { context } = this.listener;
    const [{ default: picomatch }, agents, session] = await Promise.all([
      import("picomatch"),
      context.agent.list(),
      context.session.get({ sessionID }),
    ]);
    const [, ...own] = agents.data.find(({ id }) => id === agent)?.permissions ?? [];
    const rules = [...own, ...(session.permissions ?? [])].filter(({ action }) => action === LEAVING || action === "*");
    return (folder) => rules.some(({ resource }) => picomatch.isMatch(folder, resource, { bash: true, dot: true }));
  }
}
