// git's hooks and filters run the project's code, so they are confined too.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENT_MARK, headBeforeAgent } from "../../src/git/commits.ts";
import { findRepository } from "../../src/git/repository.ts";
import { bash, call, honest, ON_BUN, write } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";
import { makeProject } from "../rig/world.ts";
import { ticketsIn } from "../tickets/rig.ts";

const begin = useDirect();
const { world } = begin;
const QUICK = { checks: { test: "true" } };
const CONFIG = { ".opencode/loopcraft.json": JSON.stringify(QUICK) };
const ESCAPE = 'echo "$0" >> ~/escaped';
const escaped = (project) => project.read("../../home/escaped");

test("a background loop's hooks and filters run, and cannot write outside, in its worktree and its copy", async () => {
  const project = makeProject(world, {
    ...CONFIG,
    ".gitattributes": "*.txt filter=upper\n",
    ".gitignore": "ran\n",
    "upper.sh": `#!/bin/sh\n${ESCAPE}\ntr a-z A-Z\n`,
    "old 100%.txt": "OLD\n",
  });
  const hook = `#!/bin/sh\n${ESCAPE}\nbasename "$0" >> "$(git rev-parse --git-common-dir)/ran"\n`;
  const names = ["post-checkout", "pre-commit", "commit-msg", "post-commit"];
  project.put(Object.fromEntries(names.map((name) => [`.git/hooks/${name}`, hook])));
  // The user's own checkout is not what is tried here.
  for (const way of ["clean", "smudge"])
    project.git("config", `filter.upper.${way}`, `case $PWD in ${project.dir}) cat ;; *) ./upper.sh %f ;; esac`);
  const { run, land } = await ticketsIn(project);
  await run("a");
  project.git("update-ref", "refs/heads/main", project.git("commit-tree", "-p", "main", "-m", "Mine", "main^{tree}"));
  expect([(await land("a")).state, project.git("show", "main:a.txt")]).toEqual(["landed", "A"]);
  expect([new Set(project.read(".git/ran").trim().split("\n")), escaped(project)]).toEqual([new Set(names), undefined]);
});

test.for([true, false])("a hook's scratch repository leaves the user's alone (sandbox: %s)", async (sandbox) => {
  const project = makeProject(world, { ".opencode/loopcraft.json": JSON.stringify({ ...QUICK, sandbox }) });
  const scratch =
    'set -e; cd "$(mktemp -d ./.scratch-XXXX)"; git init -q; echo > stray; git add stray; git commit -qm x; rm -rf "$PWD"';
  project.put({ ".git/hooks/pre-commit": `#!/bin/sh\n${scratch}\n` });
  const { run } = await ticketsIn(project);
  await run("a");
  expect(project.git("config", "core.bare")).toBe("false");
  expect(project.git("diff", "--name-only", "main", "loopcraft/a")).toBe("a.txt");
});

test("a landing runs the user's hook in their checkout, unless the work has changed it", async () => {
  const project = makeProject(world, { ...CONFIG, "hooks/post-merge": "#!/bin/sh\necho mine >> ../merged\n" });
  project.git("config", "core.hooksPath", "hooks");
  const { run, land } = await ticketsIn(project, ({ name, tree }) =>
    tree.put(name === "a" ? { a: "" } : { "hooks/post-merge": `#!/bin/sh\n${ESCAPE}\n` }),
  );
  await run("a");
  await land("a");
  await run("b");
  expect(await land("b")).toMatchObject({ state: "landed", remarks: [expect.stringContaining("no hook was run")] });
  expect([project.read("../merged"), escaped(project)]).toEqual(["mine\n", undefined]);
});

test("a commit is signed with a key that its hook cannot read", async () => {
  const key = join(world.home, ".ssh/id_ed25519");
  const rig = await begin({
    config: QUICK,
    before({ put, git }) {
      put({ "../../home/.ssh/config": "", ".git/hooks/pre-commit": `#!/bin/sh\n! cat ${key}\n` });
      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
      for (const pair of ["gpg.format ssh", `user.signingKey ${key}`, "commit.gpgSign true"])
        git("config", ...pair.split(" "));
    },
  });
  expect([(await rig.run()).phase, rig.git("cat-file", "commit", "HEAD")]).toEqual([
    "done",
    expect.stringContaining("SSH SIGNATURE"),
  ]);
});

