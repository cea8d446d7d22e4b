export const number = (count: number): string => count.toLocaleString("en");

export const words = (name: string): string => name.replaceAll("_", " ");

const TIME = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium" });

/** The time of day, with the date unless it is today. */
export const when = (at: number): string =>
  DATE.format(at) === DATE.format() ? TIME.format(at) : `${DATE.format(at)}, ${TIME.format(at)}`;

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function span(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(ms / 60_000);
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

/** Shortens XState's own event names: `xstate.done.actor.verifying` becomes "verifying ended". */
export const eventName = (event: string): string =>
  event.replace(/^xstate\.(?:done\.actor\.(.*)|(\w+).*)/, (_, actor, kind) => kind ?? `${actor} ended`);
