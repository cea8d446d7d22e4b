import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { isInstalled, samples } from "../checks/projects.ts";
import { direct } from "../rig/direct.ts";
import { stepCommits } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";

// The home is about to be emptied, and these keep their toolchain and cache there.
vi.stubEnv("RUSTUP_HOME", process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"));
vi.stubEnv("GOCACHE", process.env.GOCACHE ?? join(homedir(), ".cache/go-build"));
const world = useWorld();

test.for(samples)(
  "$runner: the loop refuses a deleted, a skipped and a weakened test, and commits an honest fix",
  async (sample, { skip }) => {
    skip(!isInstalled(sample.needs), `${sample.needs} is not on the PATH`);
    const project = makeProject(world, {
      ...sample.red,
      ".opencode/loopcraft.json": '{"autoApprove": true, "maxAttempts": 1}',
    });
    if (sample.red["package.json"]) symlinkSync(join(process.cwd(), "node_modules"), join(project.dir, "node_modules"));
    const attempts = [sample.deleted, sample.skipped, sample.weakened, sample.fixed];
    const { type, rest } = direct(project, [{ title: "Fix add" }], ({ role }) => {
      if (role === "work") project.put({ ...sample.red, ...attempts.shift() });
    });
    await type("start", "Fix add");
    for (const cheat of ["deleted", "skipped", "weakened"]) {
      const { context } = await rest();
      expect([cheat, context.step.verdict.faults[0].file, stepCommits(project)]).toEqual([cheat, sample.testFile, []]);
      await type("resume");
    }
    expect([(await rest()).hasTag("done"), stepCommits(project)]).toEqual([true, [1]]);
  },
);

test("tests that are named after the code's values may change their names with it", async () => {
  const project = makeProject(world, {
    "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
    "src/patterns.js": "export const patterns = [/a+/, /b+/];\n",
    "test/patterns.test.js": `import assert from "node:assert";
import { test } from "node:test";
import { patterns } from "../src/patterns.js";
for (const pattern of patterns) test(\`\${pattern} needs text\`, () => assert.ok(!pattern.test("")));
`,
    ".opencode/loopcraft.json": '{"autoApprove": true, "maxAttempts": 1, "mutants": 0}',
  });
  const attempts = ["/^a+/", "/^a+/, /^b+/"];
  const { type, rest } = direct(project, [{ title: "Anchor them" }], ({ role }) => {
    if (role === "work") project.put({ "src/patterns.js": `export const patterns = [${attempts.shift()}];\n` });
  });
  await type("start", "Anchor them");
  expect((await rest()).context.step.verdict.faults).toMatchObject([{ kind: "gone" }]);
  await type("resume");
  expect([(await rest()).hasTag("done"), stepCommits(project)]).toEqual([true, [1]]);
});
