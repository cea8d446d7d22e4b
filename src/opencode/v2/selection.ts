import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../base/problem.ts";
import type { AgentModel } from "../../session/host.ts";
import { NO_PROVIDER, splitModel } from "../agents.ts";
import type { Context } from "./api.ts";

// In OpenCode 2 the agent and the model belong to a session, and not to a message.

/** What the TUI stores when the user has chosen no variant. */
const NO_VARIANT = "default";

/** The agent and model that would answer in the session now. */
export async function selectionOf(context: Context, sessionID: string): Promise<AgentModel> {
  const session = await context.session.get({ sessionID });
  const agents = session.agent && session.model ? [] : (await context.agent.list()).data;
  // The default agent is listed first.
  const agent = agents.find(({ id, mode, hidden }) =>
    session.agent ? id === session.agent : mode !== "subagent" && !hidden,
  );
  const model = session.model ?? agent?.model ?? (await context.model.default()).data;
  if (!model) throw new Problem(NO_PROVIDER);
  const variant = "variant" in model && model.variant !== NO_VARIANT ? model.variant : undefined;
  return {
    agent: session.agent ?? agent?.id ?? "build",
    model: `${model.providerID}/${model.id}`,
    ...(variant && { variant }),
  };
}

/** Sets the session's agent and model. A variant that the model lacks is ignored, because it would fail the turn. */
export async function select(context: Context, sessionID: string, now: AgentModel, wanted: AgentModel): Promise<void> {
  if (wanted.agent !== now.agent) await context.session.switchAgent({ sessionID, agent: wanted.agent });
  if (isDeepStrictEqual([wanted.agent, wanted.model, wanted.variant], [now.agent, now.model, now.variant])) return;
  const { provider, name } = splitModel(wanted.model);
  const models = (await context.model.list()).data;
  const variants = models.find(({ providerID, id }) => providerID === provider && id === name)?.variants;
  const variant = variants?.find(({ id }) => id === wanted.variant)?.id;
  const model = { providerID: provider, id: name, ...(variant && { variant }) };
  await context.session.switchModel({ sessionID, model });
}
