import { useEffect, useState } from "hono/jsx/dom";

// The page polls, and keeps no connection open. A browser allows only six connections for all of its tabs, and an open
// connection to a suspended server would still look alive.

const EVERY_MS = 500;
const HIDDEN_MS = 5000;
const TIMEOUT_MS = 4000;

const events = new EventTarget();

/** Makes every poll ask again at once. */
export const refresh = (): void => void events.dispatchEvent(new Event("refresh"));

addEventListener("visibilitychange", refresh);

const nextPoll = (): Promise<unknown> =>
  new Promise((resolve) => {
    const signal = AbortSignal.timeout(document.hidden ? HIDDEN_MS : EVERY_MS);
    signal.onabort = resolve;
    events.addEventListener("refresh", resolve, { signal });
  });

interface Trouble {
  isLost?: boolean;
  /** The server's error message. */
  problem?: string;
}

/** The current error of each URL whose poll fails. */
const troubles = new Map<string, Trouble>();

function report(url: string, trouble?: Trouble): void {
  if (trouble) troubles.set(url, trouble);
  else troubles.delete(url);
  events.dispatchEvent(new Event("answer"));
}

async function poll(url: string, stop: AbortSignal, show: (text: string) => void): Promise<void> {
  for (let tag = ""; !stop.aborted; await nextPoll())
    try {
      const signal = AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]);
      const response = await fetch(url, { headers: { "if-none-match": tag }, cache: "no-store", signal });
      const text = await response.text();
      report(url, response.status >= 400 ? { problem: text } : undefined);
      if (response.status !== 304) tag = response.headers.get("etag") ?? "";
      if (response.ok) show(text);
    } catch {
      if (!stop.aborted) report(url, { isLost: true });
    }
}

/** The JSON at `url`, kept up to date. It comes from LoopCraft's own server, so its type is not checked. */
export function usePolled<T>(url: string): T | undefined {
  const [last, setLast] = useState<{ url: string; value: T } | undefined>(undefined);
  useEffect(() => {
    const stop = new AbortController();
    void poll(url, stop.signal, (text) => setLast({ url, value: JSON.parse(text) }));
    return () => {
      stop.abort();
      report(url);
    };
  }, [url]);
  return last?.url === url ? last.value : undefined;
}

/** The first error among the page's polls. */
export function useTrouble(): Trouble {
  const [trouble, setTrouble] = useState("{}");
  useEffect(() => {
    const hear = (): void => setTrouble(JSON.stringify([...troubles.values()][0] ?? {}));
    events.addEventListener("answer", hear);
    return () => events.removeEventListener("answer", hear);
  }, []);
  return JSON.parse(trouble);
}
