import { createElement, type Element, insert, setProp } from "@opentui/solid";
import { type Line, PANEL_KEY, Panel } from "../session/panel.ts";

/** The colour of each tone, in the user's theme. */
export type Colours = Record<Line[number][0], unknown>;

function element(tag: string, props: Record<string, unknown>, children: unknown): Element {
  const made = createElement(tag);
  for (const [name, value] of Object.entries(props)) setProp(made, name, value);
  insert(made, children);
  return made;
}

function section(title: string, lines: Line[], colours: Colours): Element {
  const span = ([tone, text]: Line[number]): Element => element("span", { style: { fg: colours[tone] } }, text);
  const heading = element("text", { fg: colours.text }, element("b", {}, title));
  return element("box", {}, [heading, ...lines.map((line) => element("text", {}, line.map(span)))]);
}

/** Draws the lines that the server plugin keeps in a session's metadata. Redraws when they change. */
export const sidebar = (metadata: () => Record<string, unknown> | undefined, colours: () => Colours): Element =>
  element("box", { gap: 1 }, () => {
    const { loop = [], background = [], functions = [] } = Panel.safeParse(metadata()?.[PANEL_KEY]).data ?? {};
    return Object.entries({ LoopCraft: loop, "Background loops": background, Functions: functions }).flatMap(
      ([title, lines]) => (lines.length > 0 ? section(title, lines, colours()) : []),
    );
  });
