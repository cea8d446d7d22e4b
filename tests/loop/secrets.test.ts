// What a check, a stage or a hook prints is masked before it is written.
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { knownFailures } from "../../src/checks/failures.ts";
import { maskAll } from "../../src/verify/secrets.ts";
import { direct } from "../rig/direct.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, type Project, writeAll } from "../rig/world.ts";
import { ticketsIn } from "../tickets/rig.ts";

const world = useWorld();
const TOKEN = `ghp_${"aB3dE6gH9".repeat(4)}`;
const FROM_FILE = "made-up-password-1";
const FROM_VARIABLE = "made-up-password-2";
const ANY_SECRET = /ghp_|made-up-password/;
const PRINT = 'printf "token \\033[32m%s\\033[0m\\n" "$(cat ../token)"; cat .env; echo "$DEPLOY_TOKEN"';
vi.stubEnv("DEPLOY_TOKEN", FROM_VARIABLE);

function projectWith(config: object, files = {}): Project {
  const project = makeProject(world, {
    ".gitignore": ".env\n",
    ".opencode/loopcraft.json": JSON.stringify({ autoApprove: true, sandbox: { env: ["DEPLOY_TOKEN"] }, ...config }),
    ...files,
  });
  project.put({ "../token": TOKEN, ".env": `PASSWORD=${FROM_FILE}\n` });
  return project;
}

const textsIn = (dir: string): string =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
    .join("\n");

async function runLoop(project: Project) {
  let turns = 0;
  const rig = direct(project, [{ title: "One" }], ({ role }) => {
    if (role === "work") project.put({ "one.txt": `${++turns}\n` });
  });
  await rig.type("start", "Work");
  return rig.rest();
}

test("no log, journal or state has a secret that a check, a stage or a hook printed", async () => {
  const stage = `---\nrun: |\n  ${PRINT}; grep -qv 1 one.txt\n---\n`;
  const project = projectWith({ checks: { test: PRINT }, maxAttempts: 2 }, { ".opencode/stages/loud.md": stage });
  project.put({ ".git/hooks/pre-commit": `#!/bin/sh\n${PRINT}; exit 1\n` });
  chmodSync(join(project.dir, ".git/hooks/pre-commit"), 0o755);
  const { context } = await runLoop(project);
  expect(context.pause.reason.message).toContain("pre-commit");
  const logs = textsIn(join(project.dir, ".opencode/loopcraft/loops", context.id, "logs"));
  expect(logs).toContain("token [secret]\nPASSWORD=[secret]\n[secret]");
  expect(textsIn(join(project.dir, ".opencode"))).not.toMatch(ANY_SECRET);
});

test("a secret in a test's name is not stored with the results", async () => {
  const named = `require("node:test")("logs in with " + require("node:fs").readFileSync("../token"), () => { throw 1; });`;
  const project = projectWith({ checks: { test: "node --test" }, maxAttempts: 1 }, { "a.test.cjs": named });
  const { context } = await runLoop(project);
  expect(knownFailures(context.baseline.results.test)).toEqual(["logs in with [secret]"]);
  expect(textsIn(join(project.dir, ".opencode"))).not.toMatch(ANY_SECRET);
});

test("a setup that fails leaves no secret with its ticket", async () => {
  const project = projectWith({ setup: `echo "token $(cat ${world.root}/token) $DEPLOY_TOKEN"; exit 1` });
  writeAll(world.root, { token: TOKEN });
  const { run } = await ticketsIn(project);
  expect((await run("a")).obstacle.message).toContain("token [secret] [secret]");
});

test("a secret is found wherever it is in a long log", async () => {
  for (const before of [0, 39_980, 46_980, 500_000])
    expect((await maskAll([`${" ".repeat(before)}${TOKEN}\n`], undefined))[0].trim()).toBe("[secret]");
});
