import { type Chart, type State, statesOf, type Transition } from "../../src/chart/chart.ts";

const isInside = (state: State, name?: string): boolean => statesOf(state).some((each) => each.name === name);

/** A box around boxes makes every arrow that crosses it go the long way round. */
const isWrapper = ({ states }: State): boolean => states.some((child) => child.states.length > 0);

/** One arrow to each target, named only if an event takes it, and none where an enclosing state has one. */
function mainMoves({ name, transitions }: State, covered: (string | undefined)[]): Transition[] {
  return transitions
    .filter(({ target }, index) => transitions.findIndex((each) => each.target === target) === index)
    .filter(({ target }) => target && target !== name && !covered.includes(target))
    .map(({ on, target }) => ({ on: /^(onDone$|after )/.test(on) ? "always" : on, target, actions: [] }));
}

/** The same chart with fewer arrows, labels and boxes, to be taken in at a glance. It is only for drawing. */
export function outline(chart: Chart): Chart {
  const entered = (name?: string): string | undefined => {
    const state = statesOf(chart.root).find((each) => each.name === name);
    return state && isWrapper(state) ? entered(state.initial) : name;
  };
  const thin = (state: State, covered: (string | undefined)[]): State => {
    const moves = mainMoves(state, covered);
    const leaving = [...covered, ...moves.map(({ target }) => target).filter((target) => !isInside(state, target))];
    return {
      ...state,
      type: state.type === "final" ? undefined : state.type,
      initial: entered(state.initial),
      transitions: moves.map((move) => ({ ...move, target: entered(move.target) })),
      states: state.states.flatMap((child) =>
        isWrapper(child) ? unwrapped(thin(child, leaving)) : thin(child, leaving),
      ),
    };
  };
  return { ...chart, root: thin(chart.root, []) };
}

/** A wrapper's children, and a stand-in for its own arrows to start from. */
const unwrapped = (wrapper: State): State[] => [
  ...wrapper.states,
  ...(wrapper.transitions.length > 0 ? [{ ...wrapper, name: `any ${wrapper.name} state`, states: [] }] : []),
];
