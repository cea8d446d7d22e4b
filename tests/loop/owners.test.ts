// Whose a change is, in awkward repositories and at awkward moments.
import { existsSync, mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { findRepository } from "../../src/git/repository.ts";
import { isPush } from "../../src/workspace/pushes.ts";
import { FileRecord } from "../../src/workspace/record.ts";
import { direct } from "../rig/direct.ts";
import { stateIn, stepCommits } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { projectAt, SIGNALS, until } from "../rig/world.ts";
import { begin, run, SUBMODULE } from "./shell-story.ts";

const world = useWorld();
const TOKEN = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;

describe("a chat turn during a pause", () => {
  test("is judged with the step, and what the user did before and after it is not", async () => {
    const rig = await run(world, { work: ["echo > broken"] });
    rig.put({ "before.md": "mine\n" });
    await rig.agentChats("echo 'chmod 777 x' > run.sh; git add run.sh; git commit -qm chat");
    rig.put({ "after.md": "mine\n" });
    expect((await rig.answer("resume")).reason.message).toContain("run.sh");
    expect(["run.sh", "before.md", "after.md"].map(rig.committed)).toEqual([
      "",
      "chore(loopcraft): auto-backup",
      "chore(loopcraft): auto-backup",
    ]);
    await rig.answer("skip");
    expect([rig.read("run.sh"), rig.read("before.md")]).toEqual([undefined, "mine\n"]);
  });

  test("that overwrites an edit of the user's leaves it in a ref, and says where", async () => {
    const rig = await run(world, { work: ["echo > broken"] });
    rig.put({ "notes.md": "my only copy\n" });
    await rig.agentChats("echo gone > notes.md");
    await rig.answer("stop");
    const [ref] = /refs\/loopcraft\/\S+\w/.exec(await rig.report());
    expect(rig.git("show", `${ref}:notes.md`)).toBe("my only copy");
  });

  test("after the last step becomes a step of its own", async () => {
    const plan = [{ title: "Make it", check: "test -f marker" }, { title: "Lose it" }];
    const rig = await run(world, { plan, work: ["touch marker", "rm marker"] });
    await rig.agentChats("touch marker");
    expect([(await rig.answer("resume")).phase, stepCommits(rig), rig.git("status", "-s")]).toEqual([
      "done",
      [1, 2, 3],
      "",
    ]);
  });

  test("is not where the baseline is taken", async () => {
    const rig = await run(world, {
      config: { checks: { test: 'test ! -f broken && test ! -f "$HOME/pause"' } },
      before: 'touch "$HOME/pause"',
    });
    await rig.agentChats('rm "$HOME/pause"; echo > broken');
    expect([(await rig.answer("resume")).phase, rig.committed("broken")]).toEqual(["done", ""]);
  });

  test("cannot write while a plan waits for approval", async () => {
    const rig = await run(world, { work: ["echo > broken"] });
    rig.put({ "ARCHITECTURE.md": "Changed.\n" });
    expect((await rig.answer("resume")).phase).toBe("awaiting_approval");
    expect(await rig.chat(() => rig.put({ sneaked: "" }))).toContain("you may only read");
    expect(await rig.report()).toContain("awaiting approval");
    expect(stateIn(rig).snapshot.context.plan.proposal.text).toContain("count as the agent's");
  });
});

describe.for([
  ["the baseline", "true"],
  ["a step's own check", '[ "$1" = own ]'],
  ["a step's checks", "[ -f 1.txt ]"],
  ["the final checks", "git log -1 | grep -q Loopcraft-Step"],
])("the output of %s is never committed", ([, when]) => {
  test.for(["pause", "message", "crash"])("when a %s cuts it short", async (how) => {
    const waiting = join(mkdtempSync(join(world.home, "check-")), "waiting");
    const script = `if [ ! -f ${waiting} ] && ${when}; then echo > report.out; echo > ${waiting}; sleep 100; fi`;
    const rig = await begin(world, {
      files: { "check.sh": script },
      // A check that reads LoopCraft's variables is run again at the end.
      config: { ...SIGNALS, checks: { test: 'sh check.sh "$LOOPCRAFT_BASE"' } },
      plan: [{ title: "One", check: "sh check.sh own" }],
    });
    await until("the check waits", () => existsSync(waiting));
    const record = rig.read(".git/loopcraft/files.json");
    if (how === "message") await rig.chat(() => rig.put({ "asked.txt": "\n" }));
    if (how === "pause") await rig.answer("pause");
    if (how === "crash") {
      await rig.crash();
      // A process that is killed does not get to note the end of its checks.
      rig.put({ ".git/loopcraft/files.json": record });
      await rig.restart();
    }
    if (how !== "message") await rig.type("resume");
    await rig.rest();
    expect([stateIn(rig).phase, rig.committed("report.out"), rig.read("report.out")]).toEqual(["done", "", "\n"]);
    if (how === "message") expect(rig.git("log", "--format=%b", "--", "asked.txt")).toContain("Loopcraft-Step");
  });
});

test("a file that appears long after a crash is not the output of the checks that it cut short", async () => {
  const rig = await begin(world, {
    config: { ...SIGNALS, checks: { test: "[ ! -f 1.txt ] || [ -f ~/waited ] || { echo > ~/waited; sleep 100; }" } },
  });
  await until("the check waits", () => rig.read("../../home/waited"));
  const record = JSON.parse(rig.read(".git/loopcraft/files.json"));
  await rig.crash();
  rig.put({
    ".git/loopcraft/files.json": JSON.stringify({
      ...record,
      checking: { ...record.checking, at: record.checking.at - 60_000 },
    }),
    "notes.md": "mine\n",
  });
  await rig.restart();
  expect([(await rig.answer("resume")).phase, rig.committed("notes.md")]).toEqual(["done", "Step 1"]);
});

test("a record of the files in version 1 opens whole", async () => {
  const rig = await run(world, {});
  const left = { base: "a", tree: "b", mixed: [], ignored: ["notes/"], withheld: [], unreachable: [] };
  const lost = [{ path: ".env", removed: true, precious: true }];
  const watched = { id_rsa: { stamp: "1 2", precious: true } };
  const old = { version: 1, users: ["notes/"], flagged: ["local.json"], left, lost, watched };
  rig.put({ ".git/loopcraft/files.json": JSON.stringify(old) });
  expect(new FileRecord(await findRepository(rig.dir)).facts).toMatchObject({
    userOwnedPaths: ["notes/"],
    assumeUnchanged: ["local.json"],
    atLastHandover: left,
    lost: [{ path: ".env", removed: true, isSensitive: true }],
    watched: { id_rsa: { stamp: "1 2", isSensitive: true } },
  });
});

describe("a rollback", () => {
  const FAILS = { config: { onFailure: "rollback" } };

  test("leaves a submodule, flagged files and what was ignored alone, whatever the step did to .gitignore", async () => {
    const rig = await run(world, {
      ...FAILS,
      files: { ".gitignore": "private/\n", assumed: "shared\n", skipped: "shared\n" },
      before: `${SUBMODULE}; mkdir private; git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
        for file in lib/k assumed skipped private/data; do echo only-mine > $file; done`,
      work: ["echo > broken; echo > .gitignore; git add -A"],
    });
    expect([rig.read("broken"), ...["lib/k", "assumed", "skipped", "private/data"].map(rig.read)]).toEqual([
      undefined,
      ...Array(4).fill("only-mine\n"),
    ]);
    expect([rig.inGit("only-mine"), rig.git("ls-files", "-v", "assumed", "skipped")]).toEqual([
      false,
      "h assumed\nS skipped",
    ]);
  });

  test("removes what the agent wrote and ignored", async () => {
    const rig = await run(world, { ...FAILS, work: ["echo > broken; echo hidden > .gitignore; echo agents > hidden"] });
    expect([rig.read("hidden"), rig.inGit("agents"), rig.git("status", "-s")]).toEqual([undefined, true, ""]);
  });

  test("does not write over a file that the step stopped tracking", async () => {
    const rig = await run(world, {
      files: { "local.json": "{}\n" },
      work: ["git rm -q --cached local.json; echo local.json > .gitignore; echo > broken"],
    });
    rig.put({ "local.json": "mine\n" });
    await rig.answer("rollback");
    expect(rig.read("local.json")).toBe("mine\n");
  });

  test("of a finished loop keeps the user's later edits, flagged and protected files too, and commits none", async () => {
    const rig = await run(world, { files: { conf: "old\n" }, work: ["echo new > conf; echo > 1.txt"] });
    rig.sh("git update-index --assume-unchanged conf; echo local > conf; echo '# Mine' > ARCHITECTURE.md");
    expect((await rig.answer("rollback", "1")).phase).toBe("paused");
    expect(["conf", "ARCHITECTURE.md", "1.txt"].map(rig.read)).toEqual(["local\n", "# Mine\n", undefined]);
    expect([rig.git("show", "HEAD:conf"), rig.git("status", "-s")]).toEqual(["old", "M ARCHITECTURE.md"]);
  });

  test("after a crash keeps what was written since, and says so", async () => {
    const rig = await begin(world, { work: ["echo > half # hangs"] });
    await until("the agent works", () => rig.read("half"));
    await sleep(50);
    rig.loops.loop.send({ type: "action", tool: "bash" });
    await rig.loops.loop.store.save();
    await rig.crash();
    rig.put({ "notes.md": "mine\n" });
    await rig.restart();
    await rig.answer("skip");
    expect([rig.read("half"), rig.read("notes.md")]).toEqual([undefined, "mine\n"]);
    expect(await rig.report()).toMatch(/you or the agent changed notes\.md\. .*no rollback will undo it/);
  });

  test("keeps what was written during a pause that git could not note", async () => {
    const rig = await begin(world, { work: ["echo > half # hangs"] });
    await until("the agent works", () => rig.read("half"));
    const index = readFileSync(join(rig.dir, ".git/index"));
    rig.put({ ".git/index": "damaged" });
    await rig.answer("pause");
    writeFileSync(join(rig.dir, ".git/index"), index);
    rig.put({ "notes.md": "mine\n" });
    await rig.answer("skip");
    expect(rig.read("notes.md")).toBe("mine\n");
  });
});

describe("a file that git does not hold", () => {
  test.for([
    [".env", "echo .env > .git/info/exclude", true],
    ["config/deploy.key", "echo config/ > .git/info/exclude", true],
    ["conf", "git update-index --assume-unchanged conf", true],
    ["private/data.csv", "echo private > .git/info/exclude", false],
    ["lib/draft", SUBMODULE, false],
  ])("is copied before a step overwrites it, and named: %s", async ([path, hide, isTold]) => {
    const rig = await run(world, {
      files: { conf: "shared\n" },
      before: `${hide}; mkdir -p $(dirname ${path}); echo only-mine > ${path}`,
      work: [`echo other > ${path}; echo > 1.txt`],
    });
    const [, copy] = new RegExp(`! ${path} was yours, and was overwritten.* A copy is in (.*)`).exec(
      await rig.report(),
    );
    expect([readFileSync(copy, "utf8"), statSync(copy).mode & 0o777, copy.startsWith(world.home)]).toEqual([
      "only-mine\n",
      0o600,
      true,
    ]);
    expect([rig.state.phase, rig.state.steps[0].attempts, rig.inGit("only-mine")]).toEqual(["done", 1, false]);
    expect(rig.seen.prompts.at(-1).includes("this step overwrote it")).toBe(isTold);
  });

  test("may be added to, and its copy goes when the loop ends", async () => {
    const rig = await run(world, {
      before: "echo A=kept-for-a-while > .env",
      work: ["echo B=2 >> .env; echo > 1.txt"],
    });
    expect([rig.state.phase, rig.seen.prompts.length, rig.sh('grep -rl kept-for-a-while "$HOME" || true')]).toEqual([
      "done",
      2,
      "",
    ]);
  });

  test("stays out of the next loop's commits too, but not once the user stops ignoring it", async () => {
    const rig = await run(world, {
      files: { ".gitignore": "a.txt\nb.txt\n" },
      before: "echo > a.txt; echo > b.txt",
      work: ["echo b.txt > .gitignore"],
    });
    rig.put({ ".gitignore": "" });
    await rig.answer("start", "Count again");
    expect([rig.committed("a.txt"), rig.committed("b.txt")]).toEqual(["", "chore(loopcraft): auto-backup"]);
  });

  test("cannot be made by the agent, to hide a change", async () => {
    const rig = await run(world, {
      files: { "run.sh": "" },
      work: ["git update-index --assume-unchanged run.sh; echo 'chmod 777 x' > run.sh; echo > 1.txt"],
    });
    expect(rig.state.reason.message).toContain("run.sh");
  });
});

describe("a backup", () => {
  test("never holds what an earlier loop refused, unless the user commits it", async () => {
    const rig = await run(world, { work: ["echo 'chmod 777 x' | tee one.sh > two.sh"] });
    await rig.answer("stop");
    rig.sh("git add two.sh; git commit -qm mine; echo > notes.md");
    expect((await rig.answer("start", "Count again")).reason.message).toMatch(/one\.sh/);
    expect(["one.sh", "two.sh", "notes.md"].map(rig.committed)).toEqual(["", "mine", "chore(loopcraft): auto-backup"]);
  });

  test("never holds a new file of the agent's that the user has edited, which a skip keeps", async () => {
    const rig = await run(world, { work: ["echo > broken; echo agents > draft"] });
    rig.sh("echo mine >> draft");
    await rig.answer("skip");
    expect([rig.committed("draft"), rig.read("draft")]).toEqual(["", "agents\nmine\n"]);
  });

  test("holds the user's edit of a line that the agent had changed, and not the agent's line beside another", async () => {
    const rig = await run(world, {
      files: { a: "one\n", b: "one\n" },
      work: ["echo > broken; echo agents > a; echo agents >> b"],
    });
    rig.sh("echo mine > a; echo mine >> b");
    await rig.answer("skip");
    expect([rig.git("show", "HEAD:a"), rig.git("show", "HEAD:b"), rig.read("b")]).toEqual([
      "mine",
      "one",
      "one\nagents\nmine\n",
    ]);
  });

  test.for([
    ["a token", `echo ${TOKEN} > notes.txt`],
    ["a value of .env", "echo KEY=a-long-made-up-value | tee .env > notes.txt"],
    ["a conflict marker", "printf '<<<<<<< ours\\n=======\\n>>>>>>> theirs\\n' > notes.txt"],
  ])("that would hold %s waits for the user", async ([, before]) => {
    const rig = await run(world, { before });
    expect([rig.state.reason, rig.committed("notes.txt"), rig.seen.prompts.length]).toEqual([
      { code: "finding", message: expect.stringContaining("notes.txt:1") },
      "",
      1,
    ]);
    expect([(await rig.answer("approve")).phase, rig.committed("notes.txt")]).toEqual([
      "done",
      "chore(loopcraft): auto-backup",
    ]);
  });
});

describe("a value of the user's .env", () => {
  const before =
    "printf 'PASSWORD=\"a-long-made-up-value\"\\r\\nURL=http://localhost:3000\\nNAME=in-the-readme-already\\n' > .env";

  test("is a secret, unless it is committed already or a local address", async () => {
    const rig = await run(world, {
      before,
      files: { "README.md": "in-the-readme-already\n" },
      work: ["cp .env .env.example"],
    });
    expect(rig.state.reason.message.match(/\.env\.example:\d/g)).toEqual([".env.example:1"]);
  });

  test("is masked in the status and in a notification, as a token is", async () => {
    const config = { checks: { test: "! cat broken 2>/dev/null" }, notify: "cat >> ../told" };
    const rig = await run(world, {
      before,
      config,
      work: [`echo broken > .git/info/exclude; (cat .env; echo ${TOKEN}) > broken; echo > 1.txt`],
    });
    for (const text of [await rig.report(), await until("notify has run", () => rig.read("../told"))]) {
      expect(text).toContain("[secret]");
      expect(text).not.toMatch(/made-up-value|ghp_/);
    }
  });
});

describe("an acceptance", () => {
  test("covers all the findings of its pause, however many", async () => {
    const rig = await run(world, { work: ["for n in $(seq 40); do echo 'chmod 777 x' > $n.sh; done"] });
    expect([(await rig.answer("approve")).phase, rig.seen.prompts.length]).toEqual(["done", 2]);
  });

  test("of the final checks covers all the failures that were shown, in one pause", async () => {
    const plan = [{ title: "One", check: "test -f a" }, { title: "Two", check: "test -f b" }, { title: "Three" }];
    const rig = await run(world, { plan, work: ["touch a", "touch b", "rm a b"] });
    expect(rig.state.reason.message).toMatch(/test -f a[\s\S]*test -f b/);
    expect((await rig.answer("approve")).phase).toBe("done");
  });

  test("of one objection leaves the review on, and the summary stays the agent's", async () => {
    const [first, second] = ["1.txt:1 has no title.", "1.txt is empty."].map((text) => `${text}\nVERDICT: FAIL`);
    const rig = await run(world, {
      config: { review: true, maxAttempts: 5 },
      review: [second, first, first.replace(":1", ":7"), second, first],
    });
    expect([rig.state.reason.code, rig.state.steps[0].attempts]).toEqual(["finding", 3]);
    expect((await rig.answer("approve")).steps[0]).toMatchObject({
      status: "done",
      attempts: 4,
      summary: "The agent's words.",
    });
    expect(rig.seen.prompts.at(-2)).toMatch(/accepted these objections.*\n- 1\.txt:7 has no title/);
  });
});

test("a work tree has one unfinished loop, whatever the project", async () => {
  const rig = await run(world, { files: { "other/README.md": "" }, work: ["echo > broken"] });
  const other = direct(projectAt(join(rig.dir, "other"), rig.env), [{ title: "Tidy", check: "true" }], () => {});
  expect(await other.type("start", "Tidy")).toContain("has an unfinished loop");
  await rig.answer("stop");
  expect(await other.type("start", "Tidy")).toContain("has begun");
  await other.rest();
  expect(await rig.type("rollback")).toContain("has an unfinished loop");
});

test("the status of a loop that crashed changes nothing", async () => {
  const rig = await begin(world, { work: ["echo > half; git add half; git commit -qm half # hangs"] });
  await until("the agent works", () => rig.committed("half"));
  await rig.crash();
  const files = () => rig.sh("find . -type f | sort").trim().split("\n");
  const facts = () => files().map((file) => `${file} ${statSync(join(rig.dir, file)).mtimeMs}`);
  const before = facts();
  expect(await direct(rig, [], () => {}).type("status")).toContain("paused (restart)");
  expect(facts()).toEqual(before);
});

describe("a push", () => {
  test.for([
    ["git push", true],
    ["npm test && git -C . -c a=b push --force origin main", true],
    ["cd app\n  FOO=1 /usr/bin/git push", true],
    ['sh -c "git push"', true],
    ["git stash push", false],
    ['git commit -m "never git push"', false],
    ["grep -r 'git push' docs", false],
    ["cat > deploy.sh <<'EOF'\ngit push origin main\nEOF", false],
  ])("is told from other commands: %s", ([command, expected]) => expect(isPush(command)).toBe(expected));

  test("that got through is in the report, and a fetch is not", async () => {
    const before = "git init -q --bare ../origin; git remote add origin ../origin; git push -q origin main main:other";
    const rig = await run(world, {
      before,
      work: ["git push -q origin HEAD:main; git push -q ../origin HEAD:other; git fetch -q; echo > 1.txt"],
    });
    expect((await rig.report()).match(/origin\/\w+ was pushed to/g)).toEqual(["origin/main was pushed to"]);
  });
});
