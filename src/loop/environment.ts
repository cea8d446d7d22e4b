import type { Config } from "../config/config.ts";
import type { Prompts } from "../config/prompts.ts";
import type { Sessions } from "../session/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Role } from "./roles.ts";

/** The world that a loop acts on. */
export interface Environment {
  workspace: Workspace;
  sessions: Sessions;
  /** The sessions that the loop has made for its roles. What they spend is the loop's, even after its end. */
  ownSessions: Map<string, Role>;
  readConfig(): Config;
  prompts: Prompts;
}
