import type { Plugin } from "@opencode-ai/plugin";
import { keepLoopbackOffProxy } from "../base/loopback.ts";
import { processWide } from "../base/process-wide.ts";
import { Sessions } from "../session/sessions.ts";
import { BackgroundFeature } from "./background.ts";
import { commandHooks } from "./commands.ts";
import { Family } from "./family.ts";
import { FunctionsFeature } from "./functions.ts";
import { merge, sharedHooks } from "./hooks.ts";
import { OpenCode } from "./host.ts";
import { checkoutOf, instanceHooks, instanceIn } from "./instances.ts";
import { LoopFeature } from "./loop.ts";
import { ViewFeature } from "./view.ts";
import type { Feature, Wiring } from "./wiring.ts";

// The plugin may be listed twice, even from two copies of the package. The first to be loaded serves a project.
const served = processWide("served", new WeakSet<object>());

/** No call of the client may be awaited here: OpenCode answers none until this has returned. */
export const server: Plugin = async ({ client, directory: dir }, given = {}) => {
  if (served.has(client)) return {};
  served.add(client);
  keepLoopbackOffProxy();
  const checkout = await checkoutOf(dir);
  const main = checkout ? instanceIn(checkout) : undefined;
  const options = main?.options ?? given;
  const family = new Family();
  const host = new OpenCode(client, family);
  const wiring: Wiring = { dir, options, host, family, sessions: new Sessions(host) };
  const loop = new LoopFeature(wiring);
  const functions = new FunctionsFeature(wiring, loop);
  const background = new BackgroundFeature(wiring, checkout);
  // The functions come first: they pass /loop_approve and /loop_stop on to the loop unless those are for them.
  const features: Feature[] = [functions, loop, background, new ViewFeature(wiring, loop, functions, background)];
  return merge([
    instanceHooks(dir, { options, background }, main),
    commandHooks(features),
    sharedHooks(wiring, features),
    ...features.map(({ hooks = {} }) => hooks),
  ]);
};
