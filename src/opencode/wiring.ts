import type { z } from "zod";
import type { Message } from "../base/message.ts";
import type { Caller } from "../loop/events.ts";
import type { Sessions } from "../session/sessions.ts";
import type { Family } from "./family.ts";
import type { HostEvent, OpenCodeHost } from "./host.ts";

/** What every feature is built from. */
export interface Wiring {
  dir: string;
  /** The plugin's options in opencode.json, unchecked. */
  options: Record<string, unknown>;
  host: OpenCodeHost;
  sessions: Sessions;
  family: Family;
}

export interface Call extends Caller {
  /** Exactly as typed. */
  args: string;
}

export interface SlashCommand {
  description: string;
  /** Returns the reply, or throws a Problem. Undefined passes the command on to the next feature that has it. */
  run(call: Call): Promise<Message | string | undefined>;
}

/** A tool for the model. */
export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  description: string;
  /** OpenCode 1 loses parts of a schema that another copy of zod made, so the adapter says which zod to use. */
  args(zod: typeof z): Shape;
  /** The tool is added only if OpenCode has no tool of this name. */
  isStandIn?: boolean;
  /** Returns the answer for the model, or throws the reason for a refusal. */
  run(args: z.output<z.ZodObject<Shape>>, caller: { session: string; agent: string }): Promise<string>;
}

export const defineTool = <Shape extends z.ZodRawShape>(tool: Tool<Shape>): Tool => tool;

/** A part of LoopCraft as the plugin's instance sees it. */
export interface Feature {
  commands: Record<string, SlashCommand>;
  tools?: Tool[];
  /** Which of its own tools the model may see in the turn that is starting. */
  offered?(session: string): string[];
  hear(event: HostEvent): void;
  close(): Promise<void>;
}
