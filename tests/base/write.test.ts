import { spawnSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shipped } from "../../src/base/package.ts";
import { writeText } from "../../src/base/write.ts";
import { project } from "../checks/projects.ts";

test("a text that fits only in part is an error, and leaves the old file whole", () => {
  const script = `import { writeText } from ${JSON.stringify(shipped("src/base/write.ts"))};
    writeText("state.json", "new".repeat(100_000));`;
  const cwd = project({ "save.ts": script, "state.json": "old" });
  // Past this limit the system takes part of a write, as it does on a disk that is nearly full.
  const limited = `trap '' XFSZ; ulimit -f 8; exec "$0" save.ts`;
  const { stderr } = spawnSync("sh", ["-c", limited, shipped("node_modules/.bin/bun")], { cwd, encoding: "utf8" });
  expect(stderr).toContain("EFBIG");
  expect(readFileSync(join(cwd, "state.json"), "utf8")).toBe("old");
  expect(readdirSync(cwd).sort()).toEqual(["save.ts", "state.json"]);
});

test("a file keeps its mode, and a link to it stays a link", () => {
  const dir = project({ "real.md": "old" });
  const file = join(dir, "real.md");
  const link = join(dir, "link.md");
  chmodSync(file, 0o460);
  symlinkSync("real.md", link);
  writeText(link, "new");
  expect(readFileSync(file, "utf8")).toBe("new");
  expect(statSync(file).mode & 0o777).toBe(0o460);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});
