import { useEffect, useMemo, useState } from "hono/jsx/dom";
import { revealed } from "../../base/text.ts";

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

/** The JSON comes from LoopCraft's own server, so its type is not checked. No text in it can reorder the page. */
const parse = <T>(json: string): T => JSON.parse(revealed(json));

/** The JSON at `url`, kept up to date. */
export function usePolled<T>(url: string): T | undefined {
  const [last, setLast] = useState<{ url: string; value: T } | undefined>(undefined);
  useEffect(() => {
    const stop = new AbortController();
    void poll(url, stop.signal, (text) => setLast({ url, value: parse(text) }));
    return () => {
      stop.abort();
      report(url);
    };
  }, [url]);
  return last?.url === url ? last.value : undefined;
}

/** The JSON at `url`, or a message in its place. It is fetched again when `version` changes, or after `everyMs`. */
export function useFetched<T extends object>(url: string, version?: unknown, everyMs?: number): T | string {
  const [answer, setAnswer] = useState({ text: "Loading…", isJson: false });
  useEffect(() => {
    const stop = new AbortController();
    async function ask(): Promise<void> {
      try {
        const response = await fetch(url, { signal: stop.signal });
        setAnswer({ text: await response.text(), isJson: response.ok });
      } catch {
        if (stop.signal.aborted) return;
        setAnswer({ text: "The server did not answer. Close this, and open it again.", isJson: false });
      }
      if (everyMs) setTimeout(ask, document.hidden ? HIDDEN_MS : everyMs);
    }
    void ask();
    return () => stop.abort();
  }, [url, version]);
  return useMemo(() => (answer.isJson ? parse<T>(answer.text) : answer.text), [answer.text]);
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
