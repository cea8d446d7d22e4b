import type { Caller } from "../loop/events.ts";
import type { Sessions } from "../session/sessions.ts";
import type { Family } from "./family.ts";
import type { OpenCodeHost } from "./host.ts";
import type { Sidebar } from "./sidebar.ts";

/** What the parts of the plugin share in one folder. */
export interface Wiring {
  dir: string;
  /** The plugin's options in opencode.json, unchecked. */
  options: Record<string, unknown>;
  host: OpenCodeHost;
  sessions: Sessions;
  family: Family;
  sidebar: Sidebar;
}

/** A slash command that the user has typed. */
export interface Call extends Caller {
  /** Exactly as typed. */
  args: string;
}
