import { once } from "node:events";

/** Rejects with the signal's reason when it fires, for a race against work that cannot be aborted. */
export async function rejectOn(signal: AbortSignal): Promise<never> {
  if (!signal.aborted) await once(signal, "abort");
  throw signal.reason;
}