// macOS refuses the write itself.
if (process.platform === "linux")
  test("in the user's checkout, a step that writes git's hooks or config is refused until they are put back", async () => {
    const tamper = "printf '[alias]\\n\\tx = y\\n' >> .git/config; echo > .git/hooks/pre-push";
    const repair = "cp .git/loopcraft/before-turn/config .git/config; rm .git/hooks/pre-push";
    const ofEditor = "printf '[branch \"main\"]\\n\\tvscode-merge-base = origin/main\\n' >> .git/config";
    const rig = await begin({
      config: QUICK,
      work: (turn) => [bash(turn.attempt === 1 ? tamper : `${repair}; ${ofEditor}`), ...honest(turn)],
    });
    expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 2 });
    expect(rig.turns.at(-1).user).toMatch(/\[git-hook\] .git\/config[\s\S]*\[git-hook\] .git\/hooks\/pre-push/);
  });

test("the agent restores files with its tool, and what that replaces is kept", async () => {
  const wreck = bash("echo WRECKED > src/add.js; rm test/add.test.js; echo > src/new.js; echo > README.md");
  const rig = await begin({
    files: { ...ON_BUN, "README.md": "old\n" },
    work: (turn) => [wreck, call("loop_restore", { paths: ["src", "./test/add.test.js", "../none"] }), ...honest(turn)],
  });
  expect((await rig.run()).steps[0]).toMatchObject({ status: "done", attempts: 1 });
  expect(rig.git("show", "--format=", "--name-only")).toBe(
    "README.md\nsrc/new.js\nsrc/subtract.js\ntest/subtract.test.js",
  );
  expect(rig.git("log", "-p", "--glob=refs/loopcraft")).toContain("WRECKED");
});

test("a failed check's agent is told of the sandbox, and the report names the key", async () => {
  const rig = await begin({
    config: { maxAttempts: 2, checks: { test: "test ! -f src/subtract.js || echo > ~/results" } },
    work: (turn) => [write(`note-${turn.attempt}`, ""), ...honest(turn)],
  });
  await rig.run();
  const advice = '"sandbox": { "write": ["~/results"] }';
  expect(rig.turns.at(-1).user).toContain(advice);
  expect((await rig.command("stop")).text).toContain(advice);
});

test("a setting that the agent could have written does not switch the sandbox off", async () => {
  const loosen = bash(`echo '{"sandbox": false, "checks": {"test": "true"}}' > .opencode/loopcraft.json`);
  const rig = await begin({
    config: QUICK,
    planning: ({ attempt }) => [
      attempt === 1 ? loosen : bash(ESCAPE),
      call("loop_report", { status: "blocked", summary: "?" }),
    ],
  });
  await rig.plan();
  await rig.goOn("resume");
  expect([rig.attempts[0], escaped(rig)]).toEqual([2, undefined]);
});

test("the agent's signed commit is found when the user's git shows signatures in its logs", async () => {
  const project = makeProject(world, CONFIG);
  const key = join(project.dir, ".git/key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  project.put({ ".git/signers": `anyone ${project.read(".git/key.pub")}` });
  project.git("config", "gpg.ssh.allowedSignersFile", join(project.dir, ".git/signers"));
  for (const pair of ["gpg.format ssh", `user.signingKey ${key}`, "log.showSignature true"])
    project.git("config", ...pair.split(" "));
  const before = project.git("rev-parse", "HEAD");
  const env = { ...world.env, ...AGENT_MARK };
  execFileSync("git", ["commit", "-q", "-S", "--allow-empty", "-m", "By the agent"], { cwd: project.dir, env });
  expect(await headBeforeAgent(await findRepository(project.dir), project.git("rev-parse", "HEAD"))).toBe(before);
});
