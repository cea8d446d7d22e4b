import { spawn } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, it, vi } from "vitest";
import { shipped } from "../../src/base/package.ts";
import { runShell } from "../../src/base/shell.ts";
import { project } from "./projects.ts";

const SERVER = "sleep 600 & echo $! > pid";
const timeoutMs = 60_000;
const eventually = <T>(check: () => T): Promise<T> => vi.waitFor(check, { timeout: 20_000 });
const started = (cwd: string): Promise<string> =>
  eventually(() => {
    const pid = readFileSync(join(cwd, "pid"), "utf8").trim();
    expect(pid).not.toBe("");
    return pid;
  });

async function expectServerGone(cwd: string): Promise<void> {
  const pid = await started(cwd);
  await eventually(() =>
    expect(execaSync("ps", ["-o", "stat=", "-p", pid], { reject: false }).stdout).toMatch(/^(Z.*)?$/),
  );
}

it("tells passed, failed and missing apart, and keeps both streams in order without colours", async () => {
  const cwd = project();
  const said = await runShell("printf '\\033[31ma\\033[0m\\n'; echo b >&2; cat", { cwd, timeoutMs, input: "c" });
  expect(said).toMatchObject({ outcome: "passed", output: "a\nb\nc" });
  expect(await runShell("cat; exit 3", { cwd, timeoutMs })).toMatchObject({ outcome: "failed", exitCode: 3 });
  expect(await runShell("no-such-program", { cwd, timeoutMs })).toMatchObject({ outcome: "missing" });
});

it("does not hand on the server's password", async () => {
  const env = { OPENCODE_SERVER_PASSWORD: "secret", NODE_TEST_CONTEXT: "child", KEPT: "kept" };
  const { output } = await runShell("echo $OPENCODE_SERVER_PASSWORD$NODE_TEST_CONTEXT$KEPT", {
    cwd: ".",
    timeoutMs,
    env,
  });
  expect(output).toBe("kept");
});

it("ends a server that a check leaves behind", async () => {
  const cwd = project();
  expect(await runShell(SERVER, { cwd, timeoutMs })).toMatchObject({ outcome: "passed" });
  await expectServerGone(cwd);
});

it("ends a check that hangs, even one that ignores SIGTERM", async () => {
  const cwd = project();
  expect(await runShell(`trap '' TERM; ${SERVER}; wait`, { cwd, timeoutMs: 1000 })).toMatchObject({
    outcome: "timeout",
  });
  await expectServerGone(cwd);
});

it("ends the check and rejects when aborted", async () => {
  const cwd = project();
  const abort = new AbortController();
  const running = runShell(`${SERVER}; wait`, { cwd, timeoutMs, signal: abort.signal });
  await started(cwd);
  abort.abort(new Error("paused"));
  await expect(running).rejects.toThrow("paused");
  await expectServerGone(cwd);
});

it("leaves nothing running when its host, on Bun, is killed outright", async () => {
  const cwd = project({
    "host.ts": `import { runShell } from ${JSON.stringify(shipped("src/base/shell.ts"))};
      await runShell("sleep 0.2; ${SERVER}; wait", { cwd: ".", timeoutMs: 600000 });`,
  });
  const host = spawn(shipped("node_modules/.bin/bun"), ["host.ts"], { cwd });
  await started(cwd);
  host.kill("SIGKILL");
  await expectServerGone(cwd);
});

it("keeps the head and tail of a flood, in the result and in the log", async () => {
  const cwd = project();
  const logFile = join(cwd, "logs", "flood.log");
  let longest = 0;
  const onLine = (line: string): void => {
    longest = Math.max(longest, line.length);
  };
  const flood = "echo first; head -c 100000000 /dev/zero | tr '\\0' x; echo; echo last";
  const { output } = await runShell(flood, { cwd, timeoutMs, logFile, onLine });
  expect(output).toMatch(/^first\nx+\n\[… \d+ characters left out …\]\nx+\nlast$/);
  expect(output.length).toBeLessThan(33_000);
  expect(statSync(logFile).size).toBeLessThan(4_001_000);
  expect(longest).toBeLessThan(1_000_000);
});
