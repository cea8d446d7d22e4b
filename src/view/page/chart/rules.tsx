import type { FC } from "hono/jsx/dom";
import type { Rule, Tree } from "../../charts/functions.ts";

const TITLES: Record<Rule["key"], string> = {
  requires: "Requires",
  gate: "Gate",
  continue_until: "Completes when",
  transitions: "Hands over when",
};

/** A rule that has had its effect shows no values, since its conditions are not checked again. */
const Branch: FC<Tree & { hasValues: boolean }> = ({ text, value, isAwaited, parts, hasValues }) => (
  <li>
    <span class="term bar">
      {parts.length > 0 ? <b>{text}</b> : <code dir="auto">{text}</code>}{" "}
      {hasValues && (
        <span class="pill" data-phase={isAwaited ? "gated" : value === "true" ? "done" : "stopped"}>
          {value}
          {isAwaited && ", waits for this"}
        </span>
      )}
    </span>
    {parts.length > 0 && (
      <ul>
        {parts.map((part) => (
          <Branch {...part} hasValues={hasValues} />
        ))}
      </ul>
    )}
  </li>
);

/** Each of a function's conditions as a tree, with the value of every part. */
export const Rules: FC<{ rules: Rule[] }> = ({ rules }) => (
  <div class="rules">
    {rules.map(({ key, tree, outcome, effect }) => (
      <div class="card rule" data-key={key}>
        <header class="bar">
          <h3>{TITLES[key]}</h3>
          {outcome && (
            <span class="pill" data-phase="done">
              {outcome}
            </span>
          )}
        </header>
        <ul class="tree">
          <Branch {...tree} hasValues={!outcome} />
        </ul>
        {effect && <small>Then: {effect}.</small>}
      </div>
    ))}
  </div>
);
