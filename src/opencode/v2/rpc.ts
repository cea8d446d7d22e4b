import type { Severity } from "../../session/host.ts";

// OpenCode 2's server has no toasts, and a slash command returns nothing. This carries both.

const ANY = { type: "object" } as const;

export const RPC = {
  id: "loopcraft",
  methods: {
    /** Takes a command of `send`'s, and gives the reply. */
    send: { input: ANY, output: ANY },
  },
  events: { toast: { schema: ANY }, navigate: { schema: ANY } },
} as const;

export interface Toast {
  message: string;
  variant: Severity;
  duration: number;
  /** One server has the TUIs of all projects. This is the project's folder in the user's checkout. */
  checkout: string;
}

export interface Navigation {
  from: string;
  to: string;
}
