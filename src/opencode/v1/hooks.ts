import type { Hooks } from "@opencode-ai/plugin";
import type { Part, UserMessage } from "@opencode-ai/sdk";
import type { Event } from "@opencode-ai/sdk/v2";
import type { Caller } from "../../loop/events.ts";
import type { AgentModel } from "../../session/host.ts";
import { isHeadless } from "../feed.ts";
import { fold } from "../fold.ts";
import { QUESTION, textOfResult, toolCallOf } from "../host.ts";
import type { Instance } from "../instance.ts";
import { handled, markCommand } from "./commands.ts";
import { translate } from "./events.ts";
import { modelCallOf, originOf, withAdded } from "./history.ts";
import { isTyped, marked, markOf } from "./marks.ts";
import { rewrite } from "./rewrite.ts";
import type { Shell } from "./shell.ts";
import { definitionsOf, KINDS } from "./tools.ts";

function agentModelOf({ agent, model }: UserMessage): AgentModel {
  const { variant } = model as { variant?: string };
  return { agent, model: `${model.providerID}/${model.modelID}`, ...(variant && { variant }) };
}

async function hearUser(instance: Instance, caller: Caller, parts: Part[]): Promise<void> {
  const { sessions } = instance.wiring;
  const typed = parts.filter(isTyped);
  const text = typed.map((part) => part.text).join("\n");
  if (typed[0] && sessions.is(caller.session, "ours")) {
    const { chapter } = sessions.context(caller.session).prompt ?? {};
    typed[0].metadata = { ...typed[0].metadata, ...marked({ kind: "joined", chapter }).metadata };
  }
  const parsed = await instance.userMessage({ ...caller, text });
  if (parsed) rewrite(parts, text, parsed);
}

function messageHooks(instance: Instance): Hooks {
  const tool = definitionsOf(instance.tools);
  return {
    tool,
    "command.execute.before": markCommand,
    async "chat.message"({ sessionID: session }, { message, parts }): Promise<void> {
      const mark = markOf(parts);
      const caller = { session, agentModel: agentModelOf(message) };
      await instance.trackSession(session);
      if (mark?.kind === "command") throw handled(await instance.runCommand(mark.name, { ...caller, args: mark.args }));
      if (mark?.kind === "sent") throw handled(await instance.receive(mark.command, caller));
      if (!mark && instance.wiring.family.rootOf(session) === session) await hearUser(instance, caller, parts);
      // A list that is set here lasts for one message. Sent with a prompt, it would replace the session's permissions.
      const offered = instance.offered(session);
      const hidden = Object.keys(tool).filter((name) => !offered.includes(name));
      if (isHeadless) hidden.push(QUESTION);
      message.tools = { ...message.tools, ...Object.fromEntries(hidden.map((name) => [name, false])) };
      await instance.functions.stored(session, caller.agentModel);
    },
  };
}

function modelHooks(instance: Instance): Hooks {
  /** The hooks do not mark the call that writes a summary. That call is the first one after `compacting`. */
  const summaries = new Map<string, "next" | "now">();
  return {
    async "experimental.session.compacting"({ sessionID: session }, { context }): Promise<void> {
      summaries.set(session, "next");
      const text = instance.loop.compactionText(session);
      if (text) context.push(text);
    },

    async "experimental.chat.messages.transform"(_, { messages }): Promise<void> {
      const folded = fold(messages, originOf);
      const call = modelCallOf(folded);
      const added = call && (await instance.reportingErrors(() => instance.loop.beginCall(call)));
      messages.splice(0, messages.length, ...withAdded(folded, added));
    },

    // Some providers refuse a second system message, so the text is appended to the first.
    async "experimental.chat.system.transform"({ sessionID: session }, { system }): Promise<void> {
      if (!session || system[0]?.startsWith("You are a title generator")) return;
      if (summaries.get(session) === "next") return void summaries.set(session, "now");
      summaries.delete(session);
      await instance.delayIfStopping(session);
      const text = await instance.system(session);
      if (text) system[0] = `${system[0] ?? ""}\n\n${text}`;
    },

    async "experimental.text.complete"({ sessionID: session }, { text }): Promise<void> {
      if (!summaries.has(session)) instance.hear({ type: "said", session, text });
    },
  };
}

/** The user can run a shell in a session too. Only the call's id shows whether a shell is the agent's. */
function toolHooks(instance: Instance, shell: Shell): Hooks {
  const agentsCalls = new Set<string>();
  return {
    "tool.execute.before"({ sessionID, tool, callID }, { args }): Promise<void> {
      agentsCalls.add(callID);
      return instance.beforeTool(toolCallOf(KINDS, sessionID, tool, args));
    },
    async "tool.execute.after"({ sessionID, tool, args, callID }, result): Promise<void> {
      agentsCalls.delete(callID);
      // An MCP tool's result has `content` in place of `output`.
      const output = textOfResult(result?.output ?? (result as { content?: { text?: string }[] })?.content);
      const note = await instance.afterTool(toolCallOf(KINDS, sessionID, tool, args), output, result?.metadata?.exit);
      if (note) result.output += `\n\n${note}`;
    },
    async "shell.env"({ sessionID, callID = "" }, { env }): Promise<void> {
      if (!sessionID) return;
      const isAgents = agentsCalls.has(callID);
      Object.assign(env, instance.loop.shellVariables(sessionID, isAgents));
      const prefix = isAgents && instance.loop.shellPrefix(sessionID, { ...process.env, ...env });
      if (prefix) Object.assign(env, shell.variablesFor(prefix));
    },
  };
}

/** Each hook only translates its arguments and calls the instance. */
export const hooksOf = (instance: Instance, shell: Shell): Hooks => ({
  ...toolHooks(instance, shell),
  ...messageHooks(instance),
  ...modelHooks(instance),
  async event({ event }): Promise<void> {
    const translated = translate(event as Event);
    const properties = (event.properties ?? {}) as { sessionID?: string };
    if (translated) instance.hear(translated);
    if (translated?.type !== "deleted") instance.functions.observe(event.type, properties, properties.sessionID);
  },
  dispose: () => instance.close(),
});
