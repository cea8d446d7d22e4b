import { useEffect, useState } from "hono/jsx/dom";

export const TABS = ["review", "history", "chart"] as const;
export type Tab = (typeof TABS)[number];

export type Route = { view: "loops" | "functions" } | { view: "loop"; name: string; tab: Tab };

export const linkTo = (name: string, tab: Tab = "review"): string =>
  `#/loop/${encodeURIComponent(name)}${tab === "review" ? "" : `/${tab}`}`;

/** The server's URL for a loop. */
export const addressOf = (name: string): string => `loops/${encodeURIComponent(name)}`;

function routeOf(hash: string): Route {
  const [, view, name = "", tab] = hash.split("/");
  if (view !== "loop" || !name) return { view: view === "functions" ? view : "loops" };
  // Unlike `decodeURIComponent`, this does not throw on a stray "%".
  const decoded = new URLSearchParams(`name=${name}`).get("name") ?? "";
  return { view, name: decoded, tab: TABS.find((each) => each === tab) ?? "review" };
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return routeOf(hash);
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · LoopCraft`;
  }, [title]);
}
