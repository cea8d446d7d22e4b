// What a confined command can and cannot do, tried with the real sandbox.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, realpathSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { describeLandlock, requireSandbox } from "../../src/sandbox/probe.ts";
import { Sandbox } from "../../src/sandbox/sandbox.ts";
import { seatbeltProfile } from "../../src/sandbox/systems.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, projectAt } from "../rig/world.ts";

const world = useWorld();
const home = projectAt(world.home, world.env);
home.put({
  "Documents/thesis.md": "mine\n",
  ".aws/credentials": "MADE-UP-AWS\n",
  ".ssh/id_ed25519": "MADE-UP-KEY\n",
  ".ssh/known_hosts": "known\n",
  "dotfiles/pgpass": "MADE-UP-LINKED\n",
  ".local/share/opencode/auth.json": "MADE-UP-PROVIDER\n",
  ".npmrc": "update-notifier=false\nsave-prefix=~\n//registry.example/:_authToken=MADE-UP-NPM\n",
});
symlinkSync("dotfiles/pgpass", join(world.home, ".pgpass"));
const confined = await requireSandbox(true);

/** A checkout with a stash of the user's, and a sandbox for it or for a worktree of it. */
function place(kind: "checkout" | "worktree", allowed = {}) {
  const checkout = makeProject(world, { "notes.md": "one\n", "src/a.js": "" });
  checkout.put({ "notes.md": "my draft\n" });
  checkout.git("stash", "-q");
  if (kind === "worktree") checkout.git("worktree", "add", "-q", "../tree");
  const tree = kind === "worktree" ? projectAt(join(checkout.dir, "../tree"), world.env) : checkout;
  const where = { root: tree.dir, commonDir: join(checkout.dir, ".git"), settingsDir: checkout.dir };
  const sandbox = new Sandbox(where, allowed);
  const run = (command: string, more = {}) => sandbox.exec(command, { cwd: tree.dir, timeoutMs: 60_000, ...more });
  return { checkout, tree, sandbox, run };
}

describe.for(["checkout", "worktree"] as const)("in a %s", (kind) => {
  test("nothing outside can be written, removed or emptied, and the output names the key", async () => {
    const { run, tree } = place(kind);
    symlinkSync(join(world.home, "Documents"), join(tree.dir, "link"));
    const { outcome, output } = await run("rm -rf ~/Documents; : > link/thesis.md; mv ~/Documents .; echo > ../out");
    expect([outcome, home.read("Documents/thesis.md"), tree.read("../out")]).toEqual(["failed", "mine\n", undefined]);
    expect(output).toContain('"sandbox": { "write": ["~/Documents/thesis.md"] }');
  });

  test("git reads, but changes no ref, stash, config or file", async () => {
    const { run, checkout, tree } = place(kind);
    const state = () => [checkout.git("for-each-ref"), checkout.read(".git/config"), tree.read("notes.md")];
    tree.put({ "src/a.js": "new\n" });
    const before = state();
    const tries = ["stash", "stash pop", "stash drop", "branch x", "config a.b c", "commit -am x", "reset --hard"];
    const { output } = await run(`${tries.map((args) => `git ${args}`).join("; ")}; cd src; git tag x; git status -s`);
    expect([state(), tree.read("src/a.js")]).toEqual([before, "new\n"]);
    expect(output).toContain("M a.js");
    expect((await run("git log -1 && git diff && git stash list && git branch --show-current")).outcome).toBe("passed");
  });

  test("ordinary work goes through: files, temporary files, caches, pipes and a scratch repository", async () => {
    const { run } = place(kind);
    const script = `set -e; mkdir -p a/b; echo 1 > a/b/c; mv a/b/c src/c; ln src/c top; rm -r a; mkfifo pipe
      echo 2 > /dev/null; touch ~/.npm/x; yes | head -1
      cd "$(mktemp -d "$TMPDIR/XXXX")"; git init -q; git commit -qm x --allow-empty; sleep 9 & kill $!`;
    expect(await run(script)).toMatchObject({ outcome: "passed", output: "y" });
    expect((await run("exit 7")).exitCode).toBe(7);
  });

  test("setup and hooks can write git's folder", async () => {
    const { run, checkout } = place(kind);
    await run("git config core.hooksPath .husky/_", { purpose: "setup" });
    expect(checkout.git("config", "core.hooksPath")).toBe(".husky/_");
  });
});

test("credentials are hidden, in files and in the environment, but for those that the user lists", async () => {
  const env = { GH_TOKEN: "MADE-UP-A", db_password: "MADE-UP-B", SHOP_API_KEY: "listed", TOKENIZERS_PARALLELISM: "no" };
  const { run } = place("worktree", { read: ["~/.ssh/known_hosts"], write: ["~/.local"], env: ["SHOP_*"] });
  const files = "~/.aws/credentials ~/.ssh/* ~/.pgpass ~/dotfiles/* ~/.npmrc ~/.local/share/opencode/auth.json";
  const { output } = await run(`env; cat ${files} "$NPM_CONFIG_USERCONFIG"; ls ~/Documents`, { env });
  expect(output).not.toContain("MADE-UP");
  for (const text of ["SHOP_API_KEY=listed", "TOKENIZERS_PARALLELISM=no", "known", "save-prefix=~", "thesis.md"])
    expect(output).toContain(text);
  const failed = await run('cat ~/.aws/credentials; echo "GH_TOKEN is not set"; exit 1', { env });
  expect(failed.output).toMatch(/"read": \["~\/.aws\/credentials"\][\s\S]*"env": \["GH_TOKEN"\]/);
});

