// The page in Chromium, as a user reads it and clicks on it.
import axe from "axe-core";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { hasBrowser, launch, startView } from "./browser.ts";

export const MARKUP = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;

const helpers = (page: Page) => {
  const region = (name: string) => page.getByRole("region", { name, exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  return {
    page,
    region,
    button,
    sees: (name: string, text: string | RegExp) => region(name).filter({ hasText: text }).waitFor(),
    step: (number: number) => page.getByLabel(`Step ${number}`, { exact: true }),
    is: (standing: string) => page.locator(".head .pill").getByText(standing, { exact: true }).waitFor(),
    go: (name: string) => page.getByRole("link", { name, exact: true }).click(),
    offers: () => page.locator("[data-action]").allTextContents(),
    async confirm(name: string) {
      await button(name).click();
      await button(`Yes, ${name.toLowerCase()}`).click();
    },
    /** In both themes, on a laptop and on a phone, where it must not scroll sideways either. */
    async isAccessible() {
      await page.evaluate(axe.source);
      for (const width of [390, 1366])
        for (const colorScheme of ["dark", "light"] as const) {
          await page.setViewportSize({ width, height: 768 });
          await page.emulateMedia({ colorScheme });
          const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
          expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
          expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
        }
    },
  };
};

/** Starts one browser for a file's tests, and gives the ways to open a page in it. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    if (hasBrowser) browser = await launch();
  });
  afterAll(() => browser?.close());
  async function open(url: string) {
    const context = await browser.newContext({ viewport: { width: 1366, height: 768 } });
    context.setDefaultTimeout(45_000);
    const page = await context.newPage();
    const requests = [] as string[];
    const errors = [] as string[];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error.message));
    onTestFinished(async () => {
      await context.close();
      expect([errors, requests.filter((each) => !each.startsWith("http://127.0.0.1:"))]).toEqual([[], []]);
    });
    await page.goto(url);
    return helpers(page);
  }
  /** Under `loopcraft view`, with no OpenCode running. */
  async function view(project: Parameters<typeof startView>[0], hash = "") {
    const server = await startView(project);
    onTestFinished(async () => void (await server.stop()));
    return { ...(await open(server.url + hash)), server };
  }
  return { open, view };
}
