/** After one of these signals, the agent is not prompted until the user writes. */
export const PAUSING_SIGNALS = ["need_approval", "need_clarification", "blocked"];

export const SIGNALS = ["answer", "revise_needed", "escalate", "handoff", "progress", ...PAUSING_SIGNALS];
