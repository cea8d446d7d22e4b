// Each button of the page under `loopcraft view`, with no OpenCode running, through to its effect in git.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { terminal } from "../cli/rig.ts";
import { call, done, honest, source, steps, testOf, write } from "../rig/calculator.ts";
import { until } from "../rig/world.ts";
import { hasBrowser } from "./browser.ts";
import { MARKUP, useBrowser } from "./page.ts";

const { view } = useBrowser();

const blocked = [write("half.js", "// half\n"), call("loop_report", { status: "blocked", summary: "Round it?" })];
const DOUBLE = [
  write("src/add.js", source("add", "2 * (a + b)")),
  write("test/add.test.js", testOf("add", 20)),
  done("It is meant."),
];

describe.skipIf(!hasBrowser)("the page's actions", () => {
  test("approve, hint, resume and skip lead to commits, and the one that helps comes first", async () => {
    const work = (turn) =>
      turn.step === 3 || (turn.step === 1 && turn.system.includes("-- Do not round")) ? honest(turn) : blocked;
    const user = await terminal({ plan: steps(3), work });
    await user.loopcraft("run", "Build a calculator");
    const { page, sees, step, button, offers, confirm, is, go, isAccessible } = await view(user);
    await sees("The plan", /Add subtract[\s\S]*Add divide/);
    expect(await offers()).toEqual(["Approve the plan", "Stop", "Hint"]);
    expect(await page.locator("main").textContent()).not.toMatch(/acceptable|can_go_back/);
    await button("Approve the plan").press("Enter");
    expect(await page.evaluate(() => document.activeElement.closest(".actions") !== null)).toBe(true);

    await sees("Why it has paused", "The agent says that it is blocked: Round it?");
    expect(await offers()).toEqual(["Hint", "Resume", "Skip the step", "Stop"]);
    await step(1).getByText("Attempt 1 failed: The agent says that it is blocked").waitFor();
    await step(1).getByText("+// half").waitFor();
    await button("Hint").click();
    await page.getByLabel("What the agent should know").fill("-- Do not round");
    await isAccessible();
    await button("Resume, with the hint").click();
    await sees("Hints", "-- Do not round");
    await step(2).getByText("Attempt 1 failed").waitFor();
    await is("paused");
    await confirm("Skip the step");
    await is("done, 1 step skipped");
    expect([user.stepCommits(), user.git("status", "--porcelain")]).toEqual([[1, 3], ""]);
    await sees("Caveats", "Step 2: Skipped.");
    expect(await offers()).toEqual(["Revise"]);
    await go("History");
    await sees(
      "Events",
      /You approved.*attempt 1 failed.*You gave a hint.*You resumed.*Step 1 was committed.*You skipped the step.*The loop is done/,
    );
  });

  test("comments on lines of a diff outlast a reload, and are sent as one revision", async () => {
    const user = await terminal();
    await user.loopcraft("run", "Build a calculator", "--yes");
    const { page, step, button, is, isAccessible } = await view(user);
    for (const [code, text] of [
      ["+export const subtract", MARKUP],
      ["+import assert", "Multiply too."],
    ]) {
      await step(1)
        .locator(".line", { hasText: code })
        .click({ position: { x: 40, y: 8 } });
      await page.keyboard.type(text);
    }
    await page.reload();
    expect(await page.getByLabel("Comment on src/subtract.js:1").inputValue()).toBe(MARKUP);
    await button("Revise, with 2 comments").click();
    await isAccessible();
    await button("Send the revision").click();
    await step(2).getByText("+export const multiply").waitFor();
    await is("done");
    await button("Revise").waitFor();
    expect([user.git("log", "-1", "--format=%s"), await page.locator(".comment").count()]).toEqual([
      "Address 2 comments",
      0,
    ]);
    expect(user.state().steps[1].details).toMatch(
      /^src\/subtract.js:1 in \w{7}\n> \+export const subtract.*\n<img[\s\S]*Multiply too/,
    );
  });

  test("a pause for the budget offers to raise it, and then to resume", async () => {
    const user = await terminal();
    const { out } = await user.loopcraft("run", "Build a calculator", "--yes", "--max-actions", "3");
    expect(out).toMatch(/3 of 3 actions.*\n\s*loopcraft budget.*: raise the budget first\nloopcraft resume: /);
    const { page, region, sees, button, offers, is } = await view(user);
    await sees("Why it has paused", "3 of 3 actions");
    expect((await offers())[0]).toBe("Raise the budget");
    await button("Raise the budget").click();
    await page.getByRole("spinbutton", { name: "Actions" }).fill("50");
    await button("Set the limits").click();
    await sees("Why it has paused", "3 of 50 actions");
    expect([await region("Why it has paused").textContent(), (await offers())[0]]).toEqual([
      expect.stringContaining("It has been raised"),
      "Resume",
    ]);
    await button("Resume").click();
    await is("done");
    expect(user.stepCommits()).toEqual([1]);
  });

  test("pause halts a loop of another process, and stop names the files that it leaves", async () => {
    const user = await terminal({
      work: () => [write("half.js", "// half\n")],
      intercept: ({ phase, round }) => phase === "executing" && round === 1 && new Promise(() => {}),
    });
    const running = user.loopcraft("run", "Build a calculator", "--yes");
    await until("the agent has begun", () => user.read("half.js"));
    const { sees, step, button, offers, confirm, is } = await view(user);
    await is("executing");
    expect(await offers()).toEqual(["Pause", "Skip the step", "Stop", "Hint"]);
    await button("Pause").click();
    await is("paused");
    expect((await running).code).toBe(2);
    await confirm("Stop");
    await is("stopped");
    await sees("Result", "Left as they are, uncommitted: half.js");
    await sees("Final checks", "The final checks have not run.");
    expect(await step(1).locator("header").textContent()).toContain("not finished");
    expect([await offers(), user.stepCommits(), user.git("status", "--porcelain")]).toEqual([
      ["Revise"],
      [],
      "?? half.js",
    ]);
  });

  test("in the morning, one loop's flag is accepted and it lands, and another is dropped", async () => {
    const hold = "while [ -f ~/hold ]; do sleep 0.1; done; npm test";
    const user = await terminal({
      config: { checks: { test: hold } },
      tickets: (name) => (name === "double" ? { plan: [{ title: "Double" }], work: () => DOUBLE } : {}),
    });
    user.put({ "../double.md": "# Double the sum\n", "../minus.md": "# Subtract\n" });
    await user.loopcraft("queue", "../double.md", "../minus.md", "--yes");
    const { page, region, sees, button, offers, confirm, is, go, isAccessible } = await view(user);
    await sees("Needs you", /done, 1 flag.*Double the sum/);
    await isAccessible();
    await go("Double the sum");
    await sees("Flags", "The agent says: It is meant.");
    expect(await region("Flags").locator("del, ins").allTextContents()).toEqual(["10", "20"]);
    const [old, now] = await Promise.all([".old", ".new"].map((side) => page.locator(side).boundingBox()));
    expect([now.y, now.x > old.x + old.width]).toEqual([old.y, true]);
    expect(await offers()).toEqual(["Accept the flags", "Revise", "Drop"]);
    await isAccessible();

    await user.loopcraft("land", "--loop", "double");
    await button("Accept the flags").click();
    await sees("Caveats", "Accepted by you");
    expect((await user.loopcraft("list")).out).not.toContain("open flag");
    user.put({ "mine.txt": "mine\n", "../../home/hold": "" });
    user.git("add", "mine.txt");
    user.git("commit", "-qm", "Mine");
    await button("Land").click();
    await is("landing");
    expect(await offers()).toEqual(["Pause"]);
    rmSync(join(user.world.home, "hold"));
    await sees("Its branch", "double has landed");
    await is("landed");
    expect([user.stepCommits(), user.read("src/add.js")]).toEqual([[1], source("add", "2 * (a + b)")]);

    await go("Loops");
    await sees("Past", "Double the sum");
    expect(await page.locator("main h2").allTextContents()).toEqual(["Needs you 1", "Past 1"]);
    await go("Subtract");
    await confirm("Drop");
    await is("dropped");
    await until("the empty card of actions is not shown", () =>
      page.getByLabel("Actions", { exact: true }).evaluate((card) => getComputedStyle(card).opacity === "0"),
    );
    await page.getByText("+export const subtract").waitFor();
    expect(user.git("branch", "--format=%(refname:short)")).toBe("main");
    expect(user.git("for-each-ref", "--format=%(subject)", "refs/loopcraft/minus")).toBe("Add subtract");
  });

  test("a change needs the token, a POST, our origin and the present state, and the user's own shell", async () => {
    const user = await terminal();
    await user.loopcraft("run", "Build a calculator");
    const { page, server, button, sees, is } = await view(user);
    const [{ name }] = JSON.parse((await user.loopcraft("list", "--json")).out);
    const { origin } = new URL(server.url);
    const address = `${server.url}loops/${name}`;
    const { shown } = await (await fetch(address)).json();
    const post = async (url: string, headers: object = { origin }, body: unknown = { shown }) =>
      (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) } as RequestInit)).status;
    expect([
      await post(`${origin}/loops/${name}/stop`),
      await post(`${address}/stop`, { origin: "http://other.example" }),
      await post(`${address}/stop`, {}),
      (await fetch(`${address}/stop`)).status,
      await post(`${address}/stop`, { origin }, {}),
      await post(`${address}/rollback`),
      await post(`${address}/stop`, { origin }, { shown: "0123456789abcdef" }),
      await post(`${address}/approve`, { origin }, { shown: "0123456789abcdef" }),
      await post(`${address}/land`),
      await post(`${address}/hint`, { origin }, { shown, text: "x".repeat(300_000) }),
    ]).toEqual([403, 403, 403, 404, 400, 400, 409, 409, 409, 413]);
    expect(user.state().phase).toBe("awaiting_approval");

    await button("Stop").click();
    await user.loopcraft("pause");
    await is("paused");
    await button("Yes, stop").click();
    await sees("Actions", "The loop has moved on since the page showed it");

    const agents = await view({ ...user, env: { ...user.env, LOOPCRAFT_AGENT: `${user.dir}/.git` } });
    await agents.confirm("Stop");
    await agents.sees("Actions", "Only the user can change a loop.");
    expect([user.state().phase, await page.title()]).toEqual(["paused", "paused · Build a calculator · LoopCraft"]);
  });

  test("the end of loopcraft view pauses a loop that it set going", async () => {
    const user = await terminal({ intercept: ({ phase }) => phase === "executing" && new Promise(() => {}) });
    await user.loopcraft("run", "Build a calculator");
    const { server, button, is } = await view(user);
    await button("Approve the plan").click();
    await is("executing");
    expect(await server.stop()).toEqual([0, null]);
    expect(user.state()).toMatchObject({ phase: "paused", reason: { code: "user" } });
  });
});
