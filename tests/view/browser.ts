// The chromium on the PATH, and `loopcraft view` as a user starts it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { onPath, type Project, until } from "../rig/world.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Ubuntu and macOS have Chrome instead. */
export const hasBrowser =
  Boolean(onPath("chromium") ?? onPath("google-chrome")) || existsSync("/Applications/Google Chrome.app");

export const launch = () =>
  chromium.launch(onPath("chromium") ? { executablePath: onPath("chromium") } : { channel: "chrome" });

export const addressIn = (text: string) => /http:\/\/127\.0\.0\.1:\d+\S*/.exec(text)?.[0];

export async function startView({ dir, env }: Pick<Project, "dir" | "env">) {
  const child = spawn("node", [CLI, "view"], { cwd: dir, env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  let out = "";
  child.stdout.on("data", (chunk) => (out += chunk));
  const url = await until("an address is printed", () => addressIn(out));
  function stop() {
    child.kill("SIGINT");
    return exited;
  }
  return { url, pid: child.pid as number, stop };
}

if (!hasBrowser) console.warn("Skipped the tests of the page: there is no chromium on the PATH.");
