import type { Toast } from "../host.ts";

// OpenCode 2's server has no toasts, and a slash command returns nothing. This RPC carries toasts and replies.

const ANY = { type: "object" } as const;

export const RPC = {
  id: "loopcraft",
  methods: {
    /** Takes a command from `send`, and returns the reply. */
    send: { input: ANY, output: ANY },
  },
  events: { toast: { schema: ANY }, navigate: { schema: ANY } },
} as const;

/** What the plugin's part in the server sends to its part in the TUI. */
export interface TuiEvents {
  /** `checkout` is the project's folder. One server serves all projects, so each TUI filters by that folder. */
  toast: Toast & { checkout: string };
  navigate: { from: string; to: string };
}
