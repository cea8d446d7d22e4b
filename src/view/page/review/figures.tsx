import { type Child, type FC, useMemo } from "hono/jsx/dom";
import { dollars } from "../../../base/text.ts";
import type { Entry } from "../../../loop/store/journal.ts";
import type { LoopDetails } from "../../review/review.ts";
import { number, span, when } from "../format.ts";
import { runningMs } from "../history/events.ts";

const Figure: FC<{ label: string; value: string; of?: string; share?: number; children?: Child }> = (props) => (
  <div class="figure">
    <dt>{props.label}</dt>
    <dd>
      <b>{props.value}</b> {props.of && `of ${props.of}`}
      {props.share !== undefined && (
        <progress aria-label={`${props.label} so far`} value={String(Math.min(1, props.share))} />
      )}
      <small>{props.children}</small>
    </dd>
  </div>
);

const Budget: FC<{ loop: LoopDetails }> = ({ loop: { budget, unpriced } }) => {
  const capped = (spent: number, most: number, show: (amount: number) => string): { value: string } => ({
    value: show(spent),
    ...(budget.enabled && most < Number.MAX_SAFE_INTEGER && { of: show(most), share: spent / most }),
  });
  return (
    <>
      <Figure label="Cost" {...capped(budget.estimatedCostUsd, budget.maxCostUsd, dollars)}>
        {unpriced ? "the model has no price" : `budget ${budget.enabled ? "on" : "off"}`}
      </Figure>
      <Figure label="Actions" {...capped(budget.actionsCount, budget.maxActions, number)}>
        {number(budget.tokens)} tokens
      </Figure>
    </>
  );
};

/** How far the loop is, and what it has cost. */
export const Figures: FC<{ loop: LoopDetails; entries: Entry[] }> = ({ loop, entries }) => {
  const steps = loop.report.steps.length;
  const committed = loop.report.steps.filter(({ step }) => step.status === "done").length;
  const last = entries.at(-1);
  const ran = useMemo(() => runningMs(entries), [entries]);
  return (
    <dl class="card figures">
      <Figure
        label="Committed"
        value={String(committed)}
        of={steps ? String(steps) : ""}
        share={steps && committed / steps}
      >
        {loop.attempt > 0 && `step ${loop.step}, attempt ${loop.attempt}`}
      </Figure>
      <Figure label="Time, less pauses" value={span(ran)}>
        {last && `last event ${when(last.at)}`}
      </Figure>
      <Budget loop={loop} />
    </dl>
  );
};
