import { describe, expect, onTestFinished, test } from "vitest";
import { honest, source, testOf, write } from "../rig/calculator.ts";
import { useOpenCode } from "../rig/loop.ts";
import { until } from "../rig/world.ts";
import { addressIn, hasBrowser, startView } from "./browser.ts";
import { useBrowser } from "./page.ts";
import { STAND_IN, sentTo, serve } from "./stand-in.ts";

const begin = useOpenCode();
const { open, view } = useBrowser();

const loud = `${source("subtract", "a + b")}throw new Error("OUTPUT-MARK");\n`;
const failingFirst = (turn) =>
  turn.attempt > 1
    ? honest(turn)
    : [write("src/subtract.js", loud), write("test/subtract.test.js", testOf("subtract", 6))];

describe.skipIf(!hasBrowser)("Stately's inspector", () => {
  test("a stand-in for its UI, opened in mid-run, gets each actor and nothing outside the allow-list", async () => {
    const visits = [];
    const standIn = await serve((request, response) => {
      visits.push(request.headers);
      response.writeHead(200, { "content-type": "text/html" }).end(STAND_IN);
    });
    let release = () => {};
    let isHeld = false;
    const released = new Promise<undefined>((resolve) => (release = () => resolve(undefined)));
    function intercept({ phase, round, attempt }) {
      isHeld = phase === "executing" && round === 0 && attempt === 1;
      return isHeld && released;
    }
    const rig = await begin({ plan: [{ title: "TITLE-MARK" }], work: failingFirst, intercept });
    await rig.user.update({ title: "SESSION-MARK" });
    await rig.user.say("|plan| PROMPT-MARK");
    await rig.plan("GOAL-MARK");
    await rig.command("approve");
    await until("the second attempt begins", () => isHeld);
    const { page, button } = await open(addressIn((await rig.command("inspect")).text));
    await button("Stately inspector").click();
    await page.getByText("It will be given the charts").waitFor();
    expect(page.frames()).toHaveLength(1);
    await page.getByLabel("Address").fill(standIn);
    await button("Load the inspector").click();

    const got = () => sentTo(page);
    const actor = (name) => until(name, async () => (await got()).find((each) => each.name === name));
    const [loop, session, plan] = await Promise.all(["loop", "session", "function:plan"].map(actor));
    expect(loop.snapshot.value).toEqual({ running: { executing: "working" } });
    expect(session.snapshot.value).toEqual({ our_turn: { going: "working" } });
    expect(plan.snapshot.value).toHaveProperty("running.gated");
    expect(JSON.parse(loop.definition).states.paused.on.skip.at(-1).guard.type).toBe("approved and steps_left");
    expect(plan.definition).toContain("artifact_exists(plan) and user_confirmed");

    await rig.command("hint", "HINT-MARK");
    release();
    await until("the end is told", async () => (await got()).some(({ snapshot }) => snapshot?.value.ended === "done"));
    const all = await got();
    const keysOf = (objects) => [...new Set(objects.flatMap((each) => Object.keys(each ?? {})))].sort();
    expect(all.filter(({ type }) => type === "@xstate.event").map(({ event }) => event.type)).toContain("hint");
    expect(keysOf(all.map(({ event }) => event))).toEqual(["type"]);
    expect(keysOf(all.map(({ snapshot }) => snapshot))).toEqual(["context", "status", "value"]);
    expect(keysOf(all.map(({ snapshot }) => snapshot?.context))).toEqual([
      "approved",
      "prompts",
      "spent",
      "steps",
      "turns",
    ]);
    expect(JSON.stringify(all)).not.toMatch(/-MARK|subtract|loopcraft-test-/);
    expect(visits[0].referer).toBeUndefined();
    const ended = page.waitForEvent("requestfailed", (request) => request.url().includes("/stately"));
    await page.getByRole("button", { name: "Close" }).click();
    await ended;
    await page.locator("iframe").waitFor({ state: "detached" });
  });

  test("a dead address gives an error and can be tried again, and the next server remembers it", async () => {
    let isUp = false;
    const address = await serve((request, response) =>
      isUp ? response.writeHead(200, { "content-type": "text/html" }).end(STAND_IN) : request.socket.destroy(),
    );
    const rig = await begin();
    const { page, button, isAccessible } = await view(rig);
    await button("Stately inspector").click();
    await page.getByLabel("Address").fill(address);
    await page.keyboard.press("Enter");
    await page.getByRole("alert").getByText(`No inspector answers at ${address}`).waitFor();
    expect(await page.getByLabel("Address").inputValue()).toBe(address);
    await isAccessible();

    isUp = true;
    await button("Load the inspector").click();
    await page.getByTitle("Stately inspector").waitFor();
    expect(await page.getByRole("dialog").getByRole("alert").count()).toBe(0);

    const next = await startView(rig);
    onTestFinished(async () => void (await next.stop()));
    await page.goto(next.url);
    await button("Stately inspector").click();
    expect(await page.getByLabel("Address").inputValue()).toBe(address);
  });
});
