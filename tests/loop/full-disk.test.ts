import { execFileSync, spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { bash, honest, source } from "../rig/calculator.ts";
import { useDirect } from "../rig/direct-story.ts";

const begin = useDirect();
const BALLAST = ".opencode/node_modules/ballast";

// A write into a project fails for as long as that project has an empty ballast file.
vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  function writeFileSync(path, ...rest) {
    const [project, inside] = path.split("/.opencode/");
    const ballast = inside && fs.statSync(join(project, BALLAST), { throwIfNoEntry: false });
    if (ballast?.size !== 0) return fs.writeFileSync(path, ...rest);
    throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  }
  return { ...fs, writeFileSync };
});

const SIMULATED = { disk: "simulated", fill: `touch ${BALLAST}`, before() {} };
const REAL = {
  disk: "real",
  fill: `for n in 1 2 3; do yes >> ${BALLAST}; sleep 0.3; done`,
  before({ dir }) {
    const mount = "mount -t tmpfs -o size=1m none .opencode";
    execFileSync("sh", ["-ec", `mv .opencode ../kept; mkdir .opencode; ${mount}; cp -a ../kept/. .opencode`], {
      cwd: dir,
    });
    onTestFinished(() => void execFileSync("umount", ["-l", join(dir, ".opencode")]));
  },
};

/** Only root on Linux may mount a small file system. */
const canMount =
  spawnSync("sh", ["-c", 'd=$(mktemp -d); mount -t tmpfs none "$d" && umount "$d"; ok=$?; rmdir "$d"; exit $ok'])
    .status === 0;

test.for(canMount ? [SIMULATED, REAL] : [SIMULATED])(
  "a full disk ($disk) pauses with nothing lost, and the loop goes on once there is room",
  async ({ fill, before }) => {
    const rig = await begin({ work: (turn) => [...honest(turn), bash(fill)], before });
    await rig.approve();
    await rig.sees(/has paused[\s\S]*no space left/i);
    expect([rig.state().phase, rig.read("src/subtract.js")]).toEqual(["executing", source("subtract", "a - b")]);
    rmSync(join(rig.dir, BALLAST));
    await rig.command("resume");
    await rig.reach("done");
    expect(rig.attempts[1]).toBe(1);
  },
);
