// What the page shows of loops that have run. These use real git and real checks, and a scripted host.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fileWith, HALF_FILES, QUOTIENT, specWith, TICKET, ZERO } from "../requirements/division.ts";
import { GREEN, steps } from "../rig/calculator.ts";
import { useWorld } from "../rig/use-world.ts";
import { hasBrowser, startView } from "./browser.ts";
import { MARKUP, useBrowser } from "./page.ts";
import { reporting, SUBTRACT, scriptedProject, wrong } from "./project.ts";

const world = useWorld();
const { view } = useBrowser();

const projectWith = (turns, options = {}) => scriptedProject(world, turns, options);

describe.skipIf(!hasBrowser)("the review", () => {
  test("has every line of the terminal's report, and marks a surviving mutant where its step wrote it", async () => {
    const loose = "export function subtract(a, b) {\n  if (b > 100) return -1;\n  return a - b;\n}\n";
    const project = projectWith(
      [
        { ...SUBTRACT, "src/subtract.js": loose },
        { "src/subtract.js": `// One\n// ${MARKUP}\n${loose}`, "é ü.md": "x\n" },
      ],
      { plan: [{ title: "Add subtract" }, { title: "Explain it" }] },
    );
    await project.run();
    const { page, step, sees, isAccessible } = await view(project);
    await sees("Final checks", "The final checks pass.");
    await step(2).getByText(`+// ${MARKUP}`).waitFor();
    await step(2).locator("summary", { hasText: "é ü.md" }).waitFor();
    const marked = step(1).locator(".line:has(+ .mutant)").first();
    expect([await marked.textContent(), await marked.getAttribute("data-numbers")]).toEqual([
      "+  if (b > 100) return -1;",
      "         2",
    ]);
    expect(await step(2).locator(".mutant").count()).toBe(0);
    const shown = await page.locator("main").textContent();
    const said = (await project.type("status")).split("\n").slice(1);
    expect(said.join()).toContain("Not caught: src/subtract.js:4");
    for (const line of said.flatMap((each) =>
      each.replace(/^(! |Goal: |\[x\] \d\. | +)| \(\w{7}, .*\)$/g, "").split(/(?<=committed\.) /),
    ))
      expect(shown).toContain(line);
    expect(await page.locator("main img, main script").count()).toBe(0);
    await isAccessible();
  });

  test("leads with the requirements, each of which opens its test and its results", async () => {
    const spec = specWith({
      requirements: [QUOTIENT, { ...ZERO, text: `It refuses zero ${MARKUP}` }],
      files: [fileWith(undefined, `// ${MARKUP}`)],
      assumptions: ["Zero by zero is open."],
    });
    const project = projectWith([HALF_FILES], { spec, files: GREEN, config: { onDoubt: "flag", experiments: false } });
    await project.run(TICKET);
    const { page, region, sees, isAccessible } = await view(project);
    await sees("Requirements", "Requirements: 1 of 2 met");
    await sees("Assumptions, in the models' own words", "Zero by zero is open. (tester)");
    await region("Requirements").getByText("It refuses zero").click();
    await sees(
      "Requirements",
      /before the change it fails, and after it fails.*Missing expected exception.*divide\(1, 0\)/s,
    );
    expect(await region("Requirements").textContent()).not.toContain("UNSEEN");
    expect(await page.locator("main img, main script").count()).toBe(0);
    await isAccessible();
  });

  test("does not show accepted failures as a pass", async () => {
    const plan = [{ title: "Mark", check: "test -f mark && test ! -f undo" }, { title: "Undo" }];
    const project = projectWith([{ mark: "1" }, { undo: "1" }], { plan });
    await project.run();
    const { region, sees, button } = await view(project);
    await sees("Final checks", "The final checks fail.");
    await button("Accept").waitFor();
    await project.type("approve");
    await sees("Final checks", "The final checks fail, and you accepted that.");
    expect(await region("Final checks").getAttribute("data-phase")).toBe("failed");
  });

  test("keeps a failed attempt's test, message and log over a rollback, in its step and under its red band", async () => {
    const project = projectWith([wrong("a + b"), SUBTRACT, wrong("a * b"), SUBTRACT], { files: GREEN });
    project.put({ "mine.txt": "mine\n" });
    await project.run();
    await project.type("rollback", "1");
    await project.type("resume");
    appendFileSync(project.journal(), '\n{"at":17,"event":"to');
    const { page, step, sees, go, button, isAccessible } = await view(project);
    const attempts = step(1).locator(".attempt");
    await attempts.nth(1).waitFor();
    expect(await attempts.locator("summary").allTextContents()).toEqual([
      expect.stringMatching(/^Attempt 1 failed: .*subtract of 8 and 2.*before a rollback$/),
      expect.not.stringContaining("rollback"),
    ]);
    const logs = await attempts
      .locator("a")
      .evaluateAll((links) => Promise.all(links.map(async ({ href }) => (await fetch(href)).text())));
    expect(logs).toEqual([expect.stringContaining("10 !== 6"), expect.stringContaining("16 !== 6")]);

    await go("History");
    await sees(
      "Events",
      /backed up in \w{7}.*attempt 1 failed.*was committed.*You rolled back.*\w{7} went back to before step 1/,
    );
    await page.locator('.bands [data-phase="failed"]').first().click();
    await sees(
      "Event",
      /Step 1, attempt 1 failed.*step 1, attempt 1 ·.*subtract of 8 and 2.*10 !== 6.*correcting → executing if attempts_left/s,
    );
    await isAccessible();
    await page.getByRole("slider").press("Home");
    await sees("Event", "The loop started");
    await button("Every event").click();
    await sees("Events", "inspecting ended: pass");
    await button("Now").click();
    await sees("Event", "The loop is done");
  });

  test("names the transition that was taken when the attempts run out, and shows the whole message", async () => {
    const project = projectWith(
      [1, 2, 3, 4, 5].map((n) => ({ [`test/t${n}.test.js`]: `throw new Error("E${n}");\n` })),
      { files: GREEN },
    );
    await project.run();
    const { page, region, sees, go } = await view(project);
    await sees("Why it has paused", /5 attempts did not pass.*E5.*The whole log/s);
    expect(
      await region("Why it has paused")
        .locator("pre")
        .evaluate((pre) => pre.scrollHeight - pre.clientHeight),
    ).toBe(0);
    await go("History");
    await page.locator('.bands [data-phase="failed"]').last().click();
    await sees("Event", /attempt 5 failed.*correcting → giving up giving up → pausing/s);
    expect(await region("Event").textContent()).not.toContain("oscillating");
  });

  test("folds a diff of more than 5,000 lines, with a command that shows it", async () => {
    const lines = (count: number) => Array.from({ length: count }, (_, n) => `line ${n + 1}\n`).join("");
    const project = projectWith(
      [{ "a.txt": lines(10) }, { "b.txt": lines(5000), "flake.lock": "#\n" }, { "c.txt": lines(5001) }],
      { plan: steps(3) },
    );
    await project.run();
    const { step } = await view(project);
    await step(2).getByText("Not shown: flake.lock.").waitFor();
    expect(await step(2).locator(".line.added").count()).toBe(5000);
    const command = await step(3).getByText("This diff is too large").locator("code").textContent();
    expect(project.git(...command.split(" ").slice(1))).toContain("+line 5001");
  });

  test("counts every failing test, and shows a paused loop's files as they are now", async () => {
    const titles = Array.from({ length: 13 }, (_, n) => `test("case ${n}", () => assert.equal(${n}, -1));\n`);
    const tests = `import assert from "node:assert/strict";\nimport { test } from "node:test";\n${titles.join("")}`;
    const project = projectWith([{ "test/many.test.js": tests }], { config: { maxAttempts: 1 } });
    await project.run();
    const { step } = await view(project);
    await step(1).getByText("Attempt 1 failed: 13 failures (case 0, case 1, case 2 and 10 more)").waitFor();
    await step(1).getByText('+test("case 12"').waitFor();
    project.put({ "test/many.test.js": "// mine\n", "notes.txt": "my notes\n", ".env": "KEY=value\n" });
    await step(1).getByText("+my notes").waitFor();
    expect(await step(1).locator(".line").allTextContents()).toEqual(["+my notes", "+// mine"]);
    expect(project.git("diff", "--cached", "--name-only")).toBe("");
  });

  test("has the whole of a long summary and of an accepted finding, as the commit and the terminal do", async () => {
    const words = (name: string) => Array.from({ length: 150 }, (_, n) => `${name}${1000 + n}`).join(" ");
    const summary = words("sum");
    const stage = `---\nrun: echo ${words("why")}; false\non_fail: doubt\n---\n`;
    const files = { ".opencode/stages/picky.md": stage, "a.txt": "" };
    for (const onDoubt of ["ask", "flag"]) {
      const config = { onDoubt, checks: { test: "true" }, experiments: false };
      const turn = reporting("done", summary, { "a.txt": "a\n" });
      const project = projectWith([turn, turn], { files, config });
      await project.run();
      expect(await project.type("status")).toContain(words("why"));
      await project.type("approve");
      const { sees, go } = await view(project);
      await sees("Caveats", words("why"));
      await sees("Steps", summary);
      const report = await project.type("status");
      expect([report.includes(summary), report.includes(words("why"))]).toEqual([true, true]);
      expect(project.git("log", "-1", "--format=%b").replaceAll("\n", " ")).toContain(summary);
      await go("History");
      await sees(
        "Events",
        onDoubt === "flag" ? /committed.*1 flag: .*You approved the flags: / : /Paused: .*You approved the findings: /,
      );
    }
  });

  test("shows a backup, and marks line ends and characters that cannot be seen", async () => {
    const files = { "ends.txt": "same\n", "dos.txt": "one\r\n", "space.txt": "end\n" };
    const changed = {
      "ends.txt": "same\r\n",
      "dos.txt": "two\r\n",
      "space.txt": "end \n",
      "z.txt": "a\u202Eb\u200Bc\n",
    };
    const config = { checks: { test: "true" }, experiments: false };
    const project = projectWith([reporting("done", "left\u202Eright", changed)], { files, config });
    project.put({ "mine.txt": "my own work\n" });
    await project.run();
    const { page, step, sees, isAccessible } = await view(project);
    await sees(
      `Commit ${project.git("rev-parse", "--short=7", "HEAD~")}`,
      /Backup of your uncommitted work.*\+my own work/s,
    );
    await step(1).getByText("line ends differ").waitFor();
    expect(await step(1).locator(".line").allTextContents()).toEqual([
      ...["-one", "+two"],
      ...["-same", "+same<CR>"],
      ...["-end", "+end "],
      "+a<U+202E>b<U+200B>c",
    ]);
    expect(await step(1).locator("mark").allTextContents()).toEqual(["<CR>", " ", "<U+202E>", "<U+200B>"]);
    expect(await page.locator("main").textContent()).not.toContain("\u202E");
    expect(await project.type("status")).toContain("left<U+202E>right");
    await isAccessible();
  });

  test("has a history with what was approved, each pause and each hint, and reaches all of its events", async () => {
    const project = projectWith([reporting("blocked", "Round it?"), SUBTRACT]);
    await project.run();
    await project.type("hint", "Do not round.\nNever.");
    await project.type("resume");
    const last = readFileSync(project.journal(), "utf8").split("\n").at(-1);
    const filler = `\n${JSON.stringify({ ...JSON.parse(last), event: "action", moves: [] })}`;
    appendFileSync(project.journal(), filler.repeat(700));
    const { page, region, sees, go, button } = await view(project);
    await go("History");
    await sees(
      "Events",
      /You approved the plan.*Paused: The agent says that it is blocked.*You gave a hint: Do not round.*You resumed/,
    );
    await region("Events").getByText("You gave a hint").click();
    await sees("Event", /Do not round.\sNever./);
    await region("Events").getByText("You approved the plan").click();
    await sees("Event", "Add subtract");
    await button("Now").click();
    await button("Every event").click();
    await page.getByRole("button", { name: /^Show \d+ earlier events$/ }).click();
    await sees("Events", "The loop started");
  });

  test("lists a folder's earlier loops, which can be read and not changed", async () => {
    const project = projectWith([SUBTRACT]);
    await project.run("הוסף חיסור!");
    await project.type("start", "The next goal");
    const { page, sees, go, offers, step } = await view(project);
    await sees("Needs you", "The next goal");
    await sees("Past", "הוסף חיסור!");
    await go("הוסף חיסור!");
    await step(1).getByText("+export const subtract").waitFor();
    expect([await offers(), await page.locator("h1 bdi").evaluate((title) => title.matches(":dir(rtl)"))]).toEqual([
      [],
      true,
    ]);
  });

  test("counts no time for a pause, and gives the hour of another day", async () => {
    const project = projectWith([SUBTRACT]);
    await project.run();
    const start = new Date(2020, 0, 1, 9, 30).getTime();
    const entries = readFileSync(project.journal(), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    // Each event takes a second, and the approval came a day later.
    const approval = entries.findIndex(({ event }) => event === "approve");
    const later = entries.map((entry, n) => ({ ...entry, at: start + n * 1000 + (n >= approval ? 86_400_000 : 0) }));
    writeFileSync(project.journal(), later.map((entry) => JSON.stringify(entry)).join("\n"));
    const { page } = await view(project);
    await page.getByText(/last event Jan 2, 2020, 09:30:\d\d/).waitFor();
    expect(await page.locator(".figure", { hasText: "Time" }).locator("b").textContent()).toBe(
      `${entries.length - 2}s`,
    );
  });
});

describe.skipIf(!hasBrowser)("the page", () => {
  test("opens in any number of tabs, and says so when its server is suspended", async () => {
    const project = projectWith([]);
    await project.type("start", "Build a calculator");
    const { page, server, sees, is } = await view(project);
    for (let tab = 0; tab < 8; tab++) {
      const next = await page.context().newPage();
      await next.goto(server.url);
      await next.getByRole("button", { name: "Approve the plan" }).waitFor();
    }
    await sees("The plan", "Add subtract");
    process.kill(server.pid, "SIGSTOP");
    await is("last seen: awaiting approval").finally(() => process.kill(server.pid, "SIGCONT"));
    await is("awaiting approval");
    expect(await page.locator(".link").textContent()).toBe("Connected");
  });

  test("keeps its theme for the next server", async () => {
    const project = projectWith([]);
    const { page, button } = await view(project);
    const ink = () => page.evaluate(() => getComputedStyle(document.body).color);
    const light = await ink();
    await button("Switch between light and dark").press("Enter");
    const dark = await ink();
    const next = await startView(project);
    await page.goto(next.url).finally(next.stop);
    expect([dark === light, await ink()]).toEqual([false, dark]);
  });

  test("names a loop that does not exist", async () => {
    const { page } = await view(projectWith([]), "#/loop/100%");
    await page.getByRole("alert").getByText('unknown loop "100%"').waitFor();
  });
});
