import type { Message } from "../base/message.ts";
import { lines } from "../base/text.ts";
import type { Ticket } from "./context.ts";

/** The result of the last command to a ticket. The ticket's loop reports its own work separately. */
export const describeTicket = ({
  name,
  base,
  state,
  landed,
  obstacle,
  remarks,
  notes,
  pullRequest,
}: Ticket): Message => ({
  text: lines(
    landed && `${name} has landed: ${base} is at ${landed.slice(0, 7)}.`,
    state === "dropped" && `${name} is dropped.`,
    remarks,
    obstacle?.message,
    notes,
    state === "idle" && !obstacle && pullRequest && `Pull request: ${pullRequest.url}`,
  ),
  next: obstacle?.next,
});
