import type { PluginInput } from "@opencode-ai/plugin";
import type { ApiError, AssistantMessage, Message, Part, TextPartInput } from "@opencode-ai/sdk";
import type { PermissionRuleset } from "@opencode-ai/sdk/v2";
import pLimit from "p-limit";
import type { Message as Said } from "../../base/message.ts";
import { isSameFolder } from "../../base/paths.ts";
import { type Ending, type Note, type Prompt, type Severity, shownWith } from "../../session/host.ts";
import { readOnlyRules, requireAgentAndModels } from "../agents.ts";
import { Family } from "../family.ts";
import { endingKindOf, type Metadata, type OpenCodeHost, reportToast } from "../host.ts";
import { instanceIn } from "../registry.ts";
import { marked, markOf, promptFields } from "./marks.ts";

/** The title of a session that has only notes so far. */
const NOTES_ONLY = "LoopCraft";

const oneFolderAtATime = pLimit(1);

const READ_ONLY: PermissionRuleset = readOnlyRules(["read", "grep", "glob", "list"]).map(
  ({ action, resource, effect }) => ({ permission: action, pattern: resource, action: effect }),
);

/** The client returns an error as a value. This throws it. */
async function answer<Data>(call: Promise<{ data?: Data; error?: unknown }>): Promise<Data> {
  const { data, error } = await call;
  if (error === undefined) return data as Data;
  throw new Error(
    `OpenCode answered: ${(error as { data?: { message?: string } }).data?.message ?? JSON.stringify(error)}`,
  );
}

const textsOf = (parts: Part[]): string[] => parts.flatMap((part) => (part.type === "text" ? part.text : []));

type ErrorData = Partial<ApiError["data"]>;

function endingOf({ id, error, finish }: AssistantMessage, parts: Part[]): Ending {
  const { message, statusCode: status, responseBody: body } = (error?.data ?? {}) as ErrorData;
  // An abort during the wait for a retry leaves a message with no error and no finish.
  if (error?.name === "MessageAbortedError" || (!error && !finish)) return { kind: "aborted", text: "", id };
  const text = `${status ?? ""} ${message ?? error?.name}`.trim();
  if (error) return { kind: endingKindOf({ message, status, body }), text, id };
  // This is how Gemini's MALFORMED_FUNCTION_CALL arrives.
  if (finish === "error")
    return { kind: "garbled", text: "The answer ended with an error, such as a malformed tool call.", id };
  // A rejected permission ends the turn with no error. Only the tool's own error shows the rejection.
  const [rejected] = parts.flatMap((part) =>
    part.type === "tool" && part.state.status === "error" && /user (rejected|dismissed)/i.test(part.state.error)
      ? `${part.tool} ${JSON.stringify(part.state.input).slice(0, 300)}`
      : [],
  );
  return rejected
    ? { kind: "rejected", text: rejected, id }
    : { kind: "finished", text: textsOf(parts).join("\n"), id };
}

/** A part that only the user sees. `time.end` makes `opencode run` print the text. */
const shown = (text: string): TextPartInput => ({
  type: "text",
  text,
  ignored: true,
  time: { start: Date.now(), end: Date.now() },
});

/** OpenCode 1, through the plugin's client. */
export class HostV1 implements OpenCodeHost {
  readonly family = new Family();

  constructor(
    private readonly client: PluginInput["client"],
    private readonly dir: string,
  ) {}

  async prompt(id: string, prompt: Prompt, notes: string[]): Promise<Ending> {
    const { text, agentModel, chapter } = prompt;
    const sent = { type: "text" as const, text, synthetic: true, ...marked({ kind: "prompt", chapter }) };
    const body = { ...promptFields(agentModel), parts: [shown(shownWith(prompt, notes)), sent] };
    const { info, parts } = await answer(this.client.session.prompt({ path: { id }, body }));
    return info.role === "assistant" ? endingOf(info, parts) : { kind: "aborted", text: "" };
  }

  async note(id: string, { text, agentModel, outcome }: Note, signal: AbortSignal): Promise<void> {
    await this.setDefaultTitle(id, NOTES_ONLY);
    const parts = [{ ...shown(text), ...marked({ kind: "note" }) }];
    const body = { ...(agentModel && promptFields(agentModel)), noReply: true, parts };
    await answer(this.client.session.prompt({ path: { id }, body }));
    // Aborting an idle session only emits an idle, which `opencode run` and the web app wait for after a command.
    if (outcome && !signal.aborted) await this.abort(id);
  }

  /** OpenCode makes no title for a session whose first message is a note. */
  async setDefaultTitle(id: string, title: string): Promise<void> {
    const now = (await answer(this.client.session.get({ path: { id } }))).title;
    if (now !== title && (now === NOTES_ONLY || now.startsWith("New session - ")))
      await answer(this.client.session.update({ path: { id }, body: { title } }));
  }

