#!/usr/bin/env node
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { readText } from "../base/files.ts";
import { shipped } from "../base/package.ts";
import { Problem, replyToError } from "../base/problem.ts";
import { NO_SANDBOX } from "../sandbox/switch.ts";
import type { RunOptions } from "./fleet.ts";
import type { Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import type { QueueOptions } from "./queue.ts";

function folder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
  throw new Problem(`There is no folder at ${path}. Make it, or give --dir another.`);
}

const matching =
  <T>(pattern: RegExp, expected: string, read: (text: string) => T) =>
  (text: string): T => {
    if (pattern.test(text)) return read(text);
    throw new InvalidArgumentError(`Expected ${expected}.`);
  };

const program = new Command("loopcraft")
  .description("Turn a goal into one verified git commit for each step, with OpenCode.")
  .version(JSON.parse(readText(shipped("package.json")) ?? "{}").version)
  .showHelpAfterError("(--help shows the usage)");

const command = (usage: string, description: string, parent = program): Command =>
  parent
    .command(usage)
    .description(description)
    .addOption(new Option("--dir <folder>", "the project").argParser(folder).default(resolve("."), '"."'));

const count = matching(/^[1-9]\d{0,3}$/, "a whole number above 0", Number);

const dollars = matching(/^(?=.*[1-9])\d*\.?\d+$/, "dollars above 0", Number);
const largeCount = matching(/^[1-9]\d{0,14}$/, "a whole number above 0", Number);

