import type { Severity } from "../../session/host.ts";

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

export interface Toast {
  message: string;
  variant: Severity;
  duration: number;
  /** The project's folder in the user's checkout. One server serves all projects, so each TUI filters by this. */
  checkout: string;
}

export interface Navigation {
  from: string;
  to: string;
}
