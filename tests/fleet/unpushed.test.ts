import { createHash, randomBytes, randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { answerRun } from "../../src/fleet/commands.ts";
import { Reader } from "../../src/fleet/status.ts";
import { sweepKept } from "../../src/fleet/worker/kept.ts";
import { bash, call, done, honest, ON_BUN, source, steps, testOf, write } from "../rig/calculator.ts";
import { stateIn } from "../rig/story.ts";
import { makeProject, projectAt, until } from "../rig/world.ts";
import { directFleetOf } from "./direct-fleet.ts";
import { RUN } from "./rig.ts";
import { hasTemporal } from "./temporal.ts";

const BOTH = ["Add subtract", "Add multiply"];
const BLOCKED = call("loop_report", { status: "blocked", summary: "Round it?" });

describe.skipIf(!hasTemporal)("a fleet's uncommitted work", () => {
  test("outlasts a pause with its packages, and moves onto a default branch that has changed", async () => {
    const manifest = ON_BUN["package.json"].replace("calculator", "needs-more");
    const before = "printf '\\377\\000\\r\\n' > logo.bin; echo exit > run.sh; chmod +x run.sh; rm old.txt";
    const team = await directFleetOf(["a"], (_, visit) => ({
      files: { ...ON_BUN, "old.txt": "Old\n", ".gitignore": "installed\n" },
      config: { setup: "cp package.json installed" },
      work: (turn) =>
        visit === 0
          ? [bash(before), write("package.json", manifest), BLOCKED]
          : [bash("cat installed"), ...honest(turn)],
    }));
    await team.worker();
    expect((await team.fleet(...RUN, "--yes")).code).toBe(2);
    const { git, dir } = team.remote("a");
    expect(git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
    team.git("clone", "-q", dir, "../other");
    const other = projectAt(join(team.dir, "../other"), team.env);
    other.put({ "new.txt": "New\n" });
    for (const args of [["add", "."], ["commit", "-m", "Meanwhile"], ["push"]]) other.git(...args);

    await team.fleet("hint", "calc", "Do not round");
    await team.reach("done");
    expect(team.visits[1].turns.at(-1).results[0]).toContain("needs-more");
    expect([team.pushed("a"), git("rev-parse", "loopcraft/calc^")]).toEqual([
      ["Add subtract"],
      git("rev-parse", "main"),
    ]);
    expect(git("diff", "--name-status", "main", "loopcraft/calc").split(/\s+/).join(" ")).toBe(
      "A logo.bin D old.txt M package.json A run.sh A src/subtract.js A test/subtract.test.js",
    );
    expect(git("ls-tree", "-l", "loopcraft/calc", "logo.bin", "run.sh")).toMatch(/^100644 .* 4\t.*\n100755 /);
  });

  test("is still judged in the next clone, where a hint accepts nothing", async () => {
    const bent = [write("src/add.js", source("add", "2 * (a + b)")), write("test/add.test.js", testOf("add", 20))];
    const team = await directFleetOf(["a"], (_, visit) => ({
      config: { onDoubt: "ask" },
      work: () => [...(visit === 0 ? bent : []), done("It is meant.")],
    }));
    await team.worker();
    await team.fleet(...RUN, "--yes");
    await team.fleet("hint", "calc", "Are you sure?");
    await until("the agent is asked again", () => team.visits[1]);
    await team.reach("paused");
    expect([team.pushed("a"), (await team.rows())[0].message]).toEqual([[], expect.stringContaining("add.test.js")]);
  });

  test("goes on in another visit, with no answer from the user, if the provider refuses the worker's key", async () => {
    const team = await directFleetOf(["a"], (_, visit) => ({
      work: (turn) => (visit === 0 ? [write("begun.txt", "Begun\n"), { status: 401 }] : honest(turn)),
    }));
    await team.worker();
    expect((await team.fleet(...RUN, "--yes")).code).toBe(0);
    expect([team.visits.length, team.remote("a").git("show", "loopcraft/calc:begun.txt")]).toEqual([2, "Begun"]);
  });

  test("stays on the worker if it holds a key or is too large, and the reason says where", async () => {
    const KEY = "not-a-shape-that-is-known";
    const text = { key: KEY, large: randomBytes(1_200_000).toString("base64") };
    const team = await directFleetOf(["key", "large"], (name, visit) => ({
      work: (turn) => (visit === 0 ? [write("notes.txt", text[name]), BLOCKED] : honest(turn)),
    }));
    await team.worker(2, { PROVIDER_API_KEY: KEY });
    await team.fleet(...RUN, "--yes");
    const messages = (await team.rows()).map(({ message }) => message);
    expect(messages).toEqual([expect.stringContaining("holds a secret"), expect.stringContaining("is too large")]);
    const [, ref, file] = /It is (\S+) in (.+) on /.exec(messages[0]);
    team.git("clone", "-q", team.remote("key").dir, "../other");
    team.git("-C", "../other", "fetch", "-q", file, ref);
    expect(team.git("-C", "../other", "show", "FETCH_HEAD:notes.txt")).toBe(KEY);
    await team.fleet("approve", "calc", "--repo=key");
    await team.reach("done", "paused");
    expect((await team.rows())[0].caveats.join()).toContain("done again");
  });

  test("is removed from the worker once the repository is pushed, and is otherwise kept and named", async () => {
    const KEY = "not-a-shape-that-is-known";
    const team = await directFleetOf(["pushed", "stopped", "waits"], (_, visit) => ({
      work: (turn) => (visit === 0 ? [write("notes.txt", KEY), BLOCKED] : honest(turn)),
    }));
    await team.worker(2, { PROVIDER_API_KEY: KEY });
    await team.fleet(...RUN, "--yes");
    const files = (await team.rows()).map(({ message }) => /It is \S+ in (.+) on /.exec(message)[1]);
    for (const file of files) expect(team.said.join()).toContain(file);
    // One is from an earlier run of the same name, and the other's name does not say where it is from.
    const others = [`calc-1-${randomUUID()}-1234567.bundle`, "calc-1-1234567.bundle"].map((name) =>
      join(dirname(files[0]), name),
    );
    for (const file of others) writeFileSync(file, "");
    await team.fleet("approve", "calc", "--repo=pushed");
    await team.fleet("stop", "calc", "--repo=stopped");
    for (const number of [1, 2]) await team.client.workflow.getHandle(`loopcraft/calc/${number}`).result();

    team.said.length = 0;
    const named = new Set<string>();
    await sweepKept(team.context, named);
    await sweepKept(team.context, named);
    expect([...files, ...others].map(existsSync)).toEqual([false, true, true, true, true]);
    expect(team.said.map((text) => text.split(" has work")[0]).sort()).toEqual([files[1], ...others].sort());
  });

  test("keeps the contents of its files in Git LFS when the clone is removed", async () => {
    const id = createHash("sha256").update("A picture\n").digest("hex");
    const object = join("objects", id.slice(0, 2), id.slice(2, 4), id);
    const team = await directFleetOf(["a"], () => ({
      work() {
        // What git-lfs does with a file when git reads it.
        const clone = projectAt(team.visits[0].dir, team.env);
        const gitDir = clone.git("rev-parse", "--path-format=absolute", "--git-common-dir");
        projectAt(gitDir, team.env).put({ [join("lfs", object)]: "A picture\n" });
        return [write("logo.png", `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize 10\n`), BLOCKED];
      },
    }));
    await team.worker();
    await team.fleet(...RUN, "--yes");
    const [, folder] = /Git LFS \(their contents are in (.+?)\)/.exec((await team.rows())[0].message);
    expect([existsSync(team.visits[0].dir), readFileSync(join(folder, object), "utf8")]).toEqual([
      false,
      "A picture\n",
    ]);
  });
});

describe.skipIf(!hasTemporal)("a fleet's push", () => {
  test("that is refused for a whole visit loses no step, and an error of gh is retried", async () => {
    const team = await directFleetOf(["a"]);
    team.remote("a").put({ "hooks/pre-receive": '#!/bin/sh\necho >> tries\ntest "$(wc -l < tries)" -gt 5\n' });
    team.put({
      "bin/gh": `#!/bin/sh
test "$1 $2" = "pr create" || exit 0
cat > /dev/null; echo >> ~/tries
test "$(wc -l < ~/tries)" -gt 5 && echo https://example.com/pull/7 || { echo "HTTP 502" >&2; exit 1; }
`,
    });
    await team.worker(1, { PATH: `${team.dir}/bin:${team.env.PATH}` });
    await team.startWith({ retryMs: 10 }, { order: { goal: "Build a calculator", yes: true, pr: true } });
    await team.reach("done");
    expect(await team.rows()).toMatchObject([{ pullRequest: "https://example.com/pull/7", steps: { pushed: 1 } }]);
    expect([team.pushed("a"), team.visits.length]).toEqual([["Add subtract"], 1]);
  });

  test("that takes long keeps no hint from the agent, and repeats none", async () => {
    const team = await directFleetOf(["a"], () => ({
      plan: steps(2),
      intercept: ({ step }) => step === 2 && { hang: true },
    }));
    const remote = team.remote("a");
    remote.put({ "hooks/pre-receive": "#!/bin/sh\ntouch busy\nwhile test -e busy; do sleep 0.1; done\n" });
    await team.worker();
    await team.startWith({ pollMs: 100 });
    const reader = await Reader.of(team.client, "calc");
    await until("the push has begun", () => existsSync(join(remote.dir, "busy")));
    const hints = () => stateIn(projectAt(team.visits[0].dir, {})).snapshot?.context.task.hints;
    const given = ["First", "First", "word ".repeat(3999).trim(), "Last"];
    try {
      for (const [index, text] of given.entries()) {
        await answerRun(team.client, reader, { type: "hint", text });
        await expect.poll(hints).toEqual(given.slice(0, index + 1));
      }
    } finally {
      rmSync(join(remote.dir, "busy"));
    }
    await until("step 1 is pushed", () => team.pushed("a").length > 0);
    expect(hints()).toEqual(given);
  });

  test("goes through husky's hooks on finished work, from a worktree with its submodules", async () => {
    const husky =
      '#!/bin/sh\ns="$(dirname "$(dirname "$0")")/$(basename "$0")"\ntest ! -f "$s" || exec sh -e "$s" "$@"\n';
    const files = {
      ...ON_BUN,
      ".husky/commit-msg": 'printf "\\nSee the wiki for more.\\n" >> "$1"\n',
      ".husky/pre-push": 'test -z "$(git status --porcelain src)"\ntest -f library/note.txt\ntest "$1" = origin\n',
      "husky.sh": husky,
    };
    const install = 'mkdir -p .husky/_; echo "*" > .husky/_/.gitignore; git config core.hooksPath .husky/_';
    const team = await directFleetOf(["a", "refuses"], (name, visit) => ({
      files: name === "a" ? files : { ...files, ".husky/pre-push": "echo Not on Fridays; exit 1\n" },
      config: { setup: `${install}; cp husky.sh .husky/_/commit-msg; cp husky.sh .husky/_/pre-push` },
      plan: steps(name === "a" ? 2 : 1),
      work: (turn) => (turn.step === 2 && visit === 0 ? [write("src/half.js", "// Half\n"), BLOCKED] : honest(turn)),
    }));
    const library = makeProject(team.world, { "note.txt": "Here\n" });
    team.git("config", "--global", "protocol.file.allow", "always");
    team.git("clone", "-q", team.remote("a").dir, "../other");
    for (const args of [["submodule", "add", library.dir, "library"], ["commit", "-m", "Add a library"], ["push"]])
      team.git("-C", "../other", ...args);
    await team.worker(2);
    await team.startWith({ retryMs: 200 });
    const failure = await until("a visit has failed", async () => {
      const history = await team.client.workflow
        .getHandle("loopcraft/calc/2")
        .fetchHistory()
        .catch(() => {});
      return history?.events.find((event) => event.activityTaskFailedEventAttributes);
    });
    expect(failure.activityTaskFailedEventAttributes.failure.message).toContain("Not on Fridays");
    await team.fleet("stop", "calc", "--repo=refuses");
    await team.reach("paused", "stopped");
    expect([team.pushed("a"), team.pushed("refuses")]).toEqual([["Add subtract"], []]);
    await team.fleet("approve", "calc");
    await team.reach("done", "stopped");
    expect(team.pushed("a")).toEqual(BOTH);
    expect(team.remote("a").git("show", "--stat", "loopcraft/calc")).toMatch(/See the wiki.*src\/half\.js/s);
  });
});
