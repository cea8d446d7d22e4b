import { AsyncLocalStorage } from "node:async_hooks";

export type Variables = Record<string, string | undefined>;

const ofTheWork = new AsyncLocalStorage<Variables>();

/**
 * The environment for every program that LoopCraft starts. It is this process's own, unless the work is done for a
 * session whose shell has another: OpenCode 2 serves many terminals from one process.
 */
export const variables = (): Variables => ofTheWork.getStore() ?? process.env;

export const withVariables = <T>(given: Variables, work: () => T): T => ofTheWork.run(given, work);
