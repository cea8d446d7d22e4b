// The agent's shell and file tools, in the real OpenCode.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { withLandlock } from "../../src/sandbox/systems.ts";
import { terminal } from "../cli/rig.ts";
import { bash, call, honest, write } from "../rig/calculator.ts";
import { useOpenCode } from "../rig/loop.ts";
import { openSession } from "../rig/opencode.ts";
import { writeAll } from "../rig/world.ts";

const QUICK = { checks: { test: "true" } };
const begin = useOpenCode({ permission: { bash: { "*": "allow", "touch *": "deny" }, external_directory: "allow" } });

test("the agent, its subagent and its file tools are confined, the user's rules hold, and their other session is free", async () => {
  const task = call("task", { description: "Help", prompt: "SUBAGENT", subagent_type: "general" });
  const script = (name: string) => bash(`node -e 'require("fs").writeFileSync(process.env.HOME + "/${name}", "")'`);
  const rig = await begin({
    config: QUICK,
    work: (turn) => [
      script("agents"),
      task,
      write(`${rig.world.home}/written`, ""),
      bash("ln -s ~/linked link"),
      write("link", ""),
      bash("rm link"),
      write(".git/hooks/pre-push", ""),
      call("read", { filePath: `${rig.world.home}/.aws/credentials` }),
      call("grep", { pattern: "MADE", path: rig.world.home }),
      bash("touch denied"),
      ...honest(turn),
    ],
    intercept: ({ user, round }) =>
      round === 0 && ((user.endsWith("SUBAGENT") && script("subagents")) || (user.endsWith("MINE") && script("mine"))),
  });
  writeAll(rig.world.home, { ".aws/credentials": "MADE-UP\n" });
  await rig.plan();
  await (await openSession(rig.host(), rig.dir)).say("MINE");
  expect((await rig.goOn("approve")).phase).toBe("done");
  const exists = (name: string) => rig.read(`../../home/${name}`) !== undefined;
  expect(["mine", "agents", "subagents", "written", "linked"].filter(exists)).toEqual(["mine"]);
  expect([rig.read("denied"), rig.read(".git/hooks/pre-push")]).toEqual([undefined, undefined]);
  const told = rig.turns.at(-1).results;
  expect(told[0]).toContain('"sandbox": { "write": ["~/agents"] }');
  expect(told.join()).not.toContain("MADE-UP");
  await rig.sees(/Sandbox: files.* are confined[\s\S]*"write": \["~\/agents"\][\s\S]*Sandbox: files/);
});

// Only Linux keeps a command from signalling another, and only there can a test use Landlock up.
if (process.platform === "linux") {
  test("the agent stops its server with a tool", async () => {
    const isAlive = bash('sleep 0.2; echo "state: $(ps -o stat= -p $(cat $TMPDIR/pid) | grep -v Z)."');
    const start = bash("sleep 300 >/dev/null 2>&1 & echo $! > $TMPDIR/pid");
    const rig = await begin({
      config: QUICK,
      work: (turn) => [start, isAlive, call("loop_stop_servers"), isAlive, ...honest(turn)],
    });
    expect((await rig.run()).phase).toBe("done");
    expect(rig.turns.at(-1).results.slice(1, 4).join()).toMatch(/state: S.*sleep.*state: \./s);
  });

  test("where the system cannot confine, no loop starts until the user says --no-sandbox", async () => {
    const user = await terminal({ config: QUICK });
    // The kernel allows 16 layers of Landlock, and refuses the next.
    const layers = `${withLandlock({ write: ["/"], sockets: ["/"], hidden: [], readOnly: [] })} `.repeat(16);
    const { status, stderr } = spawnSync(
      "sh",
      ["-c", `${layers} node "$0" run Build --yes --worktree`, resolve("dist/cli.js")],
      {
        cwd: user.dir,
        env: user.env,
        encoding: "utf8",
      },
    );
    expect([status, stderr, user.turns]).toEqual([
      1,
      expect.stringMatching(/cannot confine.*Landlock refused.*--no-sandbox.*"sandbox": false/s),
      [],
    ]);
    const { code, out } = await user.loopcraft("run", "Build it", "--yes", "--no-sandbox");
    expect([code, out.match(/No sandbox: /g).length, out.includes("are confined")]).toEqual([0, 2, false]);
  });
}
