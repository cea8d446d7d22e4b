import { joined, type Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { findRepository } from "../git/repository.ts";
import type { Command } from "../loop/command.ts";
import { currentStep } from "../loop/progress.ts";
import { hasEnded, phaseOf } from "../loop/report/status.ts";
import { isOver } from "../tickets/context.ts";
import { loopOf } from "../tickets/store.ts";
import { interruptTicket } from "../tickets/ticket.ts";
import { backgroundOf } from "../workspace/background.ts";

const INTERRUPTING: Command["type"][] = ["pause", "skip", "stop", "rollback", "drop"];

/**
 * Carries a command out, after interrupting the landing or push of this folder's loop. A pause, skip or stop has nothing
 * more to do if the loop itself was not running.
 */
export async function afterInterrupting<Said extends Message>(
  dir: string,
  type: Command["type"],
  work: () => Promise<Said>,
): Promise<Said | Message> {
  const background = INTERRUPTING.includes(type) ? backgroundOf(dir) : undefined;
  const checkout = background && (await findRepository(background.checkout));
  const ticket = checkout && (await interruptTicket(checkout, background.name));
  if (ticket && isOver(ticket))
    throw new Problem(`It was too late to ${type}: ${ticket.name} has been ${ticket.state}.`);
  if (!checkout || !ticket?.obstacle?.wasInterrupted) return work();
  const { message: text, next } = ticket.obstacle;
  const loop = loopOf(checkout, ticket);
  const hasNothingLeft = !loop || hasEnded(phaseOf(loop.value)) || (type === "skip" && !currentStep(loop.context));
  if (hasNothingLeft && type !== "rollback" && type !== "drop") return { text, next };
  const said = await work();
  return { ...said, ...joined(text, said) };
}
