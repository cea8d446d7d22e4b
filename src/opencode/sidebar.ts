import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { messageOf } from "../base/problem.ts";
import type { Loops } from "../commands/loops.ts";
import type { Functions } from "../functions/functions.ts";
import type { Loop } from "../loop/loop.ts";
import { backgroundLines, functionLines, loopLines } from "../view/lines.ts";
import { type Line, PANEL_KEY, Panel } from "../view/panel.ts";
import type { BackgroundLoops } from "./background-loops.ts";
import type { OpenCodeHost } from "./host.ts";

/** Changes within this time are sent as one update. */
const GATHER_MS = 400;

/** Keeps the sidebar's lines in each session's metadata, which OpenCode stores and hands to the TUI. */
export class Sidebar {
  private readonly due = new Map<string, Partial<Record<keyof Panel, () => Line[]>>>();
  private readonly sent = new Map<string, Partial<Panel>>();
  private timer?: NodeJS.Timeout;
  private readonly inOrder = pLimit(1);

  constructor(private readonly host: OpenCodeHost) {}

  followLoops(loops: Loops): void {
    const follow = (loop: Loop): void => {
      let home = loop.snapshot.context.task.session;
      const update = (): void => {
        const { session } = loop.snapshot.context.task;
        if (session !== home) this.schedule(home, "loop", () => []);
        home = session;
        this.schedule(session, "loop", () => loopLines(loop.snapshot));
      };
      loop.on("changed", update);
      update();
    };
    loops.on("opened", follow);
    if (loops.loop) follow(loops.loop);
  }

  followFunctions(functions: Functions): void {
    const update = (session: string): void =>
      this.schedule(session, "functions", () => functionLines(functions.runs(session)));
    functions.on("changed", update);
    for (const session of functions.conversations.keys()) update(session);
  }

  followBackground(loops: BackgroundLoops): void {
    const update = (): void => {
      for (const session of loops.sessions) this.schedule(session, "background", () => backgroundLines(loops.listed));
    };
    loops.on("changed", update);
    update();
  }

  private schedule(session: string, part: keyof Panel, lines: () => Line[]): void {
    if (!session) return;
    this.due.set(session, { ...this.due.get(session), [part]: lines });
    this.timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  private flush(): void {
    this.timer = undefined;
    for (const [session, parts] of this.due)
      this.inOrder(() =>
        this.send(session, Object.fromEntries(Object.entries(parts).map(([part, lines]) => [part, lines()]))),
      ).catch((error) => this.host.log("warn", `The sidebar was not updated: ${messageOf(error)}`));
    this.due.clear();
  }

  private async send(id: string, change: Partial<Panel>): Promise<void> {
    const known = { ...this.sent.get(id), ...change };
    if (isDeepStrictEqual(known, this.sent.get(id))) return;
    const metadata = await this.host.metadataOf(id);
    const stored = Panel.safeParse(metadata?.[PANEL_KEY]).data ?? Panel.parse({});
    const panel = { ...stored, ...known };
    if (metadata && !isDeepStrictEqual(panel, stored))
      await this.host.setMetadata(id, { ...metadata, [PANEL_KEY]: panel });
    this.sent.set(id, known);
  }
}
