import type { FC } from "hono/jsx/dom";
import type { Box, Edge, Member } from "../../charts/drawing.ts";
import { Label, type Props, verdictOf } from "./diagram.tsx";
import { markOfEdges, markOfStates } from "./marks.ts";

/** A target in another group is a button that opens that group. */
const Target: FC<Props & { edge: Edge }> = ({ atlas, open, edge: { enters, fromGroup, toGroup } }) =>
  fromGroup === toGroup ? (
    <span>{enters}</span>
  ) : (
    <button type="button" onClick={() => open(toGroup)}>
      {atlas.groups.find(({ id }) => id === toGroup)?.title} › {enters}
    </button>
  );

const StateRows: FC<Props & { state: Member; group: Box }> = ({ state, group, ...props }) => {
  const edges = props.atlas.edges.filter(({ from }) => from === state.name);
  const mark = markOfStates([state], props.marks);
  const head = (
    <th scope="rowgroup" rowspan={edges.length || 1} data-mark={mark}>
      {state.hasChildren ? `any state of ${state.name}` : state.name}
      <p>{state.description}</p>
    </th>
  );
  if (edges.length === 0 && state.hasChildren) return null;
  return (
    <tbody data-id={state.name} aria-current={mark === "here" ? "step" : undefined}>
      {edges.map((edge, index) => (
        <tr data-verdict={verdictOf(edge.label)} data-mark={markOfEdges([edge.id], props.marks)}>
          {index === 0 && head}
          <td>
            <Label {...edge} />
          </td>
          <td>
            <Target {...props} edge={edge} />
          </td>
        </tr>
      ))}
      {edges.length === 0 && (
        <tr>
          {head}
          <td colspan={2}>{group.kind === "end" ? "No transitions" : "Only the transitions of its parent states"}</td>
        </tr>
      )}
    </tbody>
  );
};

/** A group's states, with a row for each transition, in the order that the chart tries them. */
export const TransitionTable: FC<Props & { group: Box }> = (props) => (
  <table class="transitions">
    <caption>
      <b>{props.group.title}</b> <small>{props.group.description}</small>
    </caption>
    <thead>
      <tr>
        <th scope="col">State</th>
        <th scope="col">Event and [guard]</th>
        <th scope="col">Next state</th>
      </tr>
    </thead>
    {props.group.states.map((state) => (
      <StateRows key={state.name} {...props} state={state} />
    ))}
  </table>
);
