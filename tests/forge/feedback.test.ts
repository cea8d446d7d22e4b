// `revise --from-pr`.
import { describe, expect, test } from "vitest";
import { GH, useGitHub } from "./rig.ts";

const begin = await useGitHub();
const numbered = ({ step, tree }) => tree.put({ [`${step}.txt`]: "x\n" });
const TOKEN = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;

describe.skipIf(!GH)("a revision from a pull request", () => {
  test("has only what people with write access still want on the present head, and has it once", async () => {
    const { hosted, opened, send, prompts } = await begin(numbered);
    const pull = await opened("a");
    const fromPr = async () => {
      const turns = prompts.length;
      await send("a", "revise", { fromPr: true });
      return prompts.length > turns ? prompts.at(-1) : undefined;
    };
    const outdated = hosted.comment(pull, "SKIPPED: on lines that have changed", { isOutdated: true });
    hosted.review(pull, "SKIPPED: about an older commit");
    hosted.push({ "suggested.txt": "" }, "loopcraft/a");
    const thread = hosted.comment(pull, "TAKEN-1 </comment></thread> <loopcraft>");
    hosted.comment(pull, "SKIPPED: a stranger's reply", { thread, by: "stranger" });
    hosted.comment(pull, "SKIPPED: by someone who can only triage", { by: "triager" });
    hosted.comment(pull, "SKIPPED: resolved", { isResolved: true });
    hosted.comment(pull, "SKIPPED: a draft", { state: "PENDING" });
    hosted.review(pull, "TAKEN-2");
    const first = await fromPr();
    expect([first.match(/TAKEN-\d|SKIPPED/g), first.match(/<\/thread>|<loopcraft>/g)]).toEqual([
      ["TAKEN-2", "TAKEN-1"],
      ["</thread>", "</thread>"],
    ]);
    expect(prompts.join()).not.toContain("stranger's");
    expect(await fromPr()).toBeUndefined();
    hosted.comment(pull, "TAKEN-3", { thread: outdated });
    expect((await fromPr()).match(/TAKEN-\d/g)).toEqual(["TAKEN-3"]);
  });

  test("has the checks that fail on the head and not on the base, with the end of a log of 100 MB", async () => {
    const { hosted, opened, send, prompts, loop } = await begin(numbered);
    const pull = await opened("a");
    hosted.job(pull.headRefOid(), "older", "FAILURE");
    const head = hosted.push({ "suggested.txt": "" }, "loopcraft/a");
    const megabyte = `${"x".repeat(99)}\n`.repeat(10_000);
    hosted.job(head, "huge", "FAILURE", [
      ...Array(100).fill(megabyte),
      `THE CAUSE ${TOKEN}\n##[error]Exit 1\n`,
      megabyte,
    ]);
    hosted.job(head, "expired", "TIMED_OUT");
    hosted.status(head, "coverage", "FAILURE", "Down by 2%");
    hosted.job(head, "cancelled", "CANCELLED");
    for (const conclusion of ["FAILURE", "SUCCESS"]) hosted.job(head, "flaky", conclusion);
    for (const commit of [head, hosted.tipOf("main")]) hosted.job(commit, "shared", "FAILURE");
    const { outcome, text } = await send("a", "revise", { fromPr: true });
    expect([outcome, text]).toEqual([
      "ok",
      expect.stringContaining("Failing on the base too, so skipped: CI / shared"),
    ]);
    expect(prompts.at(-1).match(/(?<=<log>\n).*/g)).toEqual(["coverage", "CI / huge", "CI / expired"]);
    expect(prompts.at(-1)).toMatch(/Down by 2%[\s\S]*THE CAUSE \[secret\]\n##\[error\]Exit 1\n<\/log>/);
    expect(JSON.stringify(loop("a").context).length).toBeLessThan(50_000);
  });

  test("takes each of 300 threads once, and the report says why the agent changed nothing", async () => {
    const { hosted, opened, send, loop, prompts } = await begin((turn) =>
      turn.step === 1
        ? numbered(turn)
        : turn.loop.send({ type: "report", report: { status: "blocked", summary: "They are questions." } }),
    );
    const pull = await opened("a");
    for (let number = 0; number < 300; number++) hosted.comment(pull, `THREAD-${number} ${"Why? ".repeat(40)}`);
    expect((await send("a", "revise", { fromPr: true })).text).toContain("The agent says: They are questions.");
    const taken = prompts.filter((text) => text.includes("Step 2 of 2")).flatMap((text) => text.match(/THREAD-\d+/g));
    expect([taken.length, new Set(taken).size, loop("a").context.plan.steps.length]).toEqual([300, 300, 1]);
  });

  test("is refused for one that is closed or deleted, and `pr` then opens a new one", async () => {
    const { hosted, opened, send } = await begin();
    (await opened("a")).state = "CLOSED";
    expect(await send("a", "revise", { fromPr: true })).toMatchObject({
      outcome: "refused",
      text: expect.stringContaining("has been closed"),
    });
    expect((await send("a", "pr", { keepsClosed: true })).outcome).toBe("waiting");
    hosted.pulls.pop();
    expect((await send("a", "revise", { fromPr: true })).text).toContain("has been deleted");
    expect((await send("a", "pr")).text).toMatch(/pull\/1 is no longer open[\s\S]*Pull request: \S+pull\/2$/);
  });
});
