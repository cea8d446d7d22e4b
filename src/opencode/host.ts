import { asMessage, forOpenCode, type Message } from "../base/message.ts";
import { filesOfPatch } from "../base/patch.ts";
import type { Usage } from "../session/budget.ts";
import type { Ending, Host, Severity } from "../session/host.ts";
import type { Family } from "./family.ts";
import { feed } from "./feed.ts";

// The interface between LoopCraft and OpenCode. `v1/` and `v2/` implement `OpenCodeHost`, and translate their hooks and
// events into calls of an `Instance`. No code outside those folders knows a version's types, tools or routes.

export type Metadata = Record<string, unknown>;

/** All that the plugin asks of OpenCode. */
export interface OpenCodeHost extends Host {
  readonly family: Family;
  /** Names a session that has no title of its own. */
  setDefaultTitle(session: string, title: string): Promise<void>;
  parentOf(session: string): Promise<string | undefined>;
  /** Returns undefined if the session is gone. */
  metadataOf(session: string): Promise<Metadata | undefined>;
  /** Replaces all of the session's metadata, including the metadata of other plugins. */
  setMetadata(session: string, metadata: Metadata): Promise<void>;
  /** Switches the TUI that shows the session `from` to the session `to`, which may be in another folder. */
  navigate(from: string, to: string): Promise<void>;
  /** Has OpenCode load the plugin in a background loop's worktree, with the settings of this folder. */
  openFolder(dir: string): Promise<void>;
  closeFolder(dir: string): Promise<void>;
  /** The `known` session if it is still in that folder, and otherwise a new one there. */
  sessionIn(dir: string, known: string | undefined): Promise<string>;
  /** Marks this folder as in use. OpenCode may unload a folder that has been idle for a while. */
  touch(session: string): void;
}

type Question =
  | { type: "asked"; id: string; about: "permission" | "question"; text: string }
  | { type: "answered" | "refused"; id: string };

/** What happens in a session of this folder. */
export type HostEvent = { session: string } & (
  | { type: "created"; parent: string | undefined }
  | { type: "busy" | "idle" | "deleted" }
  /** The session is in another folder now, where this instance's hooks do not see it. */
  | { type: "moved" }
  | { type: "error"; message: string }
  | { type: "titled"; title: string }
  /** The agent has finished a piece of text. */
  | { type: "said"; text: string }
  | ({ type: "usage" } & Usage)
  | Question
);

/** A call of a tool, with what LoopCraft needs to know of it. */
export interface ToolCall {
  session: string;
  /** The tool's name and arguments, as this version of OpenCode spells them. */
  name: string;
  args: Record<string, unknown>;
  /** With `relocate`, the call would move the session to another folder, or remove its folder. */
  kind: "shell" | "edit" | "patch" | "subagent" | "read" | "search" | "relocate" | "other";
  /** The call's main argument: the file that is read or edited, the folder that is searched, the command, the patch, or the subagent. */
  subject?: string;
}

/** For each tool, its kind and the name of its main argument. */
export type ToolKinds = Record<string, [kind: ToolCall["kind"], subject?: string]>;

const WRITES_NOTHING = /^(glob|webfetch|websearch|todo\w+|question|skill)$/;

/** The tool with which the agent asks the user. */
export const QUESTION = "question";

export function toolCallOf(kinds: ToolKinds, session: string, name: string, args: ToolCall["args"] = {}): ToolCall {
  const [kind, subject] = (Object.hasOwn(kinds, name) && kinds[name]) || [WRITES_NOTHING.test(name) ? "read" : "other"];
  return { session, name, args, kind, subject: subject && args[subject]?.toString() };
}

/** A tool's result as text. */
export const textOfResult = (content: string | readonly { type?: string; text?: string }[] = ""): string =>
  typeof content === "string" ? content : content.map(({ text = "" }) => text).join("\n");

/** One call to the model, by the ids in its history. */
export interface ModelCall {
  session: string;
  /** The message that began the turn. */
  turn: string;
  /** The last tool result or message to the model, to which text can be added. */
  newest: string | undefined;
}

/** The files that a call of one of OpenCode's editing tools would write. */
export function filesOf({ kind, subject = "" }: ToolCall): string[] {
  if (kind === "edit") return [subject];
  const patched = kind === "patch" ? filesOfPatch(subject) : [];
  return patched.flatMap(({ args: { filePath }, movedTo }) => (movedTo ? [filePath, movedTo] : filePath));
}

interface ProviderError {
  message?: string;
  status?: number;
  body?: string;
}

/** Matches a spent quota. "exceeded your current quota" is not enough: Gemini says that of rate limits too. */
const SPENT =
  /insufficient_quota|credit balance is too low|billing_hard_limit|usage_limit_reached|"quotaId":\s*"\w*PerDay/;

const OUTAGE = /overloaded|internal server error|server_error/i;

/** How a turn ends on a provider's error. An error inside a stream has no status. */
export function endingKindOf({ message = "", status, body = "" }: ProviderError): Ending["kind"] {
  if (status === 402 || SPENT.test(message + body)) return "out_of_quota";
  if (status === 429) return "rate_limited";
  const isOverload = status ? status >= 500 : OUTAGE.test(message + body);
  return isOverload ? "overloaded" : "failed";
}

export type Toast = { message: string; variant: Severity; duration: number };

/** Returns the toast for the TUI, and reports it on the feed. A reply is not fed, because its sender already has it. */
export function reportToast(dir: string, said: Message | string, variant: Severity = "info"): Toast {
  if (!("outcome" in asMessage(said))) feed(dir, { type: "message", message: asMessage(said), severity: variant });
  const message = forOpenCode(said);
  return { message, variant, duration: Math.min(20_000, 4000 + 40 * message.length) };
}

interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

export const usageOf = (costUsd: number, { input, output, reasoning, cache }: Tokens): Usage => ({
  costUsd,
  tokens: input + output + reasoning + cache.read + cache.write,
});
