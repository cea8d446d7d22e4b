import { describe, expect, test } from "vitest";
import { GREEN, honest, source, steps, testOf, write } from "../rig/calculator.ts";
import { useOpenCode } from "../rig/loop.ts";
import { openSession } from "../rig/opencode.ts";
import { until } from "../rig/world.ts";
import { addressIn, hasBrowser } from "./browser.ts";
import { chartOf, failing, focused, isIn, lastArrows } from "./chart-story.ts";
import { arrowsOf, faintestArrow, flawsOf, hiddenOf, placed, rowsOf } from "./drawn.ts";
import { MARKUP, useBrowser } from "./page.ts";

const begin = useOpenCode();
const { open, view } = useBrowser();

const loud = `${source("subtract", "a + b")}throw new Error(${JSON.stringify(`OUTPUT-MARK ${MARKUP}`)});\n`;
const failingFirst = (turn) =>
  turn.attempt > 1
    ? honest(turn)
    : [write("src/subtract.js", loud), write("test/subtract.test.js", testOf("subtract", 6))];

/** Holds the model's first answer in the second attempt, until `release`. */
function holdSecondAttempt() {
  let release = () => {};
  const released = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
  const intercept = ({ phase, round, attempt }) => phase === "executing" && round === 0 && attempt === 1 && released;
  return { release, intercept };
}

const inspect = async (rig) => addressIn((await rig.command("inspect")).text) as string;

test("the sidebar's lines follow the loop and the functions, beside other plugins' metadata", async () => {
  const rig = await begin({ plan: steps(2) });
  await rig.user.update({ metadata: { other: 1 } });
  const textOf = (lines = []) => lines.map((line) => line.map(([, text]) => text).join("")).join("\n");
  const shows = (part, text: RegExp, user = rig.user) =>
    until(`${text}`, async () => text.test(textOf((await user.info()).metadata?.loopcraft?.[part])));
  await rig.user.say("|plan| Think first.");
  await shows("functions", /plan is on until artifact_exists\(plan\), user_confirmed/);
  await rig.plan();
  await shows("loop", /awaiting approval[\s\S]*Type \/loop_approve/);
  await rig.command("pause");
  await shows("loop", /paused \(user\)[\s\S]*Type \/loop_resume\n {2}or \/loop_stop$/);
  expect((await rig.command("status")).text).toContain("You cannot skip now, as the plan is not approved yet.");

  const other = await openSession(rig.host(), rig.dir);
  await other.command("loop_resume");
  await shows("loop", /awaiting approval/, other);
  await shows("loop", /^$/);
  expect((await rig.user.info()).metadata.other).toBe(1);
});

test("the server keeps one address, and ends with its host", async () => {
  const rig = await begin();
  const url = await inspect(rig);
  expect(await inspect(rig)).toBe(url);
  expect((await fetch(url)).status).toBe(200);
  await rig.user.close();
  await until("the port is closed", () =>
    fetch(url).then(
      () => false,
      () => true,
    ),
  );
});

