import type { Host } from "./host.ts";

const refuse = (): Promise<never> => Promise.reject(new Error("No OpenCode is running."));

/** With no OpenCode there is no session to speak in. A session's machine drops the notes that it cannot post. */
export const NO_HOST: Host = {
  prompt: refuse,
  note: refuse,
  abort: refuse,
  isBusy: refuse,
  lastEnding: refuse,
  turnText: refuse,
  createChild: refuse,
  remove: refuse,
  requireAble: refuse,
  workFor: (_, work) => work(),
  endBackground: async () => {},
  toast: () => {},
  log: () => {},
};
