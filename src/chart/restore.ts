import { type AnyActorRef, type AnyStateMachine, createActor, type StateValue } from "xstate";

/**
 * Returns an unstarted actor in the stored state, or throws if the machine has no such state. Child actors and timers
 * are not restored, so nothing runs unasked. A chart that needs them again must have an event for that.
 */
export function restore(machine: AnyStateMachine, value: StateValue, context: object): AnyActorRef {
  const snapshot = machine.getPersistedSnapshot(machine.resolveState({ value, context }));
  return createActor(machine, { snapshot, input: context });
}
