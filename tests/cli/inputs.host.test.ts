import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { write } from "../rig/calculator.ts";
import { terminal } from "./rig.ts";

const PLAN = "# Sums\n\nKeep them exact.\n\n- [x] 1. Add add\n- [ ] 2. Add subtract\n  - It gives 6\n";

test("a plan is shown with no model, runs with no goal, and is left as it was", async () => {
  const user = await terminal({ planning: () => [write("ARCHITECTURE.md", "Small.\n")] });
  user.put({ "../tasks.md": PLAN });
  expect((await user.loopcraft("plan", "../tasks.md")).out).toMatch(
    /^Goal: Sums\n1 step \(left out: 1 finished\)[\s\S]*1\. Add subtract/,
  );
  expect(user.model.requests).toEqual([]);
  expect(await user.loopcraft("run", "--plan", "../tasks.md", "--yes")).toMatchObject({
    code: 0,
    out: expect.not.stringContaining("back:"),
  });
  expect(user.turns.at(-1).user).toMatch(/Sums[\s\S]*Keep them exact[\s\S]*It gives 6/);
  expect(user.turns[0].everything).not.toContain("sent back");
  expect([user.read("../tasks.md"), user.stepCommits()]).toEqual([PLAN, [1]]);
});

test("a goal comes from standard input, and is known by its heading", async () => {
  const user = await terminal();
  const input = "\ufeff---\r\nlabels: bug\r\n---\r\n# It cannot subtract\r\n\r\nOnly add.\r\n";
  const running = user.loopcraft("run", "-");
  running.child.stdin.end(input);
  expect((await running).out).toContain("LoopCraft has begun: It cannot subtract\n");
  expect(user.state().goal).toBe("# It cannot subtract\n\nOnly add.");
});

test.for(["run -", "run --goal-file /dev/stdin"])("%s refuses an input that never ends", async (command) => {
  const { dir, env } = await terminal();
  const script = `yes | "$0" "$1" ${command}`;
  const args = ["-c", script, process.execPath, resolve("dist/cli.js")];
  expect(spawnSync("sh", args, { cwd: dir, env, encoding: "utf8" })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/has more than \d+ bytes, which is the limit/),
  });
});

test("check knows a plan from a function and a config, and reads each as it was meant", async () => {
  const user = await terminal();
  user.put({
    "a.md": "- [ ] One\n  check: Confirm that it works\n",
    "prd.json": '{"userStories": [{"title": "One"}]}',
    "deploy.md": "# Deploy\n\n---\ngate: no_such\n---\n1. Build\n",
    "loopcraft.json": '{\n"rules": [{"pattern": "\\bx\\b", "message": "No."}]}',
  });
  const { out } = await user.loopcraft("check", "a.md", "prd.json", "deploy.md", "loopcraft.json");
  for (const line of [
    /warning a.md: The check of step 1/,
    /ok +prd.json: a plan of 1 step/,
    /error +deploy.md:4: unknown condition/,
    /warning loopcraft.json:2: .*backspace/,
  ])
    expect(out).toMatch(line);
});

test("no call to loopback goes through the user's proxy", async () => {
  const user = await terminal();
  const asked = [];
  const proxy = createServer(({ url }, response) => asked.push(url) && response.writeHead(503).end());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  user.env.HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  expect([(await user.loopcraft("run", "Subtract", "--yes")).code, asked]).toEqual([0, []]);
});