  toast(said: Said | string, variant?: Severity): void {
    this.client.tui.showToast({ body: reportToast(this.dir, said, variant) }).catch(() => {});
  }

  async navigate(_from: string, sessionID: string): Promise<void> {
    await answer(this.client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID } } as never }));
  }

  async metadataOf(id: string): Promise<Metadata | undefined> {
    const { data } = await this.client.session.get({ path: { id } });
    return data && ((data as { metadata?: Metadata }).metadata ?? {});
  }

  async setMetadata(id: string, metadata: Metadata): Promise<void> {
    await this.client.session.update({ path: { id }, body: { metadata } as never });
  }

  /** OpenCode reads `OPENCODE_CONFIG_CONTENT` when it first serves a folder. The `config` hook copies the settings. */
  async openFolder(directory: string): Promise<void> {
    const { inlineConfig } = await import("../inline-config.ts");
    const serve = (): Promise<unknown> => answer(this.client.command.list({ query: { directory } }));
    await oneFolderAtATime(async () => {
      const before = process.env.OPENCODE_CONFIG_CONTENT;
      process.env.OPENCODE_CONFIG_CONTENT = inlineConfig("index.js");
      try {
        await serve();
        if (!instanceIn(directory)) await this.closeFolder(directory).then(serve);
      } finally {
        if (before === undefined) delete process.env.OPENCODE_CONFIG_CONTENT;
        else process.env.OPENCODE_CONFIG_CONTENT = before;
      }
    });
  }

  async closeFolder(directory: string): Promise<void> {
    await this.client.instance.dispose({ query: { directory } });
  }

  async sessionIn(directory: string, known: string | undefined): Promise<string> {
    const found = known ? (await this.client.session.get({ path: { id: known } })).data : undefined;
    if (found && isSameFolder(directory, found.directory)) return found.id;
    return (await answer(this.client.session.create({ query: { directory } }))).id;
  }

  /** This version has one environment for all of its sessions. */
  workFor<T>(_session: string, work: () => Promise<T>): Promise<T> {
    return work();
  }

  /** This version unloads no folder by itself. */
  touch(): void {}

  /** This version runs nothing in the background. */
  async endBackground(): Promise<void> {}

  async abort(id: string): Promise<void> {
    await this.client.session.abort({ path: { id } });
  }

  async isBusy(id: string): Promise<boolean> {
    return ((await answer(this.client.session.status()))[id]?.type ?? "idle") !== "idle";
  }

  /** The agent's messages since the last prompt. A note is not a prompt. */
  private async lastTurn(id: string, limit: number): Promise<{ info: Message; parts: Part[] }[]> {
    const all = await answer(this.client.session.messages({ path: { id }, query: { limit } }));
    const spoken = all.filter(({ parts }) => markOf(parts)?.kind !== "note");
    const isPrompt = (part: Part): boolean => part.type === "text" && (!part.synthetic || Boolean(markOf([part])));
    const start = spoken.findLastIndex(({ info, parts }) => info.role === "user" && parts.some(isPrompt));
    return spoken.slice(start + 1).filter(({ info }) => info.role === "assistant" && !info.summary);
  }

  async lastEnding(id: string): Promise<Ending | undefined> {
    const last = (await this.lastTurn(id, 6)).at(-1);
    return last?.info.role === "assistant" ? endingOf(last.info, last.parts) : undefined;
  }

  async turnText(id: string): Promise<string> {
    return (await this.lastTurn(id, 200)).flatMap(({ parts }) => textsOf(parts)).join("\n");
  }

  async createChild(parentID: string, title: string, access: "read" | "all"): Promise<string> {
    const body = { parentID, title, ...(access === "read" && { permission: READ_ONLY }) };
    const { id } = await answer(this.client.session.create({ body }));
    this.family.add(id, parentID, "ours");
    return id;
  }

  async parentOf(id: string): Promise<string | undefined> {
    return (await answer(this.client.session.get({ path: { id } }))).parentID;
  }

  async remove(id: string): Promise<void> {
    await this.client.session.delete({ path: { id } });
  }

  async requireAble(agent: string, models: string[]): Promise<void> {
    const agents = await answer(this.client.app.agents());
    const { providers } = await answer(this.client.config.providers());
    const own = (agents.find(({ name }) => name === agent)?.permission ?? []) as unknown as PermissionRuleset;
    const rules = own.map((rule) => ({ action: rule.permission, resource: rule.pattern, effect: rule.action }));
    const known = providers.flatMap(({ id, models }) => Object.keys(models).map((model) => `${id}/${model}`));
    requireAgentAndModels(agent, rules, models, known);
  }

  log(level: "debug" | "info" | "warn" | "error", message: string, extra?: Record<string, unknown>): void {
    this.client.app.log({ body: { service: "loopcraft", level, message, extra } }).catch(() => {});
  }
}
