import type { Target } from "../../commands/target.ts";
import { acceptsFlags, exitsOf, hasEnded, phaseOf, type Snapshot } from "../../loop/report/status.ts";
import { REVISE } from "../../loop/revision.ts";
import { isOver } from "../../tickets/context.ts";
import { standingOfTicket } from "../../tickets/standing.ts";

export const ACTIONS = [
  "approve",
  "resume",
  "pause",
  "hint",
  "budget",
  "skip",
  "stop",
  "land",
  "revise",
  "drop",
] as const;
type Action = (typeof ACTIONS)[number];

/** A button of the page. */
export interface Button {
  action: Action;
  label: string;
  description: string;
  /** The text that the user must enter for this action. */
  takes?: "hint" | "revision" | "limits";
  /** The action takes work away or ends the loop, so the page asks first. */
  needsConsent?: boolean;
}

const LOOKS: Record<Action, Omit<Button, "action">> = {
  approve: { label: "Accept", description: "" },
  resume: { label: "Resume", description: "" },
  pause: { label: "Pause", description: "" },
  hint: { label: "Hint", description: "tell the agent something, without interrupting it", takes: "hint" },
  budget: { label: "Raise the budget", description: "", takes: "limits" },
  skip: { label: "Skip the step", description: "roll this step back, and go on with the next", needsConsent: true },
  stop: { label: "Stop", description: "", needsConsent: true },
  land: { label: "Land", description: "" },
  revise: { label: "Revise", description: REVISE.purpose, takes: "revision" },
  drop: { label: "Drop", description: "", needsConsent: true },
};

const offer = (action: Action, more: Partial<Button> = {}): Button => ({ action, ...LOOKS[action], ...more });

/** The chart takes a few events only to ignore them. Those have no description, and get no button. */
function ofLoop(snapshot: Snapshot): Button[] {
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

/** The buttons that the loop's chart and the ticket's chart offer now. The most helpful comes first. */
export function offersOf({ snapshot, background, isPast }: Target): Button[] {
  const { checkout, ticket } = background ?? {};
  if (isPast || (ticket && isOver(ticket))) return [];
  const own = snapshot ? ofLoop(snapshot) : [];
  const revise = snapshot?.context.plan.approved && hasEnded(phaseOf(snapshot.value)) ? [offer("revise")] : [];
  if (!checkout || !ticket) return [...own, ...revise];
  const { state, tags, commands } = standingOfTicket(checkout, ticket, snapshot);
  const ofTicket = [...commands].flatMap(([event, description]) => {
    const action = ACTIONS.find((each) => each === event);
    if (event === "run") return offer("resume", { label: "Start", description });
    if (event === "interrupt")
      return own.some((each) => each.action === "pause") ? [] : offer("pause", { description });
    return action ? offer(action, { description }) : [];
  });
  if (state === "no_worktree") return ofTicket;
  const all = [...own, ...ofTicket, ...(tags.includes("resting") ? revise : [])];
  return [...all.filter(({ action }) => action !== "drop"), ...all.filter(({ action }) => action === "drop")];
}
