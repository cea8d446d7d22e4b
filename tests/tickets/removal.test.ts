import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, type Project, projectAt } from "../rig/world.ts";
import { ownFile, ticketsIn } from "./rig.ts";

const world = useWorld();
const config = (more = {}) => ({ ".opencode/loopcraft.json": JSON.stringify({ checks: { test: "true" }, ...more }) });
const sh = ({ dir, env }: Project, command: string) => execSync(command, { cwd: dir, env, stdio: "pipe" });
const found = (notes: string[], pattern: RegExp) => pattern.exec(notes.join("\n"))?.[1];
const BLOCKED = { type: "report", report: { status: "blocked", summary: "Round it?" } };

test("drop keeps a staged version and edits that git overlooks, and a named pipe is not in its way", async () => {
  const project = makeProject(world, { ...config(), ".gitignore": "run/\n", both: "", assumed: "", skipped: "" });
  const { run, give, tree } = await ticketsIn(project);
  await run("a");
  sh(
    tree("a"),
    `echo staged > both; git add both; echo edited > both
    git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
    echo mine > assumed; echo mine > skipped; mkdir run; mkfifo run/pipe; echo mine > run/notes`,
  );
  const { state, notes } = await give("a", "drop");
  const uncommitted = found(notes, /not on the branch .* is kept in (\S+)\./);
  expect(state).toBe("dropped");
  expect(project.git("show", `${found(notes, /staged is kept in (\S+)\./)}:both`)).toBe("staged");
  expect(["both", "assumed", "skipped"].map((path) => project.git("show", `${uncommitted}:${path}`))).toEqual([
    "edited",
    "mine",
    "mine",
  ]);
  expect(readFileSync(join(found(notes, /Moved to (.+): run\//), "run/notes"), "utf8")).toBe("mine\n");
  expect(project.git("for-each-ref", "refs/loopcraft-trees")).toBe("");
});

test("a submodule's own commits and ignored files are kept, and an untouched submodule is not", async () => {
  const library = makeProject(world, { ".gitignore": "*.local\n", k: "" });
  const setup = "git -c protocol.file.allow=always submodule -q update --init";
  const project = makeProject(world, config({ setup }));
  for (const path of ["libs/one", "two"])
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.dir, path);
  project.git("commit", "-qm", "Add submodules");
  const { run, land, tree } = await ticketsIn(project);
  await run("a");
  // After this, only the submodule's reflog has the commit.
  sh(tree("a"), `cd libs/one; echo fix > k; git commit -qam fix; echo mine > my.local; cd ../..; ${setup}`);
  const commit = tree("a").git("-C", "libs/one", "rev-parse", "HEAD@{1}");
  const { state, notes } = await land("a");
  expect([state, notes.length]).toEqual(["landed", 2]);
  expect(project.git("-C", found(notes, /repository is kept in (.+)\./), "show", `${commit}:k`)).toBe("fix");
  expect(existsSync(join(found(notes, /Moved to (.+):/), "libs/one/my.local"))).toBe(true);
});

test("the checks' build output is not kept, unless the user has written among it", async () => {
  const build = "for each in dist site; do mkdir -p $each; date > $each/built; done; date > report.xml";
  const project = makeProject(world, { ...config({ checks: { test: build } }), ".gitignore": "dist/\nsite/\n" });
  let turns = 0;
  const { run, land, tree, send } = await ticketsIn(project, (turn) =>
    turns++ === 0 ? turn.loop.send(BLOCKED) : ownFile(turn),
  );
  await run("a");
  tree("a").put({ "site/mine": "" });
  await send("a", "resume");
  expect(await land("a")).toMatchObject({ state: "landed", notes: [expect.stringMatching(/^Moved to .*: site\/$/)] });
});

test("a copy of the repository leaves the original's worktree alone", async () => {
  const project = makeProject(world, config());
  const { root } = await (await ticketsIn(project)).run("a");
  sh(project, "cp -a . ../copy");
  const copy = await ticketsIn(projectAt(join(project.dir, "../copy"), project.env));
  for (const command of ["drop", "land", "rollback"])
    expect((await copy.send("a", command)).text, command).toContain("is a worktree of another repository");
  expect((await copy.give("a", "drop")).obstacle.message).toContain("is a worktree of another repository");
  expect(existsSync(join(root, "a.txt"))).toBe(true);
});

test("a paused loop goes on after git gc, and after its repository was renamed and repaired", async () => {
  const project = makeProject(world, config());
  const first = await ticketsIn(project, ({ tree, loop }) => [tree.put({ half: "half\n" }), loop.send(BLOCKED)]);
  await first.run("a");
  first.tree("a").put({ answer: "mine\n" });
  sh(project, "git gc -q --prune=now; mv ../project ../renamed");
  const renamed = projectAt(join(project.dir, "../renamed"), project.env);
  const { send, land, tree } = await ticketsIn(renamed);
  expect((await send("a", "resume")).text).toContain("git worktree repair");
  renamed.git("worktree", "repair");
  expect((await send("a", "resume")).outcome).toBe("ok");
  expect(existsSync(join(tree("a").dir, ".opencode/node_modules"))).toBe(true);
  expect((await land("a")).state).toBe("landed");
  expect([renamed.read("half"), renamed.read("answer")]).toEqual(["half\n", "mine\n"]);
});
