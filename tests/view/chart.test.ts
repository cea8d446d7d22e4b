import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { inStore } from "../../src/base/files.ts";
import { chartOf as parseChart, readChart, statesOf } from "../../src/chart/chart.ts";
import { readFrontmatter } from "../../src/chart/frontmatter.ts";
import { journalPath } from "../../src/loop/store/journal.ts";
import { type Atlas, atlasOf } from "../../src/view/charts/drawing.ts";
import { atlasFor } from "../../src/view/charts/lifecycle.ts";
import { GREEN } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { hasBrowser } from "./browser.ts";
import { chartOf, failing, isIn, lastArrows } from "./chart-story.ts";
import { flawsOf, hiddenOf, placed, rowsOf } from "./drawn.ts";
import { useBrowser } from "./page.ts";

const begin = useDirect();
const { view } = useBrowser();

test.each(["loop", "lifecycle"])(
  "in %s each state has a description and a box, and each transition one edge",
  (name) => {
    const chart = readChart(name);
    const states = statesOf(chart.root);
    const { groups, edges } = atlasOf(chart);
    expect(states.filter(({ description }) => !description)).toEqual([]);
    expect(groups.flatMap((box) => box.states.map((state) => state.name)).sort()).toEqual(
      states.map((state) => state.name).sort(),
    );
    expect(edges).toHaveLength(states.flatMap(({ transitions }) => transitions).filter(({ target }) => target).length);
  },
);

test("only the loop's end is drawn with no way out", () => {
  const endsOf = ({ overview: { boxes, arrows } }: Atlas) =>
    boxes.filter(({ id }) => !arrows.some(({ from }) => from === id));
  expect(endsOf(atlasOf(readChart("loop")))).toMatchObject([{ id: "ended", kind: "end" }]);
  expect(endsOf(atlasFor({ requires: [], transitions: [] }, false))).toEqual([]);
});

test("a box that lists an unknown state is told, with its line", () => {
  const text =
    "---\nid: door\ninitial: shut\nstates: { shut: {} }\ndrawing:\n  boxes:\n    a: { title: A, states: shot }\n---\n";
  expect(() => parseChart(readFrontmatter("door.md", text))).toThrow(/^door\.md:7.*Did you mean "shut"\?/);
});

describe.skipIf(!hasBrowser)("in Chromium", () => {
  test("after five failures the transition that was taken is marked, and none if the journal does not tell", async () => {
    const rig = await begin({ files: GREEN, work: failing });
    expect((await rig.run()).reason.code).toBe("attempts");
    const { page, button, isAccessible } = await view(rig, chartOf(rig));
    const fromCorrecting = async () => {
      await page.getByRole("list", { name: "The way here" }).waitFor();
      await button("All transitions").click();
      await isIn(page, "waiting");
      const rows = await rowsOf(page, '[data-mark="last"]');
      return rows.filter((row) => /^(verifying|correcting)/.test(row));
    };
    expect(await fromCorrecting()).toEqual([
      "verifying, fail, Correct › correcting",
      "correcting, otherwise, giving_up",
    ]);
    await isAccessible();

    const journal = inStore(rig.dir, ...journalPath(rig.state().snapshot.context.id));
    const entries = readFileSync(journal, "utf8").trim().split("\n");
    writeFileSync(
      journal,
      entries.map((line) => JSON.stringify({ ...JSON.parse(line), guards: undefined })).join("\n"),
    );
    await page.reload();
    expect(await fromCorrecting()).toEqual([]);
  });

  test("after a crash the pause is marked, and is in view in a low window and on a phone", async () => {
    const rig = await begin({ work: () => [{ hang: true }] });
    await rig.approve();
    await rig.reach("executing");
    const journal = inStore(rig.dir, ...journalPath(rig.state().snapshot.context.id));
    rig.host.loops.loop.actor.stop();
    rig.host.loops.loop.store.letGo();
    expect(readFileSync(journal, "utf8")).not.toContain("paused");
    const { page, button, go, sees } = await view(rig, chartOf(rig));
    await isIn(page, "paused");
    await placed(page);
    await page.locator('[data-id="anywhere"] .side-exit').getByText("→ Paused").waitFor();
    expect(await lastArrows(page)).toEqual([]);
    const fillOf = (box: string) =>
      page.locator(`[data-id="${box}"]`).evaluate((it) => getComputedStyle(it).backgroundColor);
    expect(await fillOf("approval")).toBe(await fillOf("plan"));

    const isInView = () =>
      page.locator(".chart-frame [aria-current]").evaluate((current) => {
        const { left, right, top, bottom } = current.getBoundingClientRect();
        const points = [
          document.elementFromPoint(left + 12, top + 4),
          document.elementFromPoint(right - 12, bottom - 4),
        ];
        return points.every((found) => current.contains(found));
      });
    for (const [width, height] of [
      [390, 664],
      [900, 600],
      [1366, 641],
    ]) {
      await page.setViewportSize({ width, height });
      await page.reload();
      await expect.poll(isInView).toBe(true);
    }
    await placed(page);
    expect([await hiddenOf(page), await flawsOf(page)]).toEqual([[0, 0], []]);
    await button("All transitions").click();
    await expect.poll(isInView).toBe(true);
    await go("History");
    await sees("Events", "Paused: OpenCode ended");
  });

  test("a transition that the overview leaves out is tagged, and a table leads on to the next group", async () => {
    const rig = await begin();
    await rig.plan();
    await rig.command("pause");
    await rig.reach("paused");
    const { page, button } = await view(rig, chartOf(rig));
    await isIn(page, "paused");
    await placed(page);
    await page.locator('[data-id="approval"] .side-exit').getByText("→ Paused").waitFor();
    expect([await hiddenOf(page), await flawsOf(page)]).toEqual([[0, 0], []]);

    await button("Checks").click();
    expect(await page.locator("caption b").allTextContents()).toEqual(["Checks"]);
    await button("Correct › correcting").first().click();
    await expect.poll(() => page.locator("caption b").allTextContents()).toEqual(["Correct"]);
    expect(await rowsOf(page)).toContain("correcting, otherwise, giving_up");
  });
});
