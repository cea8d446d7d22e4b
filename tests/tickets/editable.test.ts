import { expect, test } from "vitest";
import { statusOf } from "../../src/loop/report/status.ts";
import { isInstalled } from "../checks/projects.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";
import { ticketsIn } from "./rig.ts";

const world = useWorld();

test.skipIf(!isInstalled("python3"))(
  "with an editable install, a worktree's check runs the worktree's code",
  async () => {
    const project = makeProject(world, {
      "pyproject.toml": "[project]\n",
      "src/calc.py": "ONE = 1\n",
      ".gitignore": "__pycache__\n",
    });
    // An editable install puts the checkout's folder at the end of the search path.
    const check = `python3 -c "import sys; sys.path.append('${project.dir}/src'); import calc; assert calc.ONE == 1"`;
    project.put({ ".opencode/loopcraft.json": JSON.stringify({ checks: { test: check }, maxAttempts: 1 }) });
    const tickets = await ticketsIn(project, ({ tree }) => tree.put({ "src/calc.py": "ONE = 22\n" }));
    await tickets.run("calc");
    expect(statusOf(tickets.loop("calc")).reason.message).toContain("AssertionError");
  },
);
