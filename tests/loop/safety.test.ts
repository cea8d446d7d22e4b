import { readdirSync, readFileSync, renameSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { direct } from "../rig/direct.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, projectAt, until } from "../rig/world.ts";

const world = useWorld();
const config = (test = "true") => ({ ".opencode/loopcraft.json": JSON.stringify({ checks: { test } }) });
const PLAN = [{ title: "One" }];

test.for(["the agent", "a check"])(
  "an ignored database that %s resets has a copy, and a larger file is named",
  async (who) => {
    const check = who === "a check" ? "test ! -f one || echo > dev.sqlite" : "true";
    const project = makeProject(world, { ...config(check), ".gitignore": "*.sqlite\n*.iso\ndist/\nvendor/\n" });
    const rows = "row ".repeat(1_250_000);
    project.put({ "dev.sqlite": rows, "huge.iso": "", "dist/built.js": "", "vendor/installed.php": "" });
    truncateSync(join(project.dir, "huge.iso"), 101 * 1024 * 1024);
    const edits = { one: "", ...(who === "the agent" && { "dev.sqlite": "" }) };
    const { type, rest } = direct(project, PLAN, ({ role }) => role === "work" && project.put(edits));
    await type("start", "Build it");
    const { id, plan } = (await rest()).context;
    const copies = join(world.home, ".local/share/loopcraft/kept", id);
    expect(plan.proposal.text).toMatch(/no safety copy.*: huge\.iso$/m);
    expect(readdirSync(copies).flatMap((folder) => readdirSync(join(copies, folder)))).toEqual(["dev.sqlite"]);
    await type("approve");
    const [, copy] = /^dev\.sqlite was yours.* A copy is in (.+)$/.exec((await rest()).context.workspace.notes[0]);
    expect(readFileSync(copy, "utf8") === rows).toBe(true);
  },
);

test.for(["paused", "killed"])(
  "a loop that was %s goes on after a git gc in another worktree, and a rename",
  async (how) => {
    const project = makeProject(world, config("test ! -f wrong"));
    project.put({ mine: "uncommitted\n" });
    let turns = 0;
    const first = direct(project, PLAN, ({ role }) => {
      if (role !== "work") return undefined;
      project.put({ wrong: `try ${++turns}\n` });
      return turns > 1 && new Promise(() => {});
    });
    await first.type("start", "Build it");
    await first.rest();
    await first.type("approve");
    await until("the second attempt", () => turns > 1);
    await (how === "paused" ? first.type("pause").then(first.rest) : first.crash());
    project.git("worktree", "add", "-q", "../other");
    project.git("-C", "../other", "gc", "-q", "--prune=now");
    const renamed = projectAt(`${project.dir}-renamed`, project.env);
    renameSync(project.dir, renamed.dir);
    const second = direct(renamed, PLAN, () => renameSync(join(renamed.dir, "wrong"), join(renamed.dir, "right")));
    await second.type("resume");
    expect((await second.rest()).value).toEqual({ ended: "done" });
  },
);
