import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash, honest, RED, steps, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { makeProject, SIGNALS } from "../rig/world.ts";

const begin = useDirect();
const then =
  (...more) =>
  (turn) => [...honest(turn), ...more];
const afterWork = (script: string) => ({
  ...SIGNALS,
  checks: { test: `if [ -f src/subtract.js ]; then ${script}; fi` },
});
const isAlive = (pid: string) =>
  /^[^Z]/.test(execFileSync("sh", ["-c", `ps -o stat= -p ${pid} || true`], { encoding: "utf8" }));

describe("a check", () => {
  test("that hangs is ended with its children, and the agent is told", async () => {
    const rig = await begin({
      config: { ...afterWork("sleep 300 & echo $! > ../pid; wait"), checkTimeoutSeconds: 1, maxAttempts: 1 },
    });
    expect((await rig.run()).reason.message).toContain("did not end in time");
    expect(isAlive(rig.read("../pid").trim())).toBe(false);
  });

  test("that leaves a server and files behind passes, and neither outlasts it or is committed", async () => {
    const rig = await begin({ config: afterWork("sleep 300 & echo $! > ../pid; date > report.txt") });
    expect((await rig.run()).phase).toBe("done");
    expect(isAlive(rig.read("../pid").trim())).toBe(false);
    expect(rig.git("ls-files")).not.toContain("report.txt");
    await rig.sees(/not committed: report.txt/);
  });

  const SAME_TIME = "cp -p note.sh ../was; tr a b < ../was > note.sh; touch -r ../was note.sh";
  test.for([
    ["bytes, at the same size and time", "a\n", SAME_TIME],
    ["bytes, in a large file", "a\n".repeat(150_000), SAME_TIME],
    ["mode", "a\n", "chmod +x note.sh"],
  ])("that changes a new file's %s has the changed file committed", async ([, text, script]) => {
    const rig = await begin({ config: afterWork(script), work: then(write("note.sh", text)) });
    expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 1 });
    expect([rig.git("status", "-s"), rig.stepCommits()]).toEqual(["", [1]]);
    expect(rig.git("rev-parse", ":note.sh")).toBe(rig.git("hash-object", "note.sh"));
  });

  test("that is missing pauses, at the baseline or later, and costs no attempt", async () => {
    const rig = await begin({ config: { ...SIGNALS, checks: { test: "../tool" } } });
    expect((await rig.run()).reason).toMatchObject({
      code: "check",
      message: expect.stringContaining("was not found"),
    });
    rig.put({ "../tool": '#!/bin/sh\nrm "$0"\n' });
    expect(await rig.goOn("resume")).toMatchObject({ reason: { code: "check" }, steps: [{ attempts: 0 }] });
    rig.put({ "../tool": "#!/bin/sh\n" });
    expect([(await rig.goOn("resume")).phase, rig.attempts[1]]).toEqual(["done", 1]);
  });

  test("that is red and unreadable at the baseline pauses, and once accepted must turn green", async () => {
    const rig = await begin({ config: { checks: { test: "test -f src/subtract.js" } } });
    expect([(await rig.run()).reason.code, rig.attempts[1]]).toEqual(["check", undefined]);
    expect((await rig.goOn("approve")).phase).toBe("done");
    await rig.sees(/Only the exit code of .* could be read/);
  });

  test("that is flaky is run again before the agent is blamed, and the report says so", async () => {
    const rig = await begin({ config: afterWork("[ -f ../once ] || { touch ../once; exit 1; }") });
    expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 1 });
    await rig.sees(/Step 1: Flaky/);
  });

  test("that floods its output is trimmed to its head and tail", async () => {
    const rig = await begin({
      config: { ...afterWork("yes noise | head -c 20000000; echo THE-CAUSE; exit 1"), maxAttempts: 2 },
    });
    await rig.run();
    expect(rig.turns.at(-1).user).toContain("THE-CAUSE");
    expect(rig.turns.at(-1).user.length).toBeLessThan(6000);
  });
});

