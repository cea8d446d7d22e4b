import type { Message } from "../base/message.ts";
import { lines, some } from "../base/text.ts";
import { hasLostWorktree, isOver, type Ticket, type TicketContext } from "./context.ts";

/** The result of the last command to a ticket. The ticket's loop reports its own work separately. */
export const describeTicket = ({
  name,
  base,
  state,
  landed,
  landedOn,
  obstacle,
  remarks,
  notes,
  pullRequest,
}: Ticket): Message => ({
  text: lines(
    landed &&
      (landedOn
        ? `${name} has landed on ${landedOn}/${base}, as ${landed.slice(0, 7)}.`
        : `${name} has landed: ${base} is at ${landed.slice(0, 7)}.`),
    state === "dropped" && `${name} is dropped.`,
    remarks,
    obstacle?.message,
    notes,
    state === "idle" &&
      !obstacle &&
      pullRequest &&
      `Pull request: ${pullRequest.url}${pullRequest.state === "open" ? "" : ` (${pullRequest.state})`}`,
  ),
  next: obstacle?.next,
});

export const describeLostWorktree = ({ name, dir, branch }: TicketContext): string =>
  `The worktree ${dir} is gone, and the loop's record with it. Merge ${branch} yourself if you want its commits, and run \`loopcraft drop --loop ${name}\`.`;

/** Why a ticket has no loop to show. */
export function whyNoLoop(ticket: Ticket): string {
  if (!hasLostWorktree(ticket)) return `${ticket.name} has not begun.`;
  return isOver(ticket) ? `${ticket.name} has no record of its loop.` : describeLostWorktree(ticket);
}

/** The warning for a drop. `children` are the open tickets that come after the dropped one. */
export const describeOrphans = ({ name }: TicketContext, children: string[]): string | undefined =>
  children.length > 0
    ? `${some(children)} ${children.length === 1 ? "comes" : "come"} after ${name}, and can neither start nor land while ${name} is dropped.`
    : undefined;

export const describeNotOpen = ({ name: loop, pullRequest }: TicketContext): Message => ({
  text: pullRequest
    ? `Its pull request has been ${pullRequest.state}: ${pullRequest.url}`
    : `${loop} has no pull request.`,
  next: [{ command: "pr", loop, purpose: "open a new one" }],
});
