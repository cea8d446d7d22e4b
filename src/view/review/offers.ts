import type { Target } from "../../commands/target.ts";
import type { LoopContext } from "../../loop/context.ts";
import { acceptsFlags, exitsOf } from "../../loop/report/exits.ts";
import { hasEnded, phaseOf, type Snapshot } from "../../loop/report/status.ts";
import { REVISE } from "../../loop/revision.ts";
import { limitsOf, spentOf } from "../../loop/spending.ts";
import { NO_LIMIT } from "../../session/budget.ts";
import { isOver } from "../../tickets/context.ts";
import { describeOrphans } from "../../tickets/messages.ts";
import { standingOfTicket } from "../../tickets/standing.ts";
import { childrenOf } from "../../tickets/store.ts";

/** What is the same for an action's button on every loop. */
interface ButtonKind {
  label: string;
  description?: string;
  /** The user must enter a text for this action. */
  takesText?: boolean;
  /** The action takes work away or ends the loop, so the page asks first. */
  needsConsent?: boolean;
}

/** A button of the page. */
export interface Button extends ButtonKind {
  action: Action;
  description: string;
  /** For the budget: the limits that its form suggests. */
  limits?: { maxActions?: number; maxCostUsd?: number };
  /** What else the user should know before they consent. */
  warning?: string;
}

const BUTTONS = {
  approve: { label: "Accept" },
  resume: { label: "Resume" },
  pause: { label: "Pause" },
  hint: { label: "Hint", description: "tell the agent something, without interrupting it", takesText: true },
  budget: { label: "Raise the budget", takesText: true },
  skip: { label: "Skip the step", description: "roll this step back, and go on with the next", needsConsent: true },
  stop: { label: "Stop", needsConsent: true },
  land: { label: "Land" },
  revise: { label: "Revise", description: REVISE.purpose, takesText: true },
  drop: { label: "Drop", needsConsent: true },
} satisfies Record<string, ButtonKind>;

type Action = keyof typeof BUTTONS;
export const ACTIONS = Object.keys(BUTTONS) as Action[];

const offer = (action: Action, more?: Partial<Button>): Button => ({
  action,
  description: "",
  ...BUTTONS[action],
  ...more,
});

/** A limit that was reached becomes twice what is spent. With a queue's budget, that is what the whole queue has spent. */
function suggestedLimits(context: LoopContext): Button["limits"] {
  const { maxActions, maxCostUsd } = limitsOf(context);
  const { actions, costUsd } = spentOf(context);
  const raised = (spent: number, limit: number): number | undefined =>
    limit >= NO_LIMIT ? undefined : spent >= limit ? Math.ceil(200 * spent) / 100 : limit;
  return { maxActions: raised(actions, maxActions), maxCostUsd: raised(costUsd, maxCostUsd) };
}

/** The chart takes a few events only to ignore them. Those have no description, and get no button. */
function ofLoop(snapshot: Snapshot): Button[] {
  const phase = phaseOf(snapshot.value);
  const label =
    phase === "awaiting_approval" ? "Approve the plan" : acceptsFlags(snapshot) ? "Accept the flags" : "Accept";
  return exitsOf(snapshot).flatMap(({ event, unmet, description, target }) => {
    const action = ACTIONS.find((each) => each === event);
    const isOfUse = description ?? (event === "hint" ? !hasEnded(phase) : event === "skip" && target);
    if (!action || unmet.length > 0 || !isOfUse) return [];
    if (action === "budget") return offer(action, { description, limits: suggestedLimits(snapshot.context) });
    return offer(action, { ...(description && { description }), ...(action === "approve" && { label }) });
  });
}

/** The buttons that the loop's chart and the ticket's chart offer now. The most helpful comes first. */
export function offersOf({ snapshot, background, isPast }: Target): Button[] {
  const { checkout, ticket } = background ?? {};
  if (isPast || (ticket && isOver(ticket))) return [];
  const own = snapshot ? ofLoop(snapshot) : [];
  const revise = snapshot?.context.plan.approved && hasEnded(phaseOf(snapshot.value)) ? [offer("revise")] : [];
  if (!checkout || !ticket) return [...own, ...revise];
  const { tags, commands } = standingOfTicket(checkout, ticket, snapshot);
  const ofTicket = [...commands].flatMap(([event, description]) => {
    const action = ACTIONS.find((each) => each === event);
    if (event === "run") return offer("resume", { label: "Start", description });
    if (event === "interrupt")
      return own.some((each) => each.action === "pause") ? [] : offer("pause", { description });
    const warning = action === "drop" ? describeOrphans(ticket, childrenOf(checkout, ticket)) : undefined;
    return action ? offer(action, { description, warning }) : [];
  });
  const all = [...own, ...ofTicket, ...(tags.includes("resting") ? revise : [])];
  return [...all.filter(({ action }) => action !== "drop"), ...all.filter(({ action }) => action === "drop")];
}
