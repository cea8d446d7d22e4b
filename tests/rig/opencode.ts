// The real OpenCode, serving on loopback, with the scripted model as its one provider.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSession1 } from "./user-1.ts";
import { openSession2, PASSWORD } from "./user-2.ts";
import { binaryOf, VERSION, type Version } from "./version.ts";
import { until, type World } from "./world.ts";

export const BINARY = binaryOf(VERSION);

/** The package's folder, since OpenCode 2 skips a listed file. */
export const PLUGIN = new URL("../..", import.meta.url).href.replace(/\/$/, "");

/** The name of the tool that runs commands, as the user is told it. */
export const SHELL_TOOL = VERSION === 1 ? "bash" : "shell";

/** A call with the default usage costs $0.0045, and nothing on `scripted/free`. */
export function hostConfig(modelUrl: string, more: object = {}) {
  const free = { tool_call: true, limit: { context: 200_000, output: 8000 } };
  const priced = { ...free, cost: { input: 3, output: 15 } };
  const scripted = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: modelUrl, apiKey: "none" },
    models: { one: priced, two: priced, free },
  };
  return {
    model: "scripted/one",
    small_model: "scripted/one",
    enabled_providers: ["scripted"],
    share: "disabled",
    provider: { scripted },
    ...more,
  };
}

/** One process serves any number of projects, each with a plugin instance of its own. */
export async function startOpenCode({ root, env }: World, config: object, version: Version = VERSION) {
  const password = version === 2 && { OPENCODE_SERVER_PASSWORD: PASSWORD };
  const child = spawn(binaryOf(version), ["serve", "--hostname=127.0.0.1", "--port=0", "--print-logs"], {
    cwd: root,
    env: { ...env, ...password, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  const exited = once(child, "exit");
  const end = () =>
    child.exitCode === null && child.signalCode === null && process.kill(-(child.pid as number), "SIGKILL");
  process.on("exit", end);
  const url = await until("OpenCode listens", () => /listening on (http:\S+)/.exec(log)?.[1]);
  return {
    url,
    version,
    pid: child.pid as number,
    log: () => log,
    /** Asks it to end, and waits for that. */
    async quit() {
      child.kill("SIGTERM");
      await exited;
    },
    async kill() {
      end();
      process.off("exit", end);
      await exited;
    },
  };
}
export type OpenCode = Awaited<ReturnType<typeof startOpenCode>>;

/** A user with a new session in the project at `dir`. */
export const openSession = (host: Pick<OpenCode, "url" | "version">, dir: string, version = host.version ?? VERSION) =>
  (version === 1 ? openSession1 : openSession2)(host.url, dir);