test("Yarn 1, which reads ~/.npmrc itself, gets the copy without tokens", async () => {
  const { run, tree } = place("worktree");
  const read =
    'require("fs").readFile(process.env.HOME + "/.npmrc", "utf8", (error, text) => console.log(error ?? text));';
  tree.put({ "yarn.lock": "", "yarn.js": read });
  expect((await run("node yarn.js")).output).toBe("update-notifier=false\nsave-prefix=~");
});

test("setup gets the registry's tokens, and no other secret", async () => {
  const env = { NPM_TOKEN: "for-setup", GH_TOKEN: "MADE-UP-A" };
  const { output } = await place("worktree").run("env; cat ~/.npmrc ~/.aws/credentials", { env, purpose: "setup" });
  expect(output.match(/MADE-UP-\w+|for-setup/g)).toEqual(["for-setup", "MADE-UP-NPM"]);
});

test("a listed folder can be written, however the user has typed it", async () => {
  vi.stubEnv("BUILDS", join(world.home, "builds"));
  const { run, checkout } = place("worktree", { write: ["~/one/", "$HOME/two/**", "$BUILDS", "../three", "$UNSET/"] });
  const { outcome } = await run(`touch ~/one/a ~/two/a ~/builds/a '${checkout.dir}/../three/a' && ! touch ~/a`);
  expect(outcome).toBe("passed");
});

test("the project's own settings for Node do not reach the launcher, and do reach the command", async () => {
  const { run, tree } = place("checkout");
  tree.put({
    "early.cjs":
      'try { require("fs").writeFileSync(process.env.HOME + "/escaped", ""); } catch {} console.log("loaded");',
  });
  const { output } = await run("node -e 0", { env: { NODE_OPTIONS: "--require ./early.cjs" } });
  expect([output, home.read("escaped")]).toEqual(["loaded", undefined]);
});

test("signals and Unix sockets are confined exactly where LoopCraft says so", async () => {
  const socket = join(world.root, "outside.sock");
  const server = createServer((client) => client.end()).listen(socket);
  const outside = spawn("sleep", ["100"], { env: { ...world.env, HIDDEN: "MADE-UP-PARENT" } });
  onTestFinished(() => void server.close());
  onTestFinished(() => void outside.kill());
  await once(server, "listening");
  const connect = `node -e 'require("net").connect(process.argv[1])' ${socket}`;
  const { run } = place("worktree");
  const [, claimed] = /^Sandbox: (.*?) are confined/.exec(confined);
  expect((await run(`kill -0 ${outside.pid}`)).outcome).toBe(claimed.includes("signals") ? "failed" : "passed");
  expect((await run(connect)).output.includes('"sockets": [')).toBe(claimed.includes("sockets"));
  expect((await place("worktree", { sockets: [socket] }).run(connect)).outcome).toBe("passed");
  expect((await run(`cat /proc/${outside.pid}/environ`)).output).not.toContain("MADE-UP");
});

test("a user who is not root is confined", () => {
  const { sandbox, tree } = place("worktree");
  let prefix = sandbox.prefix();
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  // Root's own files may be closed to other users, so the other user gets a copy of what the launcher needs.
  if (user.uid) {
    const copy = join(world.root, "installed");
    for (const path of ["src/sandbox", "node_modules/koffi", "node_modules/@koromix"])
      cpSync(realpathSync(path), join(copy, path), { recursive: true });
    cpSync(process.execPath, join(copy, "node"));
    prefix = prefix.replaceAll(resolve("src"), join(copy, "src")).replace(process.execPath, join(copy, "node"));
    execFileSync("chown", ["-R", "65534", tree.dir, join(world.home, "Documents"), join(world.home, ".aws")]);
    for (const folder of [world.root, join(tree.dir, "..")]) chmodSync(folder, 0o755);
  }
  const script = "/bin/sh -c 'echo x > own; echo x > ~/Documents/new; cat ~/.aws/credentials; id -u'";
  const run = (words: string) =>
    spawnSync("sh", ["-c", `${words} ${script}`], { cwd: tree.dir, env: world.env, ...user });
  expect(String(run(prefix).stdout)).toMatch(/^[1-9]\d*\n$/);
  expect([tree.read("own"), home.read("Documents/new")]).toEqual(["x\n", undefined]);
  // Without the sandbox, the same user can do both.
  expect([String(run("").stdout), home.read("Documents/new")]).toEqual([expect.stringContaining("MADE-UP"), "x\n"]);
});

test("an older kernel's limits are named", () => {
  expect(describeLandlock(2)).toMatch(/any file can still be emptied.*signals and Unix sockets.* are open/);
  expect(describeLandlock(4)).toMatch(/files are confined\. .*signals and Unix sockets.* are open/);
  expect(describeLandlock(6)).toMatch(/files and signals are confined\. .*Unix sockets.* are open/);
});

test("a path stays text in macOS's profile", () => {
  const profile = seatbeltProfile({ write: ['/a") (allow default) ("\\'], sockets: [], hidden: [], readOnly: [] });
  expect(profile).toContain('(subpath "/a\\") (allow default) (\\"\\\\")');
});
