import type { Part, TextPart } from "@opencode-ai/sdk";
import type { AgentModel } from "../../session/host.ts";
import { splitModel } from "../agents.ts";

/** What LoopCraft writes into a part's metadata, to recognise the message later. */
type Mark =
  | { kind: "command"; name: string; args: string }
  /** A command that the `loopcraft` command sent through `send`. */
  | { kind: "sent"; command: unknown }
  | { kind: "note" }
  | { kind: "prompt"; chapter?: string }
  /** A user's message during a turn that LoopCraft began. */
  | { kind: "joined"; chapter?: string };

export const marked = (mark: Mark): { metadata: { loopcraft: Mark } } => ({ metadata: { loopcraft: mark } });

export const markOf = (parts: Part[]): Mark | undefined =>
  parts.flatMap((part) => (part.type === "text" && (part.metadata?.loopcraft as Mark | undefined)) || [])[0];

/** Whether the user wrote this part. */
export const isTyped = (part: Part): part is TextPart => part.type === "text" && !part.synthetic && !part.ignored;

/** An agent and model as a prompt's fields. OpenCode fills in what is left out. */
export function promptFields({ agent, model, variant }: Partial<AgentModel>): object {
  const { provider, name } = splitModel(model ?? "");
  return { ...(agent && { agent }), ...(model && { model: { providerID: provider, modelID: name } }), variant };
}
