// OpenCode supplies this module to a TUI plugin, so it is not installed. This is the part that the sidebar uses.
declare module "@opentui/solid" {
  export type Element = object;
  export function createElement(tag: string): Element;
  export function setProp(element: Element, name: string, value: unknown): void;
  /** If `children` is a function, it is called again whenever a value that it read changes. */
  export function insert(parent: Element, children: unknown): void;
}
