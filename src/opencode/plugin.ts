import type { Plugin } from "@opencode-ai/plugin";
import { Sessions } from "../session/sessions.ts";
import { commandHooks } from "./commands.ts";
import { Family } from "./family.ts";
import { merge, sharedHooks } from "./hooks.ts";
import { OpenCode } from "./host.ts";
import { LoopFeature } from "./loop.ts";
import type { Feature, Wiring } from "./wiring.ts";

/** No call of the client may be awaited here: OpenCode answers none until this has returned. */
export const server: Plugin = async ({ client, directory: dir }, options = {}) => {
  const family = new Family();
  const host = new OpenCode(client, family);
  const wiring: Wiring = { dir, options, host, family, sessions: new Sessions(host) };
  const loop = new LoopFeature(wiring);
  const features: Feature[] = [loop];
  return merge([commandHooks(features), sharedHooks(wiring, features), ...features.map(({ hooks = {} }) => hooks)]);
};
