import type { Config, Hooks, PluginInput, PluginOptions } from "@opencode-ai/plugin";
import { keepLoopbackOffProxy } from "../../base/loopback.ts";
import { processWide } from "../../base/process-wide.ts";
import { Instance } from "../instance.ts";
import { checkoutOf, instanceIn, served } from "../registry.ts";
import { addCommands } from "./commands.ts";
import { hooksOf } from "./hooks.ts";
import { HostV1 } from "./host.ts";
import { Shell } from "./shell.ts";

const configs = processWide("configs", new WeakMap<Instance, Config>());

/**
 * After a compaction OpenCode goes on with a message of its own, which no hook sees, and offers every tool. So this
 * tool is denied by default, and the tester's session allows it.
 */
function hideTestersTool(config: Config): void {
  const rules = typeof config.permission === "string" ? { "*": config.permission } : config.permission;
  Object.assign(config, { permission: { ...rules, loop_spec: "deny" } });
}

/** Do not await a call of the client here: OpenCode answers no call until this function has returned. */
export async function server(
  { client, directory: dir }: PluginInput,
  options: PluginOptions,
  isListed: boolean,
): Promise<Hooks> {
  if (served.has(client)) return {};
  served.add(client);
  keepLoopbackOffProxy();
  const checkout = await checkoutOf(dir);
  const instance = new Instance({ dir, options, checkout, isListed, host: new HostV1(client, dir) });
  const shell = new Shell();
  return {
    ...hooksOf(instance, shell),
    async config(config): Promise<void> {
      configs.set(instance, config);
      // A background loop's worktree takes the settings of the checkout. The plugins have been loaded by now.
      const main = checkout ? instanceIn(checkout) : undefined;
      for (const [name, value] of Object.entries((main && configs.get(main)) ?? {}))
        if (!name.startsWith("plugin")) Object.assign(config, { [name]: value });
      addCommands(config);
      hideTestersTool(config);
      shell.install(config as { shell?: string });
    },
  };
}
