// What the page, the list and the terminal say of background loops. These use real git, and a scripted host.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listTickets } from "../../src/commands/list.ts";
import { backgroundLines } from "../../src/view/lines.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, until } from "../rig/world.ts";
import { commit, ownFile, QUICK, ticketsIn, type Work } from "../tickets/rig.ts";
import { CLI, hasBrowser } from "./browser.ts";
import { useBrowser } from "./page.ts";
import { STAND_IN, sentTo, serve } from "./stand-in.ts";

const world = useWorld();
const { view } = useBrowser();

const BLOCKED = { type: "report", report: { status: "blocked", summary: "Which one?" } };
const blocked: Work = ({ loop }) => loop.send(BLOCKED);

async function ticketsWith(work?: Work, files = QUICK, steps = 1) {
  const project = makeProject(world, files);
  const loopcraft = (...args: string[]) =>
    execFileSync("node", [CLI, ...args], { cwd: project.dir, env: project.env, encoding: "utf8" });
  return { project, loopcraft, ...(await ticketsIn(project, work, {}, steps)) };
}

describe.skipIf(!hasBrowser)("a background loop", () => {
  test("that never started is ready once its parent is done, and the parent's history has the landing", async () => {
    const turns = [blocked, ownFile];
    const { project, run, send, land, loopcraft } = await ticketsWith((turn) => turns.shift()(turn));
    await run("parent");
    await run("child", { after: ["parent"] });
    const { region, sees, go, offers, is } = await view(project);
    await sees("Under way", /Build child.*It waits for parent/);
    await send("parent", "resume");
    await sees("Needs you", /Build child.*It is ready to start/);
    await land("parent");
    await sees("Past", "Build parent");
    await sees("Needs you", /Build child.*It is ready to start/);
    expect(await region("Under way").count()).toBe(0);
    expect(loopcraft("list") + loopcraft("status", "--loop", "child")).not.toContain("waits for");
    await go("Build child");
    await is("waiting");
    expect(await offers()).toEqual(["Start", "Drop"]);
    await go("Loops");
    await go("Build parent");
    await go("History");
    await sees("Events", /The loop is done.*Landed: parent has landed: main is at \w{7}/);
  });

  test("whose merge has a conflict is not shown as finished", async () => {
    const { project, checkout, run, send, land } = await ticketsWith((turn) =>
      (turn.step === 1 ? ownFile : blocked)(turn),
    );
    await run("a");
    commit(project, { "a.txt": "mine\n" });
    const { page, is, sees, go, offers, isAccessible } = await view(project);
    await is("done");
    await land("a");
    await is("paused");
    await send("a", "skip");
    await is("done, not landed");
    expect(await page.locator(".head .pill").getAttribute("data-phase")).toBe("paused");
    await page.getByText("Its last merge with the base had conflicts").waitFor();
    expect(await offers()).toEqual(["Land", "Revise", "Drop"]);
    expect(backgroundLines(listTickets(checkout))).toEqual([
      [
        ["warning", "● "],
        ["text", "a"],
        ["textMuted", " not landed"],
      ],
    ]);
    await isAccessible();
    await go("History");
    await sees("Events", "Not landed: ");
  });

  test("whose only step was skipped has nothing to land", async () => {
    const { project, run, send } = await ticketsWith(blocked);
    await run("a");
    expect((await send("a", "skip")).next.map(({ command }) => command)).toEqual(["revise", "drop"]);
    expect(await send("a", "land")).toMatchObject({
      outcome: "waiting",
      text: expect.stringContaining("nothing to land"),
    });
    const { page, is, offers } = await view(project);
    await is("done, 1 step skipped");
    expect([await page.locator(".activity").textContent(), await offers()]).toEqual([
      "Every step was skipped, so it has nothing to land",
      ["Revise", "Drop"],
    ]);
  });

  test("whose worktree is gone says so, and where its commits are", async () => {
    const { project, run, loopcraft } = await ticketsWith();
    rmSync((await run("a")).root, { recursive: true });
    const { page, is, sees, offers } = await view(project);
    await is("lost");
    await sees("Its branch", /is gone.*Merge loopcraft\/a yourself/);
    expect([await offers(), await page.locator("main").textContent()]).toEqual([
      ["Drop"],
      expect.not.stringContaining("not begun"),
    ]);
    expect(loopcraft("status", "--loop", "a")).toMatch(/^The worktree .* is gone/);
    expect(loopcraft("list")).toBe("a  lost  Its worktree is gone\n");
  });

  test("that another comes after warns before it is dropped, and after", async () => {
    const { project, run, send } = await ticketsWith(blocked);
    await run("a");
    await run("b", { after: ["a"] });
    const { button, sees, go, isAccessible } = await view(project, "#/loop/a");
    const warning = "b comes after a, and can neither start nor land while a is dropped.";
    await button("Drop").click();
    await sees("Actions", warning);
    await isAccessible();
    expect((await send("a", "drop")).text).toContain(warning);
    await go("Loops");
    await sees("Needs you", /Build b.*It comes after a ticket that was dropped/);
  });

  test("whose final checks fail links to each log, and the terminal names a file that exists", async () => {
    const check = (name: string) =>
      `test ! -f a.txt || test -z "$LOOPCRAFT_STEP" || ! grep -q a a.txt || test "$LOOPCRAFT_STEP" = "Do a" || { echo ${name}-OUTPUT; false; }`;
    const config = { checks: { one: check("ONE"), two: check("TWO") }, experiments: false };
    const { project, run, loopcraft } = await ticketsWith(ownFile, {
      ".opencode/loopcraft.json": JSON.stringify(config),
    });
    await run("a");
    const { region, sees } = await view(project);
    await sees("Why it has paused", /the final checks fail.*The whole log/s);
    const logs = await region("Why it has paused")
      .getByRole("link")
      .evaluateAll((links) => Promise.all(links.map(async ({ href }) => (await fetch(href)).text())));
    expect(logs).toEqual([expect.stringContaining("ONE-OUTPUT"), expect.stringContaining("TWO-OUTPUT")]);
    const paths = /^Full output: (.*)/m.exec(loopcraft("status", "--loop", "a"))[1].split(", ");
    expect(paths.map(existsSync)).toEqual([true, true]);
    expect(loopcraft("report", "--loop", "a")).not.toContain(".log");
  });

  test("gives Stately's inspector its own machine and events, and no other loop's", async () => {
    const { project, run, send, loop } = await ticketsWith((turn) => (turn.name === "a" ? ownFile : blocked)(turn));
    await run("a");
    await run("b");
    const standIn = await serve((_, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(STAND_IN),
    );
    const { page, button } = await view(project, "#/loop/b");
    await button("Stately inspector").click();
    await page.getByLabel("Address").fill(standIn);
    await button("Load the inspector").click();
    const hears = (type: string) =>
      until(type, async () => (await sentTo(page)).find(({ event }) => event?.type === type));
    await hears("approve_plan");
    await send("b", "stop");
    await hears("stop");
    await until("the end is told", async () =>
      (await sentTo(page)).some(({ snapshot }) => snapshot?.value.ended === "stopped"),
    );
    const all = await sentTo(page);
    expect([...new Set(all.map(({ sessionId }) => sessionId))]).toEqual([loop("b").context.id]);
    expect(JSON.parse(all[0].definition).states).toHaveProperty("awaiting_approval");
    expect(JSON.stringify(all)).not.toMatch(/Build b|Which one/);
  });
});
