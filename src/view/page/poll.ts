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

/** The server's answer, or undefined if the server does not answer. */
async function ask(url: string, tag: string): Promise<{ tag: string; text?: string; ok: boolean } | undefined> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { headers: { "if-none-match": tag }, cache: "no-store", signal });
    if (response.status === 304) return { tag, ok: true };
    return { tag: response.headers.get("etag") ?? "", text: await response.text(), ok: response.ok };
  } catch {
    return undefined;
  }
}

async function poll(url: string, stop: AbortSignal, show: (text: string) => void): Promise<void> {
  for (let tag = ""; !stop.aborted; await nextPoll()) {
    const answer = await ask(url, tag);
    if (stop.aborted) return;
    const trouble: Trouble = answer ? { problem: answer.ok ? undefined : answer.text } : { isLost: true };
    events.dispatchEvent(new CustomEvent("answer", { detail: [url, trouble] }));
    tag = answer?.tag ?? tag;
    if (answer?.ok && answer.text) show(answer.text);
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
      events.dispatchEvent(new CustomEvent("answer", { detail: [url, {}] }));
    };
  }, [url]);
  return last?.url === url ? last.value : undefined;
}

export interface Trouble {
  isLost?: boolean;
  /** The server's error message. */
  problem?: string;
}

/** The first error among the page's polls. */
export function useTrouble(): Trouble {
  const [trouble, setTrouble] = useState("{}");
  useEffect(() => {
    const all = new Map<string, Trouble>();
    const hear = (event: Event): void => {
      all.set(...(event as CustomEvent<[string, Trouble]>).detail);
      setTrouble(JSON.stringify([...all.values()].find(({ isLost, problem }) => isLost || problem) ?? {}));
    };
    events.addEventListener("answer", hear);
    return () => events.removeEventListener("answer", hear);
  }, []);
  return JSON.parse(trouble);
}
