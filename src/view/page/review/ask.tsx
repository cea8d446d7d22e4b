import { type FC, useEffect, useRef } from "hono/jsx/dom";
import type { Button } from "../../review/offers.ts";
import type { LoopDetails } from "../../review/review.ts";
import { capital } from "../format.ts";

interface Props {
  offer: Button;
  budget?: LoopDetails["budget"];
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
  return fields.map(([name, value]) => (name === "hint" ? value : `${name}=${value}`)).join(" ");
}

/** A form that asks for an action's hint or limits, or for confirmation. */
export const Ask: FC<Props> = ({ offer, budget, give, cancel }) => {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>("textarea, input, [type=button]")?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    give(textOf(event.target as HTMLFormElement));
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
          <textarea name="hint" rows={3} dir="auto" required />
        </label>
      )}
      {offer.takes === "limits" && budget && <Limits budget={budget} />}
      {offer.needsConsent && <p>{capital(offer.description)}?</p>}
      <div class="buttons">
        <button type="submit" class={offer.needsConsent ? "danger" : "primary"}>
          {offer.needsConsent
            ? `Yes, ${offer.label.toLowerCase()}`
            : offer.takes === "hint"
              ? "Send the hint"
              : "Set the limits"}
        </button>
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      </div>
    </form>
  );
};
