import { type Condition, show } from "../../chart/condition.ts";
import { chartOf, conditionsOf, type KeyedCondition } from "../../functions/run/lifecycle.ts";
import type { Rules } from "../../functions/run/stored.ts";
import { type Arrow, type Atlas, atlasOf, type Box, type Edge } from "./drawing.ts";

/** A transition out of `running` is drawn from both `gated` and `active`, or those would look like dead ends. */
function arrowsFor(arrow: Arrow, { on, guard }: Edge, hasRounds: boolean): Arrow[] {
  // Only an active `|loop|` is ever sent `finish`.
  if (on === "finish") return hasRounds ? [{ ...arrow, from: "active" }] : [];
  if (arrow.from === "running") return ["gated", "active"].map((from) => ({ ...arrow, from }));
  return [on === "deactivate" ? arrow : { ...arrow, guard }];
}

/** A hand-over moves other functions, so the chart has no state for it to point to. */
function handoverBox(handovers: KeyedCondition[]): Box[] {
  const description = handovers.map(({ effect }) => effect).join("; ");
  return handovers.length > 0 ? [{ id: "handover", title: "Hand-over", description, kind: "end", states: [] }] : [];
}

function handoverArrows(handovers: KeyedCondition[]): Arrow[] {
  const all = handovers.map(({ condition }) => condition);
  const whileGated = all.filter((when) => !needsGate(when));
  return Object.entries({ gated: whileGated, active: all })
    .filter(([, any]) => any.length > 0)
    .map(([from, any]) => {
      const guard = show(any.length === 1 ? (any[0] as Condition) : { any });
      return { from, to: "handover", label: "hands over", guard, edges: [] };
    });
}

const needsGate = (when: Condition): boolean =>
  "all" in when ? when.all.some(needsGate) : "name" in when && when.name === "gate";

/** A function's chart. The overview shows the function's own conditions on the arrows, and its hand-overs. */
export function atlasFor(rules: Rules, hasRounds: boolean): Atlas {
  const { overview, groups, edges } = atlasOf(chartOf(rules));
  const handovers = conditionsOf(rules).filter(({ key }) => key === "transitions");
  const arrows = overview.arrows.flatMap((arrow) =>
    arrowsFor(arrow, edges.find(({ id }) => arrow.edges.includes(id)) as Edge, hasRounds),
  );
  const unreached = { description: "Never reached: the function has no continue_until" };
  const boxes = overview.boxes
    .filter(({ id }) => id !== "running")
    .map((box) => (arrows.some(({ to }) => to === box.id) ? box : { ...box, ...unreached }));
  const grid = overview.grid.filter((row) => handovers.length > 0 || !row.includes("handover"));
  boxes.push(...handoverBox(handovers));
  arrows.push(...handoverArrows(handovers));
  return { overview: { grid, boxes, arrows }, groups, edges };
}
