import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { messageOf } from "../base/problem.ts";
import { type Line, PANEL_KEY, Panel } from "../session/panel.ts";
import type { OpenCodeHost } from "./host.ts";

/** Changes within this time are sent as one update. */
const GATHER_MS = 400;

/** Keeps the sidebar's lines in each session's metadata, which OpenCode stores and hands to the TUI. */
export class Sidebar {
  /** For each session, the parts that have changed since the last update. */
  private readonly due = new Map<string, Map<keyof Panel, () => Line[]>>();
  private readonly sent = new Map<string, Partial<Panel>>();
  private timer?: NodeJS.Timeout;
  private readonly inOrder = pLimit(1);

  constructor(private readonly host: OpenCodeHost) {}

  /** Replaces one part of a session's sidebar. `lines` is called when the update is sent. */
  show(session: string, part: keyof Panel, lines: () => Line[]): void {
    if (!session) return;
    this.due.set(session, new Map(this.due.get(session)).set(part, lines));
    this.timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  private flush(): void {
    this.timer = undefined;
    const warn = (error: unknown): void => this.host.log("warn", `The sidebar was not updated: ${messageOf(error)}`);
    for (const [session, parts] of this.due) this.inOrder(() => this.send(session, parts)).catch(warn);
    this.due.clear();
  }

  private async send(id: string, parts: Map<keyof Panel, () => Line[]>): Promise<void> {
    const known = { ...this.sent.get(id) };
    for (const [part, lines] of parts) known[part] = lines();
    if (isDeepStrictEqual(known, this.sent.get(id))) return;
    const metadata = await this.host.metadataOf(id);
    const stored = Panel.safeParse(metadata?.[PANEL_KEY]).data ?? Panel.parse({});
    const panel = { ...stored, ...known };
    if (metadata && !isDeepStrictEqual(panel, stored))
      await this.host.setMetadata(id, { ...metadata, [PANEL_KEY]: panel });
    this.sent.set(id, known);
  }
}
