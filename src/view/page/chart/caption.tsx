import type { FC } from "hono/jsx/dom";
import type { Atlas } from "../../charts/drawing.ts";
import type { Move } from "../../charts/edges.ts";
import { Label, verdictOf } from "./diagram.tsx";
import type { Marks } from "./marks.ts";

/** A function has no journal, so its chart marks only the current state. */
export const Legend: FC<{ hasJournal: boolean }> = ({ hasJournal }) => (
  <ul class="chart-legend" aria-label="Legend">
    <li class="swatch" data-mark="here">
      current state
    </li>
    {hasJournal && (
      <>
        <li class="swatch" data-mark="earlier">
          visited
        </li>
        <li class="swatch" data-kind="waiting">
          waits for you
        </li>
        <li class="stroke" data-verdict="pass">
          pass
        </li>
        <li class="stroke" data-verdict="fail">
          fail
        </li>
        <li class="stroke" data-mark="last">
          just taken
        </li>
      </>
    )}
    <li class="opener">open a box for its states and transitions</li>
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
export const Caption: FC<{ atlas: Atlas; marks: Marks; moment: string }> = ({
  atlas,
  marks: { here, last },
  moment,
}) => {
  const state = atlas.groups.flatMap(({ states }) => states).find(({ name }) => name === here);
  return (
    <footer class="chart-caption">
      <p>
        <span class="moment">{moment}</span> <b>{here}</b> {state?.description}
      </p>
      {last.length > 0 && (
        <ol aria-label="The way here">
          <li>{last[0]?.from}</li>
          {last.map((move) => (
            <MoveView {...move} />
          ))}
        </ol>
      )}
    </footer>
  );
};
