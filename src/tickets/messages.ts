import type { Message } from "../base/message.ts";
import { lines } from "../base/text.ts";
import type { Ticket } from "./context.ts";

/** What became of a command to a ticket, beside what its loop says. */
export const describeTicket = ({ name, base, state, landed, obstacle, notes }: Ticket): Message => ({
  text: lines(
    landed && `${name} has landed: ${base} is at ${landed.slice(0, 7)}.`,
    state === "dropped" && `${name} is dropped.`,
    obstacle?.message,
    notes,
  ),
  next: obstacle?.next,
});