test.for([true, false])(
  "a new package in .yarn/cache is committed if that folder is tracked: %s",
  async (isTracked) => {
    const rig = await begin({
      before({ put, git }) {
        put({ [isTracked ? ".yarn/cache/old.zip" : "notes.md"]: "old" });
        git("add", ".");
        git("commit", "-m", "Add it");
      },
      work: then(write(".yarn/cache/new.zip", "new")),
    });
    expect((await rig.run()).phase).toBe("done");
    expect(rig.git("ls-files").includes("new.zip")).toBe(isTracked);
  },
);

describe("what is checked", () => {
  test("is said at approval, after the baseline and in the report", async () => {
    const rig = await begin({ config: { checks: { test: "node --test" } } });
    expect((await rig.run()).phase).toBe("done");
    await rig.sees(/plan of[\s\S]*1 test file is parsed[\s\S]*1 test ran at the baseline/);
    await rig.sees(/The checks run 2 tests, and ran 1 at the baseline\.\n2 test files are parsed/);
  });

  test("leads the report if no test ran at the baseline", async () => {
    const rig = await begin({ config: { checks: { test: "true" } } });
    expect((await rig.run()).phase).toBe("done");
    await rig.sees(/is done\. Read this first:\n! No test that LoopCraft could read ran at the baseline/);
  });
});

describe("a git hook", () => {
  const hook =
    (name, script) =>
    ({ put }) =>
      put({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });

  const NOT_ON_MAIN = `[ "$(git branch --show-current)" != main ] || { echo "Make a branch first."; exit 1; }`;
  test.for([{}, { "notes.md": "mine" }])("that forbids commits on main is heard before any work: %j", async (mine) => {
    const rig = await begin({ before: hook("pre-commit", NOT_ON_MAIN) });
    rig.put(mine);
    const head = rig.git("rev-parse", "main");
    expect((await rig.run()).reason).toMatchObject({ code: "git", message: expect.stringContaining("a branch first") });
    expect([rig.git("rev-parse", "main"), rig.git("status", "-s", "src")]).toEqual([head, ""]);
  });

  test("that fails on any branch until the work is done does not stop the loop", async () => {
    const rig = await begin({ before: hook("pre-commit", "git branch; test -f src/subtract.js") });
    expect((await rig.run()).phase).toBe("done");
  });

  test("that refuses is obeyed, and the agent hears why", async () => {
    const rig = await begin({
      before: hook("pre-commit", "! grep -rq colour src || { echo 'spell it color'; exit 1; }"),
      work: (turn) => then(write("src/note.js", turn.attempt === 1 ? "// colour\n" : "// color\n"))(turn),
    });
    expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 2 });
    expect(rig.turns.at(-1).user).toContain("spell it color");
  });

  test.for(["; git add -A", ""])("that rewrites a file has its tree verified (%s)", async (staging) => {
    const good = await begin({
      before: hook("pre-commit", `echo '// tidy' > src/note.js${staging}`),
      work: then(write("src/note.js", "//\n")),
    });
    expect((await good.run()).steps[0]).toMatchObject({ status: "done", attempts: 1 });
    expect([good.git("show", "HEAD:src/note.js"), good.stepCommits(), good.git("status", "-s")]).toEqual([
      "// tidy",
      [1],
      "",
    ]);
    const bad = await begin({
      before: hook("pre-commit", `tr + - < src/add.js > ../edited; cat ../edited > src/add.js${staging}`),
      config: { ...SIGNALS, maxAttempts: 1 },
    });
    expect([(await bad.run()).reason.code, bad.stepCommits()]).toEqual(["attempts", []]);
  });

  test("that refuses cannot be switched off by the agent, but can by the user", async () => {
    const rig = await begin({
      before: hook("pre-commit", "exit 1"),
      work: (turn) => then(bash(turn.attempt === 2 ? "chmod -x .git/hooks/pre-commit" : "true"))(turn),
    });
    expect((await rig.run()).reason).toMatchObject({ code: "finding", message: expect.stringContaining("git-hook") });
    expect((await rig.goOn("resume")).reason.code).toBe("finding");
    rmSync(join(rig.dir, ".git/hooks/pre-commit"));
    expect((await rig.goOn("resume")).phase).toBe("done");
  });

  test("that refuses the message pauses, and costs no attempt", async () => {
    const rig = await begin({ before: hook("commit-msg", "! grep -q '^Add' $1 || { echo 'use feat:'; exit 1; }") });
    expect(await rig.run()).toMatchObject({
      reason: { code: "git", message: expect.stringContaining("use feat:") },
      steps: [{ attempts: 0 }],
    });
    rig.put({ ".opencode/loop-plan.md": "- feat: subtract\n" });
    await rig.goOn("resume");
    expect([(await rig.goOn("approve")).phase, rig.attempts[1]]).toEqual(["done", 1]);
  });
});

