// What a reader would find wrong with the drawings on a page, as the browser has laid them out.
import type { Page } from "playwright-core";

/** Waits until the overview has its arrows. */
export const placed = (page: Page) => page.locator(".diagram[data-placed]").waitFor();

/** Text that is too small, parts that cover each other, and arrows that cross a box, merge or have no words. */
export const flawsOf = (page: Page): Promise<string[]> =>
  page.locator(".diagram").evaluateAll((diagrams) =>
    diagrams.flatMap((diagram) => {
      const all = (selector: string) => [...diagram.querySelectorAll<HTMLElement & SVGPathElement>(selector)];
      const nameOf = ({ dataset }: HTMLElement) => dataset.id ?? `${dataset.from} → ${dataset.to}`;
      const boxes = all(".box");
      const labels = all(".arrow-label");
      const parts = [...boxes, ...labels].map((part) => ({ part, rect: part.getBoundingClientRect() }));
      const lines = all(".arrow path").map((path) =>
        Array.from({ length: path.getTotalLength() / 3 }, (_, index) =>
          path.getPointAtLength(3 * index + 2).matrixTransform(path.getScreenCTM()),
        ),
      );
      const holds = (rect: DOMRect, { x, y }) => x > rect.left && x < rect.right && y > rect.top && y < rect.bottom;
      const meet = (a: DOMRect, b: DOMRect) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      const shared = (a, b) => a.filter((p) => b.some((q) => Math.hypot(p.x - q.x, p.y - q.y) < 2)).length;
      const sizeOf = (text) => Number.parseFloat(getComputedStyle(text).fontSize);
      return [
        ...all("p, b, code, button").flatMap((text) => (sizeOf(text) < 12 ? `${text.textContent} is small` : [])),
        ...labels.flatMap((label) => (label.textContent.trim() ? [] : `${nameOf(label)} has no words`)),
        ...parts.flatMap(({ part, rect }, index) =>
          parts.slice(0, index).flatMap((other) => (meet(rect, other.rect) ? `${nameOf(part)} covers another` : [])),
        ),
        ...lines.flatMap((line, index) => [
          ...parts
            .filter(({ part, rect }) => part !== labels[index] && line.some((point) => holds(rect, point)))
            .map(({ part }) => `${nameOf(labels[index])} crosses ${nameOf(part)}`),
          ...lines
            .slice(0, index)
            .flatMap((other) => (shared(line, other) > 6 ? `${nameOf(labels[index])} merges` : [])),
        ]),
      ];
    }),
  );

/** The lowest contrast of an arrow with the chart's ground, by WCAG's formula. */
export const faintestArrow = (page: Page): Promise<number> =>
  page.locator(".chart-viewer").evaluate((viewer) => {
    function luminance(colour: string) {
      const [r, g, b] = colour.match(/[\d.]+/g).map((part) => Number(part) / 255);
      const linear = (part: number) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
      return 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    }
    const ground = luminance(getComputedStyle(viewer).backgroundColor);
    const inks = [...viewer.querySelectorAll(".arrow path")].map((path) => luminance(getComputedStyle(path).stroke));
    return Math.min(...inks.map((ink) => Math.max(ink / ground, ground / ink)));
  });

/** Each arrow that matches, as "from, its words, to". */
export const arrowsOf = (page: Page, which = ""): Promise<string[]> =>
  page
    .locator(`.arrow-label${which}`)
    .evaluateAll((labels) =>
      labels.map(({ dataset, textContent }) => `${dataset.from}, ${textContent.trim()}, ${dataset.to}`),
    );

/** Each matching row of the tables of transitions, as "state, event and guard, next state". */
export const rowsOf = (page: Page, which = ""): Promise<string[]> =>
  page.locator(`.transitions tbody tr${which}`).evaluateAll((rows) =>
    rows.map((row) => {
      const cells = [...row.querySelectorAll("td")].map((cell) => cell.textContent.trim());
      return [row.parentElement.dataset.id, ...cells].join(", ");
    }),
  );

/** How much of the drawing is outside its frame, across and down. */
export const hiddenOf = (page: Page): Promise<number[]> =>
  page
    .locator(".chart-frame")
    .evaluate((frame) => [frame.scrollWidth - frame.clientWidth, frame.scrollHeight - frame.clientHeight]);
