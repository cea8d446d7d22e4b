import { z } from "zod";

/** The key in a session's metadata under which the server plugin leaves the sidebar's lines for the TUI plugin. */
export const PANEL_KEY = "loopcraft";

/** A piece of a line, with its colour in the user's theme. */
const Span = z.tuple([z.enum(["text", "textMuted", "accent", "success", "warning"]), z.string()]);

export const Panel = z.object({
  loop: z.array(z.array(Span)).default([]),
  background: z.array(z.array(Span)).default([]),
  functions: z.array(z.array(Span)).default([]),
});
export type Panel = z.output<typeof Panel>;
export type Line = Panel["loop"][number];
