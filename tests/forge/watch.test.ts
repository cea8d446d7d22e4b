import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { listTickets } from "../../src/commands/list.ts";
import { createTickets } from "../../src/tickets/create.ts";
import { fileOf, readTicket, writeTicket } from "../../src/tickets/store.ts";
import { GH, useGitHub } from "./rig.ts";

const begin = await useGitHub();
const { github } = begin;
const numbered = ({ step, tree }) => tree.put({ [`${step}.txt`]: "x\n" });
const nothing = () => {};

describe.skipIf(!GH)("watch", () => {
  test("makes three rounds for CI, also over two watches, and still takes comments after them", async () => {
    const { hosted, opened, watch, loop, checkout } = await begin(numbered);
    const pull = await opened("a");
    const fail = () => hosted.job(pull.headRefOid(), "test", "FAILURE");
    await watch(fail, fail);
    await watch(fail, fail, nothing);
    expect([loop("a").context.plan.steps.length, listTickets(checkout)[0].note]).toEqual([
      4,
      expect.stringContaining("after three rounds"),
    ]);
    const { tickets } = await watch(
      () => hosted.comment(pull, "Rename it."),
      () => Object.assign(pull, { state: "CLOSED" }),
    );
    expect([hosted.remote.git("log", "-1", "--format=%s", "loopcraft/a"), tickets.a.pullRequest.state]).toEqual([
      "Address 1 review comment",
      "closed",
    ]);
    expect(github.requests.join()).not.toMatch(/mergePullRequest|addComment|addPullRequestReview/);
  });

  test("waits until a rate limit is over, outlasts an outage, and refuses a second watch", async () => {
    const { opened, watch } = await begin();
    await opened("a");
    let requests: number;
    const { waits, problems } = await watch(
      async () => {
        await expect(watch()).rejects.toThrow("is watching this repository already");
        github.isDown = true;
      },
      () => Object.assign(github, { isDown: false, limitedUntil: Date.now() + 1_800_000 }),
      () => {
        requests = github.requests.length;
      },
    );
    expect(problems).toEqual([expect.stringContaining("502"), ...Array(2).fill(expect.stringContaining("rate limit"))]);
    expect([Math.min(...waits.slice(2)) > 1_500_000, github.requests.length]).toEqual([true, requests]);
  });

  test("repeats no revision after a kill, leaves a pause to the next watch, and judges what a reviewer pushed during it", async () => {
    let stored: string;
    let isPausing = true;
    const { hosted, opened, watch, loop, checkout, send } = await begin((turn) => {
      if (turn.step === 2) stored = readFileSync(fileOf(checkout, "a"), "utf8");
      if (turn.step < 3 || !isPausing) return numbered(turn);
      turn.loop.send({ type: "pause" });
    });
    const pull = await opened("a");
    hosted.comment(pull, "Rename it.");
    await send("a", "revise", { fromPr: true });
    writeFileSync(fileOf(checkout, "a"), stored);
    await watch();
    expect(hosted.remote.git("log", "--format=%s", "loopcraft/a")).toBe("Address 1 review comment\nDo a\nstart");
    hosted.comment(pull, "And once more.");
    await watch(nothing, () => hosted.push({ "other.txt": "" }));
    expect([loop("a").context.plan.steps.length, loop("a").context.pause.reason.code]).toEqual([3, "user"]);

    hosted.push({ "suggested.txt": "" }, "loopcraft/a", "A suggestion");
    isPausing = false;
    await watch();
    expect(pull.body).toMatch(/^3\. \[x\][\s\S]*After the loop's end: \w+ A suggestion/m);
  });

  test("keeps a ticket open whose pull request was merged without its last commit", async () => {
    const { hosted, opened, watch, send } = await begin(numbered);
    const pull = await opened("a");
    await send("a", "revise", { text: "One more" });
    hosted.squash(pull);
    const { tickets } = await watch();
    expect([tickets.a.state, tickets.a.obstacle.message]).toEqual([
      "idle",
      expect.stringMatching(/merged without these commits:\n- \w+ One more/),
    ]);
  });

  test("makes at most five requests in a round for 50 pull requests with nothing new, and asks no model", async () => {
    const { project, hosted, opened, watch, prompts, checkout } = await begin();
    await opened("a");
    // Running 49 more loops would take minutes. These tickets have a branch and a pull request, and share the first one's loop.
    const first = readTicket(checkout, "a");
    const orders = Array.from({ length: 49 }, (_, index) => ({ name: `b${index}`, goal: "Build it" }));
    for (const { name } of await createTickets(checkout, orders)) {
      const { url } = hosted.open({
        title: name,
        body: "",
        draft: false,
        baseRefName: "main",
        headRefName: first.branch,
      });
      writeTicket(checkout, { ...first, name, pullRequest: { ...first.pullRequest, url } });
    }
    for (const pull of hosted.pulls) hosted.comment(pull, "Settled.", { isResolved: true });
    project.git("config", "remote.origin.uploadpack", `echo >> '${project.dir}/../fetches'; git-upload-pack`);
    const count = () => github.requests.length + (project.read("../fetches") ?? "").length;
    const counts = [count()];
    const turns = prompts.length;
    const note = () => counts.push(count());
    const { tickets, waits } = await watch(note, note);
    expect([counts[1] - counts[0], counts[2] - counts[1], prompts.length]).toEqual([3, 3, turns]);
    expect([Object.values(tickets).filter(({ obstacle }) => !obstacle).length, waits]).toEqual([
      50,
      [5000, 10_000, 20_000],
    ]);
  });
});
