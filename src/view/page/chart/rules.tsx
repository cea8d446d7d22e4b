import type { FC } from "hono/jsx/dom";
import type { Rule, ShownRun, Tree } from "../../charts/functions.ts";

const TITLES: Record<Rule["key"], string> = {
  requires: "Requires",
  gate: "Gate",
  continue_until: "Completes when",
  transitions: "Hands over when",
};

const Branch: FC<Tree> = ({ text, holds, parts }) => (
  <li>
    <span class="term bar">
      {parts.length > 0 ? <b>{text}</b> : <code dir="auto">{text}</code>}{" "}
      <span class="pill" data-phase={holds ? "done" : "failed"}>
        {String(holds)}
      </span>
    </span>
    {parts.length > 0 && (
      <ul>
        {parts.map((part) => (
          <Branch {...part} />
        ))}
      </ul>
    )}
  </li>
);

function noteOn({ key, effect }: Rule, { phase }: ShownRun): string | undefined {
  if (effect) return `Then: ${effect}.`;
  const isPast = (key === "gate" || key === "requires") && (phase === "active" || phase === "complete");
  return isPast ? "This condition has been met, and is not checked again." : undefined;
}

/** Each of a function's conditions as a tree, with the value of every part. */
export const Rules: FC<{ run: ShownRun }> = ({ run }) => (
  <div class="rules">
    {run.rules.map((rule) => (
      <div class="card rule" data-key={rule.key}>
        <h3>{TITLES[rule.key]}</h3>
        <ul class="tree">
          <Branch {...rule.tree} />
        </ul>
        <small>{noteOn(rule, run)}</small>
      </div>
    ))}
  </div>
);