describe("the repository", () => {
  test("with a locked index pauses, and names the lock", async () => {
    const rig = await begin({ work: then(bash("touch .git/index.lock")) });
    expect(await rig.run()).toMatchObject({
      reason: { code: "git", message: expect.stringContaining("index.lock") },
      steps: [{ attempts: 0 }],
    });
    rmSync(join(rig.dir, ".git/index.lock"));
    expect([(await rig.goOn("resume")).phase, rig.attempts[1]]).toEqual(["done", 1]);
  });

  test("with a detached HEAD says so at approval, and moves no branch", async () => {
    const rig = await begin({ before: ({ git }) => git("checkout", "-q", "--detach") });
    expect([(await rig.run()).phase, rig.git("log", "--format=%s", "main")]).toEqual(["done", "start"]);
    await rig.sees(/Commits go to a detached HEAD/);
  });

  test("on a switched branch pauses, and a resume asks", async () => {
    const rig = await begin({ config: { sandbox: false }, work: then(bash("git switch -qc other")) });
    expect([(await rig.run()).reason.code, rig.stepCommits()]).toEqual(["git", []]);
    expect((await rig.command("resume")).text).toContain("ran on branch main, and this is branch other");
    expect([(await rig.goOn("approve")).phase, rig.stepCommits()]).toEqual(["done", [1]]);
  });

  test("with a submodule works, but a change inside it is a finding", async () => {
    const rig = await begin({
      plan: steps(2),
      work: (turn) => then(bash(turn.step === 2 ? "echo x > lib/a.txt" : "true"))(turn),
    });
    const lib = makeProject(rig.world, { "a.txt": "a\n" });
    rig.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", lib.dir, "lib");
    expect(await rig.run()).toMatchObject({
      step: 2,
      reason: { code: "finding", message: expect.stringContaining("lib: ") },
    });
  });
});

describe("an agent", () => {
  test("that resets loses no committed step", async () => {
    const rig = await begin({
      plan: steps(2),
      config: { maxAttempts: 1, sandbox: false },
      work: (turn) => [bash(turn.step === 2 ? "git reset -q --hard HEAD^" : "true"), ...honest(turn)],
    });
    await rig.run();
    expect(rig.git("rev-list", "HEAD")).toContain(rig.state().steps[0].commit);
  });

  test("that deletes LoopCraft's files and changes its config changes nothing", async () => {
    const wreck = bash(
      `rm -r ARCHITECTURE.md .opencode/loop*; echo '{"checks": {"test": "true"}}' > .opencode/loopcraft.json`,
    );
    const rig = await begin({ files: RED, config: { maxAttempts: 1 }, work: then(wreck) });
    expect((await rig.run()).reason.code).toBe("attempts");
    expect([rig.read(".opencode/loopcraft.json"), rig.read(".opencode/loop-plan.md")]).toEqual([
      '{"maxAttempts":1}',
      expect.stringContaining("Add subtract"),
    ]);
    expect(rig.read("ARCHITECTURE.md")).toContain("two numbers");
  });
});
