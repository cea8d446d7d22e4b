import type { FC } from "hono/jsx/dom";
import type { Atlas } from "../../charts/drawing.ts";
import { Label, verdictOf } from "./diagram.tsx";
import type { Marks, Move } from "./marks.ts";

/** What the marks mean. Each entry's attributes give its sample the look of that mark. */
const LEGEND = Object.entries({
  "current state": { class: "bar swatch", "data-mark": "here" },
  visited: { class: "bar swatch", "data-mark": "earlier" },
  pass: { class: "bar stroke", "data-verdict": "pass" },
  fail: { class: "bar stroke", "data-verdict": "fail" },
  "just taken": { class: "bar stroke", "data-mark": "last" },
});

/** A function has no journal, so its chart marks only the current state. */
export const Legend: FC<{ hasJournal?: boolean }> = ({ hasJournal }) => (
  <ul class="chart-legend bar" aria-label="Legend">
    {(hasJournal ? LEGEND : LEGEND.slice(0, 1)).map(([text, attributes]) => (
      <li {...attributes}>{text}</li>
    ))}
    <li>⊞ open a box for its states and transitions</li>
  </ul>
);

const MoveView: FC<Move> = ({ to, edge }) => (
  <li>
    {edge && (
      <span data-verdict={verdictOf(edge.label)}>
        — <Label {...edge} />
      </span>
    )}{" "}
    → {to}
  </li>
);

/** The current state with its description, and the transitions that led to it. */
export const Caption: FC<{ atlas: Atlas; marks: Marks; moment: string }> = ({ atlas, marks, moment }) => {
  const { here, last } = marks;
  const state = atlas.groups.flatMap(({ states }) => states).find(({ name }) => name === here);
  return (
    <footer class="chart-caption bar">
      <p>
        <span class="muted">{moment}</span> <b>{here}</b> {state?.description}
      </p>
      {last.length > 0 && (
        <ol class="bar" aria-label="The way here">
          <li>{last[0]?.from}</li>
          {last.map((move) => (
            <MoveView {...move} />
          ))}
        </ol>
      )}
    </footer>
  );
};
