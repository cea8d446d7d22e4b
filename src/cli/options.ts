import type { Reply } from "../base/message.ts";
import type { Config } from "../config/config.ts";
import type { Override } from "../session/budget.ts";

/** The flags of the commands that run a loop. */
export interface Options {
  dir: string;
  loop?: string;
  yes?: boolean;
  model?: string;
  maxCost?: number;
  maxActions?: number;
  json?: boolean;
  goalFile?: string;
  plan?: string;
  check?: string[];
}

export const EXIT_CODES: Record<Reply["outcome"], number> = { ok: 0, refused: 1, waiting: 2 };

export const limitsOf = ({ maxCost: maxCostUsd, maxActions }: Options): Override | undefined =>
  (maxCostUsd ?? maxActions) ? { maxCostUsd, maxActions, enabled: true } : undefined;

export const checksOf = ({ check }: Options): Config["checks"] =>
  check && Object.fromEntries(check.map((command, index) => [index === 0 ? "check" : `check-${index + 1}`, command]));
