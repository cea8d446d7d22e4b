import { resolve } from "node:path";
import type { PermissionEvaluation } from "@opencode/plugin/promise/permission";
import type { ShellCreateBefore } from "@opencode/plugin/promise/shell";
import { CONFINE, wrapperOf } from "../../sandbox/shell-wrapper.ts";
import { filesOf, type ToolCall, textOfResult } from "../host.ts";
import type { Event } from "./api.ts";
import type { Adapter } from "./events.ts";
import { isProbe } from "./shells.ts";
import { callOf, withObjectsAsText } from "./tools.ts";

const OUTSIDE_PROJECT = "external_directory";

interface Before {
  tool: string;
  readonly sessionID: string;
  readonly id: string;
  input: unknown;
}

type After = Readonly<Before> & { result?: { content?: Parameters<typeof textOfResult>[0]; output?: unknown } };

/** The hooks around a tool's call. */
export class ToolHooks {
  /** The calls that are running. The hooks for a shell and for a permission do not say which tool they serve. */
  private readonly running = new Map<string, ToolCall & { hasShell?: boolean }>();
  /** `asked` has the folders of each open request for permission. `allowed` has those that the user always allows. */
  private readonly asked = new Map<string, string[]>();
  private readonly allowed = new Set<string>();

  constructor(private readonly adapter: Adapter) {}

  async before(hook: Before): Promise<void> {
    const { instance } = this.adapter;
    await instance.trackSession(hook.sessionID);
    const call = callOf(hook.sessionID, hook.tool, hook.input);
    // Any session can move any other session, so judge the call as one of the session that would move.
    const moved = call.kind === "relocate" ? call.args.sessionID : undefined;
    const movesLoop = typeof moved === "string" && instance.loop.loopOf(moved);
    await instance.beforeTool(movesLoop ? { ...call, session: moved } : call);
    const own = instance.tools.find(({ name }) => name === call.name);
    if (own) hook.input = withObjectsAsText(own, call.args);
    // A subagent in the background would be ended with the turn, before it had answered.
    if (call.kind === "subagent" && instance.loop.loopOf(call.session))
      hook.input = { ...call.args, background: false };
    this.running.set(hook.id, call);
  }

  async after(hook: After): Promise<void> {
    const { sessionID, tool, id, input, result } = hook;
    const { instance } = this.adapter;
    this.running.delete(id);
    if (!result) return;
    const call = callOf(sessionID, tool, input);
    const output = textOfResult(result.content);
    const note = await instance.afterTool(call, output, (result.output as { exit?: number } | undefined)?.exit);
    if (note) hook.result = { ...result, content: `${output}\n\n${note}` };
    // Only OpenCode 1 has this event, but functions may observe it on both versions.
    for (const file of filesOf(call))
      instance.functions.observe("file.edited", { file: resolve(instance.wiring.dir, file) }, sessionID);
  }

  /** The shells of a loop's agent and subagents get the same variables and sandbox as the loop's checks. */
  async shell(shell: ShellCreateBefore): Promise<void> {
    const { host, instance } = this.adapter;
    const waiting = [...this.running.values()].filter(({ kind, hasShell }) => kind === "shell" && !hasShell);
    const same = waiting.find(({ subject }) => subject === shell.command);
    // Another plugin may have rewritten the command. The rewritten command must be confined too.
    const call = same ?? waiting.find(({ session }) => instance.loop.loopOf(session));
    if (!call || isProbe(shell.command)) return;
    call.hasShell = call === same;
    const root = instance.wiring.family.rootOf(call.session);
    if (root === call.session) host.shells.see(root, shell.env);
    const isInLoop = instance.loop.loopOf(root) !== undefined;
    const usual = isInLoop ? await host.shells.variablesOf(root) : shell.env;
    shell.env = { ...usual, ...instance.loop.shellVariables(root, true) };
    const prefix = instance.loop.shellPrefix(root, shell.env);
    if (prefix) {
      shell.env[CONFINE] = prefix;
      shell.shell = wrapperOf(shell.shell);
    }
    if (isInLoop && call.args.background) host.backgroundShells.record(root, shell);
  }

  /** OpenCode 2 allows writes outside the project. In a loop, ask the user first, unless one of their rules decides. */
  async permission(asked: PermissionEvaluation): Promise<void> {
    const { action, effect, resources, sessionID, source } = asked;
    const call = source?.type === "tool" ? this.running.get(source.id) : undefined;
    const isWrite = call !== undefined && filesOf(call).length > 0;
    if (action !== OUTSIDE_PROJECT || effect !== "allow" || !isWrite || !this.adapter.instance.loop.loopOf(sessionID))
      return;
    const isRuled = await this.ruledBy(asked);
    if (!resources.every((folder) => this.allowed.has(folder) || isRuled(folder))) asked.effect = "ask";
  }

  hear({ type, data }: Event): void {
    if (type === "permission.asked" && data.action === OUTSIDE_PROJECT) this.asked.set(data.id, data.resources);
    if (type === "permission.replied") {
      if (data.reply === "always") for (const folder of this.asked.get(data.requestID) ?? []) this.allowed.add(folder);
      this.asked.delete(data.requestID);
    }
    // A call that was interrupted has no hook after it.
    if (type === "session.tool.failed") this.running.delete(data.id);
  }

  /** Whether one of the user's rules covers a folder. An agent's first rule is OpenCode's "allow all", so skip it. */
  private async ruledBy({ sessionID, agent }: PermissionEvaluation): Promise<(folder: string) => boolean> {
    const { context } = this.adapter;
    const { default: picomatch } = await import("picomatch");
    const [agents, session] = await Promise.all([context.agent.list(), context.session.get({ sessionID })]);
    const [, ...own] = agents.data.find(({ id }) => id === agent)?.permissions ?? [];
    const rules = [...own, ...(session.permissions ?? [])].filter(
      ({ action }) => action === OUTSIDE_PROJECT || action === "*",
    );
    return (folder) => rules.some(({ resource }) => picomatch.isMatch(folder, resource, { bash: true, dot: true }));
  }
}
