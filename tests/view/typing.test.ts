// What the user types on the page is sent or kept, and a button acts once.
import { describe, expect, test } from "vitest";
import { useWorld } from "../rig/use-world.ts";
import { hasBrowser } from "./browser.ts";
import { useBrowser } from "./page.ts";
import { reporting, SUBTRACT, scriptedProject } from "./project.ts";

const world = useWorld();
const { view } = useBrowser();

const stateOf = (project) => JSON.parse(project.read(".opencode/loop-state.json"));

describe.skipIf(!hasBrowser)("typed text", () => {
  test("a hint outlasts another tab, a reload, Escape and a refusal, and goes once the loop has it", async () => {
    const project = scriptedProject(world, [reporting("blocked", "Round it?")]);
    await project.run();
    const { page, button, go, sees } = await view(project);
    const box = page.getByLabel("What the agent should know");
    const long = "x".repeat(20_001);
    await button("Hint").click();
    await box.fill(long);
    await box.press("Escape");
    await go("History");
    await sees("Events", "Paused");
    await go("Review");
    await page.reload();
    expect(await box.inputValue()).toBe(long);

    await button("Resume, with the hint").click();
    await sees("Actions", "A loop's hints may have 20000 characters in all");
    expect([await box.inputValue(), stateOf(project).phase]).toEqual([long, "paused"]);

    await box.fill("Do not round");
    await button("Send the hint").dblclick();
    await sees("Hints", "Do not round");
    await box.waitFor({ state: "detached" });
    await sees("Actions", "The agent gets this hint");
    expect([stateOf(project).snapshot.context.task.hints, await page.locator(".refused").count()]).toEqual([
      ["Do not round"],
      0,
    ]);

    await button("Hint").click();
    await box.pressSequentially("Do not round");
    expect(await box.inputValue()).toBe("Do not round");
    await button("Discard").click();
    await button("Resume").waitFor();
  });

  test("a revision that is refused stays, and so does a comment made by keyboard", async () => {
    const project = scriptedProject(world, [SUBTRACT]);
    await project.run();
    const { page, button, sees, isAccessible } = await view(project);
    await page.locator("summary", { hasText: "test/subtract.test.js" }).focus();
    for (const key of ["Tab", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await page.keyboard.type("Use another runner");
    await page.keyboard.press("Escape");
    expect(await page.locator(":focus").textContent()).toBe('+import { test } from "node:test";');
    expect(await page.getByLabel("Comment on test/subtract.test.js:2").inputValue()).toBe("Use another runner");
    await isAccessible();

    const long = `Title\n${"x".repeat(100_001)}`;
    await button("Revise, with 1 comment").click();
    await page.getByLabel("What should change.").fill(long);
    await button("Send the revision").click();
    await sees("Actions", "the limit is 100 kB");
    await page.reload();
    expect(await page.getByLabel("What should change.").inputValue()).toBe(long);
    await button("Revise, with 1 comment").waitFor();
  });
});

describe.skipIf(!hasBrowser)("a button", () => {
  test("that is double-clicked sends one command, and shows no error", async () => {
    const project = scriptedProject(world, [() => new Promise(() => {})]);
    await project.type("start", "Build a calculator");
    await project.host.type("approve");
    const { page, button, is } = await view(project);
    const posts = [];
    page.on("request", (request) => request.method() === "POST" && posts.push(request.url().split("/").at(-1)));
    await is("executing");
    const { x, y } = await button("Pause").boundingBox();
    await page.mouse.dblclick(x + 9, y + 9);
    await is("paused");
    // A slow second click lands on the button that has taken the place of the first.
    const resume = await button("Resume").boundingBox();
    await page.mouse.move(resume.x + 9, resume.y + 9);
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button("Stop").click();
    await button("Yes, stop").dblclick();
    await is("stopped");
    expect([posts, await page.locator(".refused").count()]).toEqual([["pause", "stop"], 0]);
  });

  test("raises a budget that is spent, and refuses a limit that would not help", async () => {
    const spend = ({ loop }) => loop.send({ type: "usage", ours: true, tokens: 1000, costUsd: 3 });
    const project = scriptedProject(world, [spend], { config: { budget: { enabled: true } } });
    await project.run();
    const { page, button, sees, offers } = await view(project);
    await button("Raise the budget").click();
    const field = (name: string) => page.getByRole("spinbutton", { name });
    expect([await field("Dollars").inputValue(), await page.locator("main").textContent()]).toEqual([
      "6",
      expect.not.stringContaining("/loop_"),
    ]);
    for (const [actions, dollars] of [
      ["200", "1"],
      ["200", "3"],
      ["100", "6"],
    ]) {
      await field("Actions").fill(actions);
      await field("Dollars").fill(dollars);
      const [response] = await Promise.all([page.waitForResponse("**/budget"), button("Set the limits").click()]);
      expect(response.status()).toBe(422);
      await sees("Actions", "Give limits above what is spent, and no lower than they are.");
    }
    await field("Actions").fill("200");
    await button("Set the limits").click();
    await sees("Why it has paused", "$3.00 of $6.00");
    expect((await offers())[0]).toBe("Resume");
  });
});