describe.skipIf(!hasBrowser)("in Chromium", () => {
  test("the page follows a loop from approval through a failed attempt to its end, and markup stays text", async () => {
    const { release, intercept } = holdSecondAttempt();
    const rig = await begin({ files: GREEN, plan: [{ title: `Subtract ${MARKUP}` }], work: failingFirst, intercept });
    const { page, sees, button, is, step } = await open(await inspect(rig));
    await page.getByText("There is no loop to show").waitFor();
    await rig.plan(`Build ${MARKUP}`);
    await sees("The plan", `Subtract ${MARKUP}`);
    expect(await page.locator("h1").textContent()).toBe(`Build ${MARKUP}`);

    await button("Approve the plan").click();
    await sees("Steps", "Attempt 1 failed: 1 failure");
    await sees("Steps", `OUTPUT-MARK ${MARKUP}`);
    await button("Hint").click();
    await page.getByLabel("What the agent should know").fill(`Mind ${MARKUP}`);
    await button("Send the hint").click();
    await sees("Hints", `Mind ${MARKUP}`);
    await button("Pause").focus();

    await page.context().setOffline(true);
    await page.getByRole("alert").filter({ hasText: "The server does not answer" }).waitFor();
    await is("last seen: executing");
    expect(
      await page.evaluate(() => [document.activeElement.textContent, document.activeElement.ariaDisabled]),
    ).toEqual(["Pause", "true"]);
    release();
    const [{ commit }] = (await rig.reach("done")).steps;
    await page.context().setOffline(false);
    await sees("Final checks", "The final checks pass.");
    expect(await step(1).locator("header").textContent()).toMatch(
      new RegExp(`committed · 2 attempts · \\$0.0.* ${commit.slice(0, 7)}`),
    );
    await step(1).getByText("+export const subtract").waitFor();
    expect(await page.getByRole("alert").textContent()).toBe("");
    expect(await page.locator("main img, main script").count()).toBe(0);
  });

  test("on a laptop the whole cycle is readable at once, and the chart follows the loop and keeps the focus", async () => {
    const { release, intercept } = holdSecondAttempt();
    const rig = await begin({
      work: (turn) => (turn.attempt > 1 ? honest(turn) : failing(turn)),
      intercept,
    });
    await rig.plan();
    const { page, button, sees, isAccessible } = await open(
      addressIn((await rig.command("inspect")).text) + chartOf(rig),
    );
    await isIn(page, "approval");
    await placed(page);
    expect(await arrowsOf(page)).toEqual(
      expect.arrayContaining([
        "next, a step, work",
        "work, done, inspect",
        "inspect, pass, checks",
        "checks, pass, experiments",
        "experiments, pass, review",
        "review, pass, commit",
        "commit, committed, next",
        ...["inspect", "checks", "experiments", "review"].map((from) => `${from}, fail, correct`),
        "correct, try again, work",
      ]),
    );
    expect([await flawsOf(page), await hiddenOf(page)]).toEqual([[], [0, 0]]);
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      expect(await faintestArrow(page)).toBeGreaterThanOrEqual(3);
    }

    await button("Checks").focus();
    await rig.command("approve");
    await sees("Chart", /try again \[attempts_left\] → executing/);
    await isIn(page, "work");
    expect(await lastArrows(page)).toEqual(["checks, fail, correct", "correct, try again, work"]);
    expect(await focused(page)).toBe("Checks");
    await isAccessible();

    await page.keyboard.press("Enter");
    await expect.poll(() => rowsOf(page)).toContain("verifying, [outcome(missing)], Paused › pausing");
    expect(await focused(page)).toBe("Diagram");
    await page.keyboard.press("Escape");
    await expect.poll(() => focused(page)).toBe("Checks");
    release();
    await isIn(page, "ended");
    await page.getByRole("slider").press("Home");
    await isIn(page, "plan");
  });

  test("in OpenCode the buttons type their commands into the loop's own session", async () => {
    const { release, intercept } = holdSecondAttempt();
    const rig = await begin({ work: failingFirst, intercept });
    await rig.approve();
    const { sees, button, is } = await open(await inspect(rig));
    await sees("Steps", "Attempt 1 failed");
    await button("Pause").click();
    await is("paused");
    release();
    await button("Resume").click();
    await is("done");
    expect([rig.stepCommits(), rig.state().snapshot.context.task.session]).toEqual([[1], rig.user.id]);
  });

  test("when OpenCode is killed, its own page is offline, and another says that the loop has paused", async () => {
    const rig = await begin({ intercept: ({ phase }) => phase === "executing" && new Promise(() => {}) });
    const url = await inspect(rig);
    await rig.approve();
    const own = await open(url);
    const other = await view(rig);
    for (const each of [own, other]) await each.is("executing");
    await rig.host().kill();
    await own.is("last seen: executing");
    await own.page.setViewportSize({ width: 340, height: 700 });
    expect(await own.page.getByText("Offline").isVisible()).toBe(true);
    await other.sees("Why it has paused", "OpenCode ended, or unloaded LoopCraft, while the loop was running.");
    await rig.crash();
  });
});