const issueNumber = matching(/^#?[1-9]\d{0,8}$/, "an issue's number", (text) => Number(text.replace("#", "")));

const withJobs = (which: Command): Command => which.option("--jobs <count>", "how many at a time", count, 3);

const withLimits = (which: Command): Command =>
  which
    .option("--max-cost <dollars>", "switch the budget on, with this cost", dollars)
    .option("--max-actions <count>", "switch the budget on, with this many tool calls", largeCount);

const runsCode = (which: Command): Command =>
  which.option("--no-sandbox", "run the agent's commands and the checks with all of your rights");

/** A command after which the agent works. */
const driving = (usage: string, description: string, parent = program): Command =>
  withLimits(
    // A fleet's code runs on its workers, so only they can switch the sandbox off.
    (parent === program ? runsCode(command(usage, description)) : command(usage, description, parent))
      .option("--yes", "approve the plan, and nothing else")
      .option("--model <provider/model>", "the agent's model", matching(/^[^/\s]+\/\S+$/, "provider/model", String)),
  ).option("--json", "print the status as a line of JSON at each change, and nothing else");

const about = (which: Command): Command =>
  which.option("--loop <name>", "a loop from `loopcraft list`, in place of this folder's");

const withChecks = (which: Command): Command =>
  which.option(
    "--check <command>",
    "in place of the project's checks; may be repeated",
    (text: string, earlier: string[] = []) => [...earlier, matching(/\S/, "a command", String)(text)],
  );

// Each command loads only its own code.
withChecks(driving("run [goal...]", "start a loop, and stay until it waits or ends; a goal of - is standard input"))
  .option("--goal-file <file>", "the goal, such as an issue's text")
  .option("--plan <file>", "your own plan, in markdown or JSON; `loopcraft plan` shows how it is read")
  .option("--worktree", "in the background: on a branch and in a folder of its own")
  .addOption(
    new Option("--name <name>", "of the background loop; words of the goal by default").implies({ worktree: true }),
  )
  .addOption(new Option("--branch <branch>", "to work on; loopcraft/<name> by default").implies({ worktree: true }))
  .addOption(new Option("--base <branch>", "to start from and land on; yours by default").implies({ worktree: true }))
  .action(async (words: string[], options: Options) => (await import("./run.ts")).run(words, options));
withJobs(
  withChecks(driving("queue [file...]", "run a background loop for each ticket; again, go on with what was cut off")),
)
  .option(
    "--issue <number...>",
    "these issues on GitHub, in place of files",
    (text: string, earlier: number[] = []) => [...earlier, issueNumber(text)],
  )
  .option("--label <label>", "the open issues with this label, in place of files")
  .option("--land", "land each that is done and has no flag")
  .action(async (files: string[], options: QueueOptions) => (await import("./queue.ts")).queue(files, options));
command("plan <file>", "show how a plan file is read, with no model")
  .option("--json", "as a line of JSON")
  .action(async (file: string, options: Options) => (await import("./plan.ts")).plan(file, options));
command("list", "every loop of the repository")
  .option("--json", "as a JSON array")
  .action(async (options: Options) => (await import("./list.ts")).list(options));
about(command("status", "where the loop is, and what it waits for"))
  .option("--json", "as a line of JSON")
  .action(async (options: Options) => (await import("./read.ts")).status(options));
about(command("report", "what the loop did, in markdown"))
  .option("--json", "as a line of JSON")
  .action(async (options: Options) => (await import("./read.ts")).report(options));
about(command("diff", "the loop's whole change, as git prints it")).action(async (options: Options) =>
  (await import("./read.ts")).diff(options),
);
about(driving("revise [text...]", "add a step to a loop that has ended; the text's first line is its title"))
  .option("--file <file>", "the text, or the rest of it")
  .option("--from-pr", "from the pull request's unresolved comments and failed checks")
  .action(async (words: string[], options: Options) => (await import("./give.ts")).revise(words, options));
about(driving("retry", "start a dropped or stopped ticket anew, from its text")).action(async (options: Options) =>
  (await import("./give.ts")).retryTicket(options),
);
about(driving("land", "check a background loop's merge with its base, and move the base to it"))
  .addOption(new Option("--merge", "by a merge commit, or a fast-forward").conflicts(["rebase", "squash"]))
  .addOption(new Option("--rebase", "with each step as a commit on the base").conflicts("squash"))
  .option("--squash", "as one commit")
  .action(async (options: Options) => (await import("./give.ts")).land(options));
about(
  withJobs(
    driving("sync", "close the loops whose work is in the base, and bring the base into the other finished ones"),
  ),
).action(async (options: QueueOptions) => (await import("./sync.ts")).sync(options));
about(withJobs(driving("watch", "sync, revise and push each open pull request, until it is merged or closed"))).action(
  async (options: QueueOptions) => (await import("./sync.ts")).watch(options),
);
about(
  runsCode(command("pr", "push each finished background loop, or the one named, and open its pull request with gh")),
)
  .option("--include-base", "push it even if it holds commits of the base that the remote lacks")
  .action(async (options: Options) => (await import("./sync.ts")).pr(options));
for (const each of [
  command("drop", "remove a background loop's worktree and branch, and keep its work in a ref"),
  driving("approve", "approve the plan, or accept what the loop paused on or flagged"),
  driving("resume", "go on with a paused loop"),
  driving("skip", "roll this step back, and go on with the next"),
  command("pause", "pause the loop at once"),
  command("stop", "end the loop, and leave the files as they are"),
  command("hint <text...>", "tell the agent something, without interrupting it"),
  command("rollback [step]", "go back to before the current step, or before the given step"),
  command("budget [setting...]", "show the budget, or set it: on, off, maxActions=500 maxCostUsd=5.00"),
])
  about(each).action(async () => (await import("./give.ts")).giveTyped(each.name(), each.args.join(" "), each.opts()));
about(runsCode(command("view", "serve the page on which you review the loops, and act on them"))).action(
  async (options: Options) => (await import("./view.ts")).view(options),
);
command("graph [name]", "print a chart or a function as Mermaid; function:<name> names a function")
  .option("--json", "as a machine config, for Stately's editor")
  .action(async (name: string | undefined, options: Options) => (await import("./graph.ts")).graph(options, name));
command("init", "add the plugin and its sidebar to the project's OpenCode config")
  .option("--global", "to your own config instead, for every project")
  .action(async (options: Options) => (await import("./init.ts")).init(options));
runsCode(command("check [file...]", "try the config, functions, charts, git and OpenCode, or only these files"))
  .option("--run", "run the project's checks in a copy instead, and say what protects it")
  .action(async (files: string[], { dir, run }: Options & { run?: boolean }) =>
    (await import("./check.ts")).check(dir, files, run),
  );

const fleet = program.command("fleet").description("one goal over many repositories, on Temporal");
const ofFleet = (): Promise<typeof import("./fleet.ts")> =>
  import("../fleet/sdk.ts").then(({ withSdk }) => withSdk(() => import("./fleet.ts")));
const aboutRun = (usage: string, description: string): Command =>
  command(usage, description, fleet).option("--repo <url>", "one repository of the run, in place of all");

withJobs(
  runsCode(command("worker", "take repositories from Temporal, which TEMPORAL_ADDRESS names, until Ctrl-C", fleet)),
).action(async (options: { jobs: number }) => (await ofFleet()).worker(options));
withChecks(driving("run [goal...]", "start a run, and follow it until it waits or ends", fleet))
  .requiredOption("--name <name>", "of the run; its branch in each repository is loopcraft/<name>")
  .requiredOption("--repos <file>", "one git URL a line")
  .option("--first <count>", "run this many as a trial, and hold the rest for `fleet approve`", count)
  .option("--pr", "open a pull request for each that is done")
  .option("--goal-file <file>", "the goal, such as an issue's text")
  .option("--plan <file>", "your own plan, for every repository")
  .action(async (words: string[], options: RunOptions) => (await ofFleet()).run(words, options));
aboutRun("status <name>", "each repository's phase, flags, cost and link")
  .option("--json", "as a JSON array")
  .action(async (name: string, options: Options) => (await ofFleet()).status(name, options));
withLimits(aboutRun("approve <name>", "go on after a trial, a plan or a pause, and accept flags")).action(
  async (name: string, options: Options) => (await ofFleet()).answer(name, { type: "approve" }, options),
);
aboutRun("hint <name> <text...>", "tell the agents something, and go on with those that wait").action(
  async (name: string, words: string[], options: Options) =>
    (await ofFleet()).answer(name, { type: "hint", text: words.join(" ") }, options),
);
aboutRun("stop <name>", "end the run; what is pushed stays").action(async (name: string, options: Options) =>
  (await ofFleet()).answer(name, { type: "stop" }, options),
);

// If the reader of a pipe exits, as `head` does, ignore the write error. A crash would skip OpenCode's shutdown.
process.stdout.on("error", () => {});
let loop: string | undefined;
program.hook("preAction", (_, chosen) => {
  loop = chosen.opts().loop;
  if (chosen.opts().sandbox === false) process.env[NO_SANDBOX] = "1";
});
await program.parseAsync().catch((error: unknown) => {
  console.error(`loopcraft: ${forTerminal(replyToError(error), loop)}`);
  process.exitCode = 1;
});
process.stdout.write("", () => process.exit());
