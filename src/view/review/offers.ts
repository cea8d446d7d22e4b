import { existsSync } from "node:fs";
import type { Target } from "../../commands/target.ts";
import { acceptsFlags, exitsOf, phaseOf, type Snapshot } from "../../loop/report/status.ts";
import { isResting } from "../../loop/store/store.ts";
import { isOver } from "../../tickets/context.ts";
import { whyNotReady } from "../../tickets/landing.ts";
import { isUnderWay } from "../../tickets/ticket.ts";

export const ACTIONS = ["approve", "resume", "pause", "hint", "budget", "skip", "stop", "land", "drop"] as const;
type Action = (typeof ACTIONS)[number];

/** A button of the page. */
export interface Offer {
  action: Action;
  label: string;
  description: string;
  /** What the user must give with it. */
  takes?: "hint" | "limits";
  /** It takes work away or ends the loop, so it is asked about first. */
  needsConsent?: boolean;
}

const LOOKS: Record<Action, Omit<Offer, "action">> = {
  approve: { label: "Accept", description: "" },
  resume: { label: "Resume", description: "" },
  pause: { label: "Pause", description: "" },
  hint: { label: "Hint", description: "tell the agent something, without interrupting it", takes: "hint" },
  budget: { label: "Raise the budget", description: "", takes: "limits" },
  skip: { label: "Skip the step", description: "roll this step back, and go on with the next", needsConsent: true },
  stop: { label: "Stop", description: "", needsConsent: true },
  land: { label: "Land", description: "check its merge with the base, and move the base to it" },
  drop: {
    label: "Drop",
    description: "remove its worktree and branch, and keep its work in a ref",
    needsConsent: true,
  },
};

const offer = (action: Action, more: Partial<Offer> = {}): Offer => ({ action, ...LOOKS[action], ...more });

/** The chart takes a few events only to ignore them, and those have no description there or here. */
function ofLoop(snapshot: Snapshot): Offer[] {
  const phase = phaseOf(snapshot.value);
  const label =
    phase === "awaiting_approval" ? "Approve the plan" : acceptsFlags(snapshot) ? "Accept the flags" : "Accept";
  return exitsOf(snapshot).flatMap(({ event, unmet, description, target }) => {
    const action = ACTIONS.find((each) => each === event);
    const isOfUse =
      description ?? (event === "hint" ? phase !== "done" && phase !== "stopped" : event === "skip" && target);
    if (!action || unmet.length > 0 || !isOfUse) return [];
    return offer(action, { ...(description && { description }), ...(action === "approve" && { label }) });
  });
}

/** What can be done with a loop now, the one that helps first. */
export function offersOf({ snapshot, background, isPast }: Target): Offer[] {
  const { checkout, ticket } = background ?? {};
  if (isPast || (ticket && isOver(ticket))) return [];
  const own = snapshot ? ofLoop(snapshot) : [];
  if (!checkout || !ticket) return own;
  // A ticket's chart takes a command only when it is idle.
  if (isUnderWay(checkout, ticket) || (snapshot && !isResting(snapshot))) return own;
  if (ticket.setUpAt && !existsSync(ticket.dir)) return [offer("drop")];
  const start = offer("resume", { label: "Start", description: "set up its worktree, and plan" });
  return [
    ...(snapshot ? own : [start]),
    ...(whyNotReady(checkout, ticket, snapshot) ? [] : [offer("land")]),
    offer("drop"),
  ];
}
