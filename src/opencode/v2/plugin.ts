import { z } from "zod";
import type { Reply } from "../../base/message.ts";
import { messageOf, replyToError } from "../../base/problem.ts";
import { AgentModel } from "../../session/host.ts";
import { COMMANDS } from "../commands.ts";
import { Instance } from "../instance.ts";
import { checkoutOf, served } from "../registry.ts";
import type { Context } from "./api.ts";
import { type Adapter, listen } from "./events.ts";
import { HostV2 } from "./host.ts";
import { RPC } from "./rpc.ts";
import { select } from "./selection.ts";
import { SessionHooks } from "./session-hooks.ts";
import { ToolHooks } from "./tool-hooks.ts";
import { addTools } from "./tools.ts";

const Sent = z.object({ sessionID: z.string(), command: z.unknown(), agentModel: AgentModel.partial() });

/** The sender's agent and model become the session's, unless the command is refused. */
async function receive({ context, host, instance }: Adapter, input: unknown): Promise<Reply> {
  const { sessionID: session, command, agentModel: given } = Sent.parse(input);
  const chosen = await host.choiceIn(session);
  const agentModel = given.model ? { ...given, agent: given.agent ?? chosen.agent, model: given.model } : chosen;
  const isFree = !host.isPrompting(session);
  if (isFree) await select(context, session, chosen, agentModel);
  const reply = await instance.receive(command, { session, agentModel });
  if (isFree && reply.outcome === "refused") await select(context, session, agentModel, chosen);
  return reply;
}

async function addCommands({ context, host, instance }: Adapter): Promise<void> {
  await context.command.transform((editor) => {
    for (const [name, { description }] of Object.entries(COMMANDS))
      editor.add({
        name,
        description,
        async execute({ sessionID: session, prompt }): Promise<void> {
          await instance.trackSession(session);
          host.shells.forget(session);
          await instance.runCommand(name, { session, agentModel: await host.choiceIn(session), args: prompt.text });
        },
      });
  });
}

async function addHooks(adapter: Adapter, signal: AbortSignal): Promise<void> {
  const { context, host, instance } = adapter;
  const sessions = new SessionHooks(adapter);
  const tools = new ToolHooks(adapter);
  listen(adapter, tools, signal).catch((error) => host.log("error", messageOf(error)));
  await context.tool.transform((editor) => {
    sessions.addedTools = addTools(editor, instance.tools);
  });
  await context.session.hook("prompt", (message) => sessions.prompt(message));
  await context.session.hook("context", (call) => sessions.context(call));
  await context.session.hook("compaction", (call) => sessions.compaction(call));
  await context.session.hook("title", (call) => sessions.outsideTurn(call));
  await context.session.hook("generate", (call) => sessions.outsideTurn(call));
  await context.session.hook("retry", (retry) => sessions.retry(retry));
  await context.tool.hook("execute.before", (call) => tools.before(call));
  await context.tool.hook("execute.after", (call) => tools.after(call));
  await context.shell.hook("create.before", (shell) => tools.shell(shell));
  await context.permission.hook("evaluate", (asked) => tools.permission(asked));
}

/** Returns the clean-up. OpenCode runs it on exit, on unloading the folder, and when the list of plugins changes. */
export async function setup(context: Context, isListed: boolean): Promise<(() => Promise<void>) | undefined> {
  if (served.has(context.location)) return undefined;
  served.add(context.location);
  const dir: string = context.location.directory;
  const checkout = await checkoutOf(dir);
  const { events } = await context.rpc.register(RPC, {
    // The reply goes as JSON, which has no `undefined`.
    send: async (input) => JSON.parse(JSON.stringify(await receive(adapter, input).catch(replyToError))),
  });
  const host = new HostV2(context, (type, data) => events.emit(type, data), checkout ?? dir);
  const instance = new Instance({ dir, options: context.options, checkout, isListed, host });
  const adapter: Adapter = { context, host, instance };
  const closing = new AbortController();
  await addHooks(adapter, closing.signal);
  await addCommands(adapter);
  return async (): Promise<void> => {
    served.delete(context.location);
    await instance.close().finally(() => closing.abort());
  };
}
