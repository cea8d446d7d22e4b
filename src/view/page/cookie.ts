// Each server gets a new port, and so an empty `localStorage`. Cookies are shared by all ports of a host.

type Choice = "theme" | "inspector";

const YEAR_SECONDS = 365 * 24 * 3600;

export function remember(choice: Choice, value: string): void {
  // biome-ignore lint/suspicious/noDocumentCookie: `cookieStore` is read only asynchronously, after the first paint.
  document.cookie = `loopcraft-${choice}=${value.replaceAll(";", "%3B")}; path=/; max-age=${YEAR_SECONDS}; samesite=strict`;
}

export const remembered = (choice: Choice): string | undefined =>
  new RegExp(`(?:^|; )loopcraft-${choice}=([^;]+)`).exec(document.cookie)?.[1];
