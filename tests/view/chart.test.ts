import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { inStore } from "../../src/base/files.ts";
import { parseChart, readChart, statesOf } from "../../src/chart/chart.ts";
import { journalPath } from "../../src/loop/store/journal.ts";
import { type Atlas, atlasOf } from "../../src/view/charts/drawing.ts";
import { atlasFor } from "../../src/view/charts/lifecycle.ts";
import { GREEN } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { hasBrowser } from "./browser.ts";
import { chartOf, failing, isIn, lastArrows } from "./chart-story.ts";
import { flawsOf, hiddenOf, placed } from "./drawn.ts";
import { useBrowser } from "./page.ts";

const begin = useDirect();
const { view } = useBrowser();

test.each(["loop", "lifecycle"])(
  "in %s each state has a description and a box, and each transition one arrow",
  (name) => {
    const chart = readChart(name);
    const states = statesOf(chart.root);
    const { overview, groups } = atlasOf(chart);
    expect(states.filter(({ description }) => !description)).toEqual([]);
    expect(overview.boxes.flatMap((box) => box.states).sort()).toEqual(states.map((state) => state.name).sort());
    expect(groups.flatMap(({ arrows }) => arrows)).toHaveLength(
      states.flatMap(({ transitions }) => transitions).filter(({ target }) => target).length,
    );
  },
);

test("only the loop's end is drawn with no way out", () => {
  const endsOf = ({ overview, groups }: Atlas) =>
    [overview, ...groups].flatMap(({ boxes, arrows }) =>
      boxes.filter(({ id, note, kind }) => !note && kind !== "link" && !arrows.some(({ from }) => from === id)),
    );
  expect(endsOf(atlasOf(readChart("loop")))).toMatchObject([{ id: "ended", kind: "end" }]);
  expect(endsOf(atlasFor({ requires: [], transitions: [] }, false))).toEqual([]);
});

test("a box that lists an unknown state is told, with its line", () => {
  const text =
    "---\nid: door\ninitial: shut\nstates: { shut: {} }\ndrawing:\n  boxes:\n    a: { title: A, states: shot }\n---\n";
  expect(() => parseChart("door.md", text)).toThrow(/^door\.md:7.*Did you mean "shut"\?/);
});

describe.skipIf(!hasBrowser)("in Chromium", () => {
  test("after five failures the transition that was taken is marked, and none if the journal does not tell", async () => {
    const rig = await begin({ files: GREEN, work: failing });
    expect((await rig.run()).reason.code).toBe("attempts");
    const { page, button, isAccessible } = await view(rig, chartOf(rig));
    const fromCorrecting = async () => {
      await page.getByRole("list", { name: "The way here" }).waitFor();
      await button("All guards").click();
      await isIn(page, "waiting");
      await placed(page);
      return (await lastArrows(page)).filter((arrow) => /^(verifying|correcting)/.test(arrow));
    };
    expect(await fromCorrecting()).toEqual([
      "verifying, fail, verifying correcting",
      "correcting, otherwise, giving_up",
    ]);
    expect(await flawsOf(page)).toEqual([]);
    await isAccessible();

    const journal = inStore(rig.dir, ...journalPath(rig.state().snapshot.context.id));
    const entries = readFileSync(journal, "utf8").trim().split("\n");
    writeFileSync(
      journal,
      entries.map((line) => JSON.stringify({ ...JSON.parse(line), guards: undefined })).join("\n"),
    );
    await page.reload();
    expect(await fromCorrecting()).toEqual(["verifying, fail, verifying correcting"]);
  });

  test("a side way is tagged, dragging ends Follow, Fit undoes a zoom, and no zoom carries over", async () => {
    const rig = await begin();
    await rig.plan();
    await rig.command("pause");
    await rig.reach("paused");
    const { page, button } = await view(rig, chartOf(rig));
    await isIn(page, "paused");
    await placed(page);
    await page.locator('[data-id="approval"] .side-exit').getByText("→ Paused").waitFor();
    const isSeen = () =>
      page.locator(".box[aria-current]").evaluate((box) => {
        const { x, y, width, height } = box.getBoundingClientRect();
        return box.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      });
    const zoomIn = async () => {
      for (let times = 0; times < 3; times++) await button("Zoom in").click();
      await expect.poll(async () => Math.min(...(await hiddenOf(page)))).toBeGreaterThan(0);
    };
    await zoomIn();
    await expect.poll(isSeen).toBe(true);

    await page.locator('.box[data-id="review"]').hover();
    await page.mouse.down();
    await page.mouse.move(1350, 680, { steps: 10 });
    await page.mouse.up();
    await page.getByRole("button", { name: "Follow", pressed: false }).waitFor();
    await rig.command("hint", "An event that moves nothing");
    await page.waitForResponse(/journal/);
    expect(await isSeen()).toBe(false);
    await button("Follow").click();
    await expect.poll(isSeen).toBe(true);

    await button("Fit").click();
    await expect.poll(() => hiddenOf(page)).toEqual([0, 0]);
    await expect.poll(() => flawsOf(page)).toEqual([]);
    await zoomIn();
    await button("Correct").press("Enter");
    await placed(page);
    expect([await hiddenOf(page), await flawsOf(page)]).toEqual([[0, 0], []]);
  });
});
