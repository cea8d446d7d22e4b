import type { Hooks } from "@opencode-ai/plugin";
import type { Part, UserMessage } from "@opencode-ai/sdk";
import type { Event } from "@opencode-ai/sdk/v2";
import { messageOf } from "../base/problem.ts";
import type { AgentModel } from "../session/host.ts";
import { answerCommand } from "./commands.ts";
import { hearEvent, tellLineage } from "./events.ts";
import { fold } from "./fold.ts";
import { isTyped, marked, markOf } from "./marks.ts";
import type { Feature, Wiring } from "./wiring.ts";

export function agentModelOf({ agent, model }: UserMessage): AgentModel {
  const { variant } = model as { variant?: string };
  return { agent, model: `${model.providerID}/${model.modelID}`, ...(variant && { variant }) };
}

/** A throw in a hook would end the user's turn, so a feature's fault is shown and the turn goes on. */
async function shielded<T>({ host }: Wiring, work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    host.log("error", messageOf(error), { stack: (error as Error).stack });
    host.toast(`LoopCraft: ${messageOf(error)}`, "warning");
    return undefined;
  }
}

async function hearUser(
  wiring: Wiring,
  features: Feature[],
  session: string,
  agentModel: AgentModel,
  parts: Part[],
): Promise<void> {
  const { sessions } = wiring;
  const typed = parts.filter(isTyped);
  const text = typed.map((part) => part.text).join("\n");
  if (typed[0] && sessions.is(session, "ours"))
    typed[0].metadata = {
      ...typed[0].metadata,
      ...marked({ kind: "joined", chapter: sessions.context(session).prompt?.chapter }).metadata,
    };
  sessions.hear(session, { type: "user_message", agentModel });
  for (const feature of features)
    await shielded(wiring, () => feature.userMessage?.({ session, agentModel, text, parts }));
}

/** The hooks that all features share. Each translates and sends; none decides. */
export function sharedHooks(wiring: Wiring, features: Feature[]): Hooks {
  const { sessions, family, host } = wiring;
  return {
    event: async ({ event }) => hearEvent(wiring, features, event as Event),

    async "chat.message"({ sessionID: session }, { message, parts }): Promise<void> {
      const [mark, agentModel] = [markOf(parts), agentModelOf(message)];
      if (!family.knows(session)) family.add(session, await host.parentOf(session));
      if (mark?.kind === "command")
        await answerCommand(features, mark.name, { session, agentModel, args: mark.args, flags: mark.flags }, wiring);
      if (!mark && family.rootOf(session) === session) await hearUser(wiring, features, session, agentModel, parts);
      // Set here, this lasts for one message. Sent with a prompt, it would replace the session's permissions.
      const hidden = features.flatMap((feature) => {
        const offered = feature.offered?.(session) ?? [];
        return Object.keys(feature.hooks?.tool ?? {}).filter((name) => !offered.includes(name));
      });
      message.tools = { ...message.tools, ...Object.fromEntries(hidden.map((name) => [name, false])) };
    },

    async "tool.execute.before"({ sessionID: session, tool }, { args }): Promise<void> {
      tellLineage(wiring, session, { type: "action", call: JSON.stringify([tool, args]) });
      if (family.lineage(session).some((each) => sessions.is(each, "stopping"))) {
        const { readPrompts } = await import("../config/prompts.ts");
        throw new Error(readPrompts(wiring.dir)("refusal", { why: "halted" }));
      }
      for (const feature of features) {
        const refusal = await feature.action?.({ session, tool, args: args ?? {} });
        if (refusal) throw new Error(refusal);
      }
    },

    // A second system message is refused by some providers, so the text joins the first.
    async "experimental.chat.system.transform"({ sessionID: session }, { system }): Promise<void> {
      if (!session || system[0]?.startsWith("You are a title generator")) return;
      for (const feature of features) {
        const text = await shielded(wiring, () => feature.system?.(session));
        if (text) system[0] = `${system[0] ?? ""}\n\n${text}`;
      }
    },

    async "experimental.chat.messages.transform"(_, { messages }): Promise<void> {
      messages.splice(0, messages.length, ...fold(messages));
      for (const feature of features) await shielded(wiring, () => feature.messages?.(messages));
    },
  };
}

type Hook = (input: unknown, output: unknown) => Promise<void>;

/** One set of hooks that runs each of the given in order. */
export function merge(all: Hooks[]): Hooks {
  const names = new Set(all.flatMap(Object.keys).filter((name) => name !== "tool"));
  const inOrder =
    (name: string): Hook =>
    async (input, output) => {
      for (const hooks of all) await (hooks as Record<string, Hook | undefined>)[name]?.(input, output);
    };
  const merged = Object.fromEntries([...names].map((name) => [name, inOrder(name)]));
  return { ...merged, tool: Object.assign({}, ...all.map(({ tool }) => tool)) };
}
