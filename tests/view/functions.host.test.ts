import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { file, stage } from "../functions/stage.ts";
import { hasBrowser } from "./browser.ts";
import { arrowsOf, flawsOf, hiddenOf, placed } from "./drawn.ts";
import { MARKUP, useBrowser } from "./page.ts";

const { begin, project } = stage();
const { view } = useBrowser();

const SHIP = `description: ${JSON.stringify(MARKUP)}
gate: { all: [turn_count(1), { any: [user_confirmed, tool_observed(bash)] }, { not: signal_observed(blocked) }] }
continue_until: user_approval
transitions: [{ when: artifact_exists(notes), activate: review }]`;

/** Each part of a tree, indented by its depth. */
const treeOf = (page: Page, key: string) =>
  page.locator(`.rule[data-key="${key}"] .term`).evaluateAll((terms) => {
    const depthOf = (item: Element) => (item ? 1 + depthOf(item.parentElement.closest("li")) : -1);
    return terms.map((term) => "  ".repeat(depthOf(term.parentElement)) + term.textContent);
  });

const SLOWLY = { timeout: 30_000 };

describe.skipIf(!hasBrowser)("the functions' view", () => {
  test("a gate is a tree with a value at each part, and the chart shows how the function completes and hands over", async () => {
    const session = await begin(file("ship", SHIP), [], project());
    const { page, sees, button, isAccessible } = await view(session.project, "#/functions");
    await sees("Functions", "No function is in use");
    await session.say("|ship| Get ready.");
    await expect
      .poll(() => treeOf(page, "gate"), SLOWLY)
      .toEqual([
        "and false",
        "  turn_count(1) true",
        "  or false",
        "    user_confirmed false, waits for this",
        "    tool_observed(bash) false, waits for this",
        "  not true",
        "    signal_observed(blocked) false",
      ]);
    await placed(page);
    expect(await arrowsOf(page)).toEqual(
      expect.arrayContaining([
        "active, completes [user_approval], complete",
        "active, hands over [artifact_exists(notes)], handover",
        "active, deactivate, inactive",
      ]),
    );
    await sees("Diagram", "activate review");
    await sees("Functions", MARKUP);
    expect([await flawsOf(page), await hiddenOf(page), await page.locator("main img").count()]).toEqual([
      [],
      [0, 0],
      0,
    ]);
    await isAccessible();

    await button("All transitions").click();
    await page.locator('tbody[data-id="withheld"][aria-current]').waitFor();
    await session.say("yes");
    await sees("Functions", "GateMet");
  });

  test("only the leaves that matter stand out, and a command that has not run is not false", async () => {
    const rules = `gate: { all: [{ any: [turn_count(1), user_confirmed] }, { not: signal_observed(blocked) }, tool_observed(bash)] }
continue_until: command_succeeds(true)`;
    const session = await begin(file("ship", rules), [], project());
    await session.say("|ship| Get ready.");
    const { page } = await view(session.project, "#/functions");
    const standingOut = () => page.locator('.term:has([data-phase="gated"])').allTextContents();
    await expect.poll(standingOut, SLOWLY).toEqual(["tool_observed(bash) false, waits for this"]);
    expect(await treeOf(page, "continue_until")).toEqual(["command_succeeds(true) not run"]);
    expect(await page.locator('[data-phase="failed"]').count()).toBe(0);
  });

  test("a |plan| that has handed over is shown as approved", async () => {
    const session = await begin({}, [["```plan\n- [ ] Add subtract\n```"]], project());
    await session.say("|plan| Think.");
    await session.artifact("plan");
    await session.say("yes");
    await session.reaches("plan", "inactive");
    const { page, isAccessible } = await view(session.project, "#/functions");
    await page.getByRole("tab", { name: "|plan|" }).click();
    await expect.poll(() => page.locator(".rule .pill").allTextContents()).toEqual(["Approved", "Handed over"]);
    await isAccessible();
  });

  test("after an edit the gate in force is shown, until the function is activated again", async () => {
    const session = await begin(file("wait", "gate: tool_observed(bash)"), [], project());
    await session.say("|wait| Go.");
    const { page, sees } = await view(session.project, "#/functions");
    session.project.put(file("wait", "gate: tool_observed(edit)"));
    await session.say("And on.");
    await sees("Functions", "The function's file has changed");
    expect(await treeOf(page, "gate")).toEqual(["tool_observed(bash) false, waits for this"]);
    expect(await arrowsOf(page)).toContain("gated, opens [tool_observed(bash)], active");

    await session.say("|wait| Again.");
    await expect.poll(() => treeOf(page, "gate"), SLOWLY).toEqual(["tool_observed(edit) false, waits for this"]);
    await expect.poll(() => arrowsOf(page)).toContain("gated, opens [tool_observed(edit)], active");
    expect(await page.locator(".notice").count()).toBe(0);
  });

  test("a session that an earlier release stored is listed, without its conditions", async () => {
    const session = await begin({}, [], project());
    await session.say("|plan| Think.");
    await session.reaches("plan", "gated");
    const older = (key: string, value: unknown) => (["rules", "holding", "title"].includes(key) ? undefined : value);
    const place = project();
    place.put({ [`.opencode/loopcraft/functions/${session.id}/state.json`]: JSON.stringify(session.stored(), older) });
    const { page } = await view(place, "#/functions");
    await page.getByRole("tab", { name: "|plan| gated" }).waitFor();
    expect(await page.locator(".rule, .notice").count()).toBe(0);
  });

  test("tabs name their session, and keep their place, the choice and the focus while the sessions go on", async () => {
    const place = project();
    async function titled(title: string) {
      const session = await begin({}, [], place);
      await session.update({ title });
      await session.say("|plan| Think.");
      return session;
    }
    const first = await titled("The parser");
    const second = await titled("תכנון המחשבון!");
    const { page } = await view(place, "#/functions");
    const titles = () => page.locator("[role=tab] bdi").allTextContents();
    await expect.poll(titles, SLOWLY).toEqual(["The parser", "תכנון המחשבון!"]);
    expect(await page.locator("[role=tab] bdi:dir(rtl)").allTextContents()).toEqual(["תכנון המחשבון!"]);
    await page.getByRole("tab", { selected: true }).press("Home");

    await first.say("More.");
    await second.update({ title: MARKUP });
    await titled("The docs");
    await expect.poll(titles, SLOWLY).toEqual(["The parser", MARKUP, "The docs"]);
    expect(await page.locator('[aria-selected="true"]:focus').textContent()).toContain("The parser");
  });

  test("|loop| shows its round", async () => {
    let rounds = 0;
    const session = await begin(
      {},
      ({ user }) => (user.includes("polish") && ++rounds === 2 ? { hang: true } : "Done."),
      project(),
    );
    await session.say("|loop:3| polish the parser");
    const { page, sees } = await view(session.project, "#/functions");
    await sees("Functions", "Round 2 of 3");
    await placed(page);
    expect(await arrowsOf(page)).toContain("active, its rounds are over, complete");
    expect(await flawsOf(page)).toEqual([]);
    await session.command("loop_stop");
    await page.locator('.box[data-id="complete"][aria-current]').waitFor();
  });
});
