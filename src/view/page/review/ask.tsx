import { type FC, useEffect, useRef } from "hono/jsx/dom";
import type { Button } from "../../review/offers.ts";
import type { LoopDetails } from "../../review/review.ts";
import { capital } from "../format.ts";
import { type LineComment, revisionOf } from "./comments.ts";

interface Props {
  offer: Button;
  budget?: LoopDetails["budget"];
  comments: LineComment[];
  give(text?: string): void;
  cancel(): void;
}

/** The suggested limit: twice the amount spent if the limit was reached, or else the limit unchanged. */
const raised = (spent: number, limit: number): string =>
  limit >= Number.MAX_SAFE_INTEGER ? "" : String(spent >= limit ? Math.ceil(200 * spent) / 100 : limit);

const Limits: FC<{ budget: LoopDetails["budget"] }> = ({ budget }) => (
  <div class="limits">
    <label>
      Actions
      <input name="maxActions" type="number" min="1" step="1" value={raised(budget.actionsCount, budget.maxActions)} />
    </label>
    <label>
      Dollars
      <input
        name="maxCostUsd"
        type="number"
        min="0.01"
        step="any"
        value={raised(budget.estimatedCostUsd, budget.maxCostUsd)}
      />
    </label>
  </div>
);

function textOf(form: HTMLFormElement): string {
  const fields = [...new FormData(form)].filter(([, value]) => value);
  return fields.map(([name, value]) => (name === "text" ? value : `${name}=${value}`)).join(" ");
}

const SUBMIT = { hint: "Send the hint", revision: "Send the revision", limits: "Set the limits" };

/** A form that asks for an action's text or limits, or for confirmation. */
export const Ask: FC<Props> = ({ offer, budget, comments, give, cancel }) => {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>("textarea, input, [type=button]")?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    const text = textOf(event.target as HTMLFormElement);
    give(offer.takes === "revision" ? revisionOf(text, comments) : text);
  };
  return (
    <form
      ref={form}
      class="ask"
      aria-label={offer.label}
      onSubmit={submit}
      onKeyDown={({ key }: KeyboardEvent) => key === "Escape" && cancel()}
    >
      {offer.takes === "hint" && (
        <label>
          What the agent should know
          <textarea name="text" rows={3} dir="auto" required />
        </label>
      )}
      {offer.takes === "revision" && (
        <label>
          What should change. The first line is the step's title
          <textarea name="text" rows={3} dir="auto" required={comments.length === 0} />
          {comments.map(({ place, text }) => (
            <small class="prose">
              <code>{place}</code> <bdi>{text}</bdi>
            </small>
          ))}
        </label>
      )}
      {offer.takes === "limits" && budget && <Limits budget={budget} />}
      {offer.needsConsent && <p>{capital(offer.description)}?</p>}
      <div class="buttons">
        <button type="submit" class={offer.needsConsent ? "danger" : "primary"}>
          {offer.takes ? SUBMIT[offer.takes] : `Yes, ${offer.label.toLowerCase()}`}
        </button>
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      </div>
    </form>
  );
};
