// What the tests of the chart share.
import type { Page } from "playwright-core";
import { source, testOf, write } from "../rig/calculator.ts";
import { arrowsOf } from "./drawn.ts";

/** Each attempt fails in a new way, so that the loop runs out of attempts and does not oscillate. */
export const failing = ({ attempt }) => [
  write("src/subtract.js", source("subtract", `a + b + ${attempt}`)),
  write("test/subtract.test.js", testOf("subtract", 6).replace("of 8 and 2", `number ${"i".repeat(attempt)}`)),
];

export const chartOf = (rig) => `#/loop/${rig.state().snapshot.context.id}/chart`;
export const isIn = (page: Page, box: string) => page.locator(`[data-id="${box}"][aria-current]`).waitFor();
export const lastArrows = (page: Page) => arrowsOf(page, '[data-mark="last"]');
export const focused = (page: Page) =>
  page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
