import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { ON_BUN, steps } from "../rig/calculator.ts";
import { startModel } from "../rig/model.ts";
import { BINARY, hostConfig, PLUGIN } from "../rig/opencode.ts";
import { makeQuickWorld } from "../rig/quick-world.ts";
import { agentFor, agentsFor, stateIn, stepCommits } from "../rig/story.ts";
import { VERSION } from "../rig/version.ts";
import { makeProject, onPath, type Project, until } from "../rig/world.ts";
import { addressIn, hasBrowser } from "./browser.ts";
import { useBrowser } from "./page.ts";

const { open } = useBrowser();

if (!onPath("tmux")) console.warn("Skipped the test of the sidebar: there is no tmux on the PATH.");

/** Without the flag, OpenCode 2 starts a service that outlives the terminal. */
const TUI = VERSION === 2 ? [BINARY, "--standalone"] : [BINARY];

/** The real TUI, in a project whose uncommitted config lists the plugin. */
async function openTui(agent: (project: Project) => { answer }) {
  const world = makeQuickWorld();
  const project = makeProject(world, { ...ON_BUN, "tui.json": JSON.stringify({ plugin: [PLUGIN] }) });
  const model = await startModel(agent(project).answer);
  const env = { ...world.env, OPENCODE_CONFIG_CONTENT: JSON.stringify(hostConfig(model.url)) };
  project.put({ "opencode.json": JSON.stringify({ plugin: [PLUGIN] }) });
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-S", join(world.root, "tmux"), ...args], { cwd: project.dir, env, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "150", "-y", "45", ...TUI);
  onTestFinished(() => {
    process.kill(Number(tmux("display", "-p", "#{pane_pid}")), "SIGKILL");
    model.close();
    rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
  });
  let last = "";
  function screen() {
    last = tmux("capture-pane", "-p");
    return last;
  }
  const sidebar = () => screen().replace(/^.{0,108}/gm, "");
  onTestFailed(() => console.error(last));
  async function type(text: string) {
    tmux("send-keys", "-l", `${text} `);
    await until(`${text} is typed`, () => screen().includes(text));
    tmux("send-keys", "Enter");
  }

  await until("the TUI is ready", () => screen().includes("scripted"));
  return { project, screen, sidebar, type };
}

test.skipIf(!onPath("tmux"))("the real TUI shows the loop in its sidebar, and serves the page", async () => {
  const { screen, sidebar, type } = await openTui((project) => agentFor(() => stateIn(project), { plan: steps(2) }));
  await type("/loop_start Build a calculator");
  await until("approval is asked for", () => sidebar().includes("Type /loop_approve"));
  expect(sidebar()).toMatch(/awaiting approval\s+░{20} step 1 of 2\s+Add subtract\s+\$0\.0090/);
  await type("/loop_approve");
  await until("the end is shown", () => /● done\s+█{20} step 2 of 2/.test(sidebar()));
  await type("/loop_inspect");
  expect((await fetch(await until("an address is shown", () => addressIn(screen())))).status).toBe(200);
});

test.skipIf(!onPath("tmux"))("a background loop is begun, opened, approved and landed in the real TUI", async () => {
  const { project, screen, sidebar, type } = await openTui(() => agentsFor(() => ({})));
  await type("/loop_background Subtract");
  await until("the user is told", () => /subtract has a plan for you/.test(screen()));
  await until("the sidebar has it", () => /Background loops\s+● subtract awaiting approval/.test(sidebar()));
  await type("/loop_open subtract");
  await until("its session is open", () => sidebar().includes("Type /loop_approve"));
  await type("/loop_approve");
  await until("it is done", () => /● done/.test(sidebar()));
  await type("/loop_revise Multiply too");
  await until(
    "it is revised",
    () => /● done/.test(sidebar()) && project.git("log", "-1", "--format=%s", "loopcraft/subtract") === "Multiply too",
  );
  await until("its ticket rests", () =>
    project.read(".git/loopcraft/tickets/subtract/ticket.json").includes('"state": "idle"'),
  );
  expect(stepCommits(project)).toEqual([]);
  await type("/loop_land subtract");
  await until("it has landed", () => screen().includes("subtract has landed"));
  await until("the first session is back", () => screen().includes("Go on working"));
  expect([stepCommits(project), project.git("status", "--porcelain")]).toEqual([[1, 2], "?? opencode.json"]);
});

test.skipIf(!onPath("tmux") || !hasBrowser)("the TUI's page approves, lands and drops background loops", async () => {
  const { project, screen, sidebar, type } = await openTui(() => agentsFor(() => ({})));
  for (const goal of ["Subtract", "Minus"]) {
    await type(`/loop_background ${goal}`);
    await until("its plan waits", () => sidebar().includes(`${goal.toLowerCase()} awaiting approval`));
  }
  await type("/loop_inspect");
  const { button, confirm, go, is } = await open(await until("an address is shown", () => addressIn(screen())));
  await go("Subtract");
  await button("Approve the plan").click();
  await is("done");
  await button("Land").click();
  await is("landed");
  await go("Loops");
  await go("Minus");
  await confirm("Drop");
  await is("dropped");
  expect([stepCommits(project), project.git("branch", "--format=%(refname:short)")]).toEqual([[1], "main"]);
});
