import { AsyncLocalStorage } from "node:async_hooks";

export type Variables = Record<string, string | undefined>;

const current = new AsyncLocalStorage<Variables>();

/**
 * The environment for every program that LoopCraft starts. It is `process.env`, except inside `withVariables`. OpenCode
 * 2 serves many terminals from one process, so each session may have a different environment.
 */
export const variables = (): Variables => current.getStore() ?? process.env;

export const withVariables = <T>(given: Variables, work: () => T): T => current.run(given, work);
