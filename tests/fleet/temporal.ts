// Temporal's real development server, on loopback.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { until } from "../rig/world.ts";

export const hasTemporal = spawnSync("temporal", ["--version"]).status === 0;

if (!hasTemporal) console.warn("Skipped the fleet's tests on Temporal: there is no temporal on the PATH.");

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function isListening(port: number) {
  const socket = connect(port, "127.0.0.1");
  try {
    return Boolean(await once(socket, "connect").catch(() => false));
  } finally {
    socket.destroy();
  }
}

/** Temporal keeps to priorities only within one partition of a task queue. */
export const ONE_PARTITION = ["Read", "Write"].map(
  (way) => `--dynamic-config-value=matching.numTaskqueue${way}Partitions=1`,
);

export async function startTemporal(options: string[] = []) {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const env = { PATH: process.env.PATH, HOME: "/nonexistent" };
  const args = ["server", "start-dev", "--headless", "--ip=127.0.0.1", `--port=${port}`, ...options];
  const server = spawn("temporal", args, { env, stdio: "ignore" });
  const cli = (...words: string[]) =>
    spawnSync("temporal", [...words, `--address=${address}`], { env, encoding: "utf8", maxBuffer: 1e9 });
  const close = () => void server.kill("SIGKILL");
  process.on("exit", close);
  await until("Temporal listens", () => isListening(port));
  await until("Temporal answers", () => cli("workflow", "list").status === 0);
  return { address, cli, close };
}
