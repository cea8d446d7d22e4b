import type { Message } from "../base/message.ts";
import { lines } from "../base/text.ts";
import type { Ticket, TicketContext } from "./context.ts";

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

export const describeNotOpen = ({ name: loop, pullRequest }: TicketContext): Message => ({
  text: pullRequest
    ? `Its pull request has been ${pullRequest.state}: ${pullRequest.url}`
    : `${loop} has no pull request.`,
  next: [{ command: "pr", loop, purpose: "open a new one" }],
});
