import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { realpathSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Excerpt } from "../base/excerpt.ts";
import { endGroup, watchdog } from "../base/group.ts";
import { keepLoopbackOffProxy } from "../base/loopback.ts";
import { orNothing, Problem } from "../base/problem.ts";
import type { Client, Serving } from "./client.ts";
import { FEED_PREFIX, type FeedEntry } from "./feed.ts";
import type { Installed } from "./installed.ts";

const START_MS = 60_000;
const QUIT_MS = 35_000;

/** After this process dies, how long OpenCode gets to shut down by itself before it is killed. */
const GRACE_SECONDS = 10;

/** The feed and an HTTP response travel separately, so the feed may arrive this much later. */
const FEED_LAG_MS = 2000;

export interface ServerOptions {
  /** Whether a person is there to answer requests for permission. */
  isAttended?: boolean;
  /** The folders are temporary. If this process dies, OpenCode is killed at once, so that it writes nothing more. */
  isDisposable?: boolean;
}

export type Loaded = Extract<FeedEntry, { type: "loaded" }>;

/** An OpenCode that this process starts, on loopback and behind a password. It always ends with this process. */
export class Server {
  /** Emits the feed's entries under the real path of their folder. */
  private readonly feed = new EventEmitter<Record<string, [FeedEntry]>>();
  private readonly loaded = new Map<string, Loaded>();
  private readonly log = new Excerpt(2000);
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly guard: ReturnType<typeof watchdog>;
  private readonly address: Promise<string>;
  private readonly password = randomUUID();
  /** Rejects if OpenCode ends. */
  readonly alive: Promise<never>;
  client!: Client;

  private constructor(
    command: string,
    serving: Serving,
    dir: string,
    { isAttended = false, isDisposable }: ServerOptions,
  ) {
    const prefix = randomUUID();
    const env = { ...process.env, ...serving.variables(this.password, isAttended), [FEED_PREFIX]: prefix };
    // In its own process group, OpenCode does not get Ctrl-C, so the loop can pause first.
    this.child = spawn(command, serving.args, { cwd: dir, env, detached: true });
    this.guard = watchdog(this.child, serving.endsWithInput && !isDisposable ? GRACE_SECONDS : 0);
    this.child.stdin.on("error", () => {});
    if (!serving.endsWithInput) this.child.stdin.end();
    this.address = new Promise((resolve) => {
      for (const input of [this.child.stdout, this.child.stderr])
        createInterface({ input }).on("line", (line) => {
          if (line.startsWith(prefix)) return this.hear(line.slice(prefix.length));
          if (line) this.log.add(`${line}\n`);
          const [, address] = serving.address.exec(line) ?? [];
          if (address) resolve(address);
        });
    });
    this.alive = new Promise((_, reject) => {
      this.child.on("error", (error) => reject(new Problem(`OpenCode could not be started: ${error.message}`)));
      this.child.on("exit", () =>
        reject(new Problem(`OpenCode has ended by itself. Try \`opencode\` here.\n${this.log.text().trim()}`)),
      );
    });
    this.alive.catch(() => {});
  }

  static async start({ command, major }: Installed, dir: string, options: ServerOptions = {}): Promise<Server> {
    const { serving } = await (major === 1 ? import("./v1/client.ts") : import("./v2/client.ts"));
    keepLoopbackOffProxy();
    const server = new Server(command, serving, dir, options);
    const address = await Promise.race([server.address, server.alive, sleep(START_MS, "", { ref: false })]);
    if (!address) {
      await server.stop();
      throw new Problem(`OpenCode did not start within ${START_MS / 1000} s. Try \`opencode serve\` here.`);
    }
    server.client = serving.connect(address, `Basic ${btoa(`opencode:${server.password}`)}`);
    return server;
  }

  /** Has OpenCode serve a folder, and throws unless the plugin has loaded there. */
  async open(dir: string, options: Loaded["options"] = {}): Promise<Loaded> {
    const folder = realpathSync(dir);
    await Promise.race([this.client.open(dir, options), this.alive]);
    for (const end = Date.now() + FEED_LAG_MS; !this.loaded.has(folder) && Date.now() < end; ) await sleep(10);
    const loaded = this.loaded.get(folder);
    if (loaded) return loaded;
    throw new Problem(
      "OpenCode did not load LoopCraft. If its config lists an older copy of LoopCraft, upgrade that. `opencode serve --print-logs` may say more.",
    );
  }

  /** Until `signal` fires, `hear` gets what the plugin reports from a folder. */
  listen(dir: string, hear: (entry: FeedEntry) => void, signal: AbortSignal): void {
    const folder = realpathSync(dir);
    this.feed.on(folder, hear);
    signal.addEventListener("abort", () => this.feed.off(folder, hear));
  }

  async release(dir: string): Promise<void> {
    await Promise.race([this.client.close(dir), this.alive, sleep(QUIT_MS, "", { ref: false })]).catch(() => {});
  }

  /** Ends OpenCode, after the plugin has closed in these folders. */
  async stop(dirs: string[] = []): Promise<void> {
    if (this.child.stdin.writableEnded) await Promise.all(dirs.map((dir) => this.release(dir)));
    else {
      this.child.stdin.end();
      await Promise.race([this.alive, sleep(QUIT_MS, "", { ref: false })]).catch(() => {});
    }
    endGroup(this.child, "SIGKILL");
    await this.alive.catch(() => {});
    this.guard?.kill("SIGKILL");
  }

  /** Ignores a line that cannot be parsed, because another plugin's output may be mixed into it. */
  private hear(line: string): void {
    orNothing(() => {
      const entry: FeedEntry & { dir: string } = JSON.parse(line);
      const folder = realpathSync(entry.dir);
      if (entry.type === "loaded") this.loaded.set(folder, entry);
      this.feed.emit(folder, entry);
    });
  }
}
