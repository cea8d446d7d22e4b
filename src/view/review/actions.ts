import { z } from "zod";
import type { Reply } from "../../base/message.ts";
import { Problem, replyToError } from "../../base/problem.ts";
import type { Target } from "../../commands/target.ts";
import type { Where } from "../../commands/where.ts";
import { type Command, parseCommand } from "../../loop/command.ts";
import { type LoopContext, patched } from "../../loop/context.ts";
import { MovedOn, requireShown, stampOf } from "../../loop/report/stamp.ts";
import { describeSpending, isBudgetSpent, limitsOf } from "../../loop/spending.ts";
import type { Override } from "../../session/budget.ts";
import { ACTIONS, offersOf } from "./offers.ts";

export const ButtonPress = z.object({
  name: z.string(),
  action: z.enum(ACTIONS),
  /** The state that the user saw. */
  shown: z.string(),
  /** A hint, a revision, or the budget's limits. */
  text: z.string().default(""),
  /** A hint that the user had typed when they pressed this button. It is sent first. */
  hint: z.string().default(""),
});
type ButtonPress = z.output<typeof ButtonPress>;

interface Outcome {
  text: string;
  failed: boolean;
}

/** `send` for the loops of the page's project. It resolves when the command has ended, which may take hours. */
export type Send = (loop: Omit<Where, "dir">, command: Command) => Promise<Reply>;

/** The last command that the page sent to a loop. It has no outcome while it runs. */
export interface LastCommand extends Partial<Outcome> {
  action: ButtonPress["action"];
  /** The command has not changed the loop's state yet, so a second command is refused. */
  isPending: boolean;
}

interface SentCommand {
  action: ButtonPress["action"];
  /** The loop's state when the command was sent. After the command has ended, the state that it left. */
  state?: string;
  outcome?: Outcome;
}

function commandOf({ action: type, text }: ButtonPress): Command {
  if (type === "land" || type === "drop") return { type };
  return type === "revise" ? { type, text } : parseCommand(type, text);
}

/** The button is for a budget that is spent, so it takes only limits with which the loop can go on. */
function requireRaised(context: LoopContext, change: Override | undefined): void {
  const raised = patched(context, { spending: { override: { ...context.spending.override, ...change } } });
  const before = limitsOf(context);
  const after = limitsOf(raised);
  if (after.maxActions < before.maxActions || after.maxCostUsd < before.maxCostUsd || isBudgetSpent(raised))
    throw new Problem(`Give limits above what is spent, and no lower than they are. ${describeSpending(context)}`);
}

const stateOf = ({ snapshot, background }: Target): string => `${stampOf(snapshot)} ${background?.ticket.state}`;

/** Runs the commands that the page's buttons send. */
export class Actions {
  private readonly lastSent = new Map<string, SentCommand>();

  constructor(
    private readonly send: Send,
    private readonly find: (name: string) => Target,
  ) {}

  /** Starts the command, or throws if the loop does not offer it now. */
  give(press: ButtonPress): void {
    const { name, action, shown } = press;
    const target = this.find(name);
    requireShown(target.snapshot, shown);
    if (this.lastOf(name, target)?.isPending) throw new MovedOn("The last command is still being carried out.");
    const offer = offersOf(target).find((each) => each.action === action);
    if (!offer) throw new MovedOn(`The loop does not take "${action}" now. Look again.`);
    if (Boolean(offer.takesText) !== Boolean(press.text.trim()))
      throw new Problem(`"${action}" ${offer.takesText ? "needs a text" : "takes no text"}.`);
    const command = commandOf(press);
    if (command.type === "budget" && target.snapshot) requireRaised(target.snapshot.context, command.change);
    const sent: SentCommand = { action, state: stateOf(target) };
    this.lastSent.set(name, sent);
    void this.sendAfterHint(press, command)
      .catch(replyToError)
      .then(({ text, outcome }) => {
        sent.outcome = { text, failed: outcome === "refused" };
        sent.state = undefined;
      });
  }

  private async sendAfterHint({ name: loop, shown, hint }: ButtonPress, command: Command): Promise<Reply> {
    const reply = hint.trim() ? await this.send({ loop, shown }, { type: "hint", text: hint }) : undefined;
    return reply?.outcome === "refused" ? reply : this.send({ loop, shown }, command);
  }

  /** The page shows a command's outcome until the loop's state changes again. */
  lastOf(name: string, target: Target): LastCommand | undefined {
    const sent = this.lastSent.get(name);
    if (!sent) return undefined;
    sent.state ??= stateOf(target);
    if (sent.state !== stateOf(target)) sent.state = "";
    return sent.state ? { action: sent.action, isPending: !sent.outcome, ...sent.outcome } : undefined;
  }
}
