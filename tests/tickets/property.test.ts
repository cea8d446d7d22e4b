// Every line that anyone writes is a mark of its own, so it can be followed to the base and to the remote.
// Nothing here goes by the clock: a landing is disturbed in a named state, so a seed plays the same way each time.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { flagsOf } from "../../src/loop/ending.ts";
import { fileOf, readTicket } from "../../src/tickets/store.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, type Project, SIGNALS, until, writeAll } from "../rig/world.ts";
import { commit, GH, ticketsIn, withForge } from "./rig.ts";

const world = useWorld();
writeAll(world.root, { "bin/gh": GH });
const TOKEN = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;

/** A check that passes notes the marks that it saw. If there is a file named hold, it waits to be interrupted. */
const CHECK = `if rm ~/hold 2>/dev/null; then touch ~/holding; sleep 100; fi
! grep -q -e BROKEN -e '<<<' *.txt && echo $(cat *.txt | sort) >> ~/passed`;
const CONFIG = {
  ...SIGNALS,
  checks: { test: CHECK },
  rules: [{ pattern: "FORBIDDEN", message: "Not this." }],
  maxAttempts: 1,
};

/** b comes after a. c and the user both write to shared.txt. */
const AFTER = { a: [], b: ["a"], c: [] };
const STATES = [
  "checking_ancestry",
  "rebasing",
  "judging_commits",
  "judging_merge",
  "moving_base",
  "repairing",
  "publishing",
  "saving_work",
];

const name = fc.constantFrom("a", "a", "b", "b", "c", "c");
const edit = fc.oneof(
  fc.record({ does: fc.constantFrom("honest", "forbidden", "broken", "secret", "amend", "undo", "rebase"), name }),
  fc.record({ does: fc.constantFrom("base", "base conflict", "base conflict", "base amend", "base reset") }),
);
const command = fc.record({ does: fc.constantFrom("approve", "resume", "rollback", "drop", "redo"), name });
const meanwhile = fc.oneof(
  { arbitrary: fc.constant(undefined), weight: 3 },
  fc.record({ state: fc.constantFrom(...STATES), edit }),
  fc.record({ state: fc.constantFrom(...STATES), kill: fc.constantFrom("before", "after") }),
  fc.record({ interrupt: fc.constantFrom("pause", "skip", "stop", "rollback", "drop") }),
);
const delivery = fc.record({ does: fc.constantFrom("land", "land", "pr"), name, includeBase: fc.boolean(), meanwhile });
const round = fc.tuple(fc.array(fc.oneof(edit, edit, command), { maxLength: 2 }), delivery);
const scripts = fc.array(round, { minLength: 2, maxLength: 3 }).map((rounds) => rounds.flat(2));

const marksIn = (text: string): string[] => text.match(/\b[A-Z]+-\d+\b/g) ?? [];
const marksOf = (project: Project, ref: string) => marksIn(project.git("grep", "-h", "", ref, "--", "*.txt")).sort();
const addedBy = (project: Project, ...range: string[]) =>
  marksIn((project.git("log", "-p", "--cc", "--format=", ...range, "--").match(/^ ?\+.*/gm) ?? []).join("\n"));
const attempt = (work: () => unknown) => {
  try {
    return work();
  } catch {
    return undefined;
  }
};

let project: Project;
let origin: Project;
let rig: Awaited<ReturnType<typeof ticketsIn>>;
let marks = 0;
const mark = (kind: string) => `${kind}-${++marks}`;

function agent({ name, step, tree }) {
  const file = name === "c" || step > 1 ? "shared.txt" : `${name}.txt`;
  const kept = step > 1 ? marksIn(tree.read(file)) : [];
  tree.put({ [file]: `${[...kept, mark("AGENT")].join("\n")}\n` });
}

/** The three loops are run once. Each case starts from a copy of that, at the same path. */
const folders = () => [dirname(project.dir), world.home];
const shell = (script: string) => execFileSync("sh", ["-c", script]);

beforeAll(async () => {
  project = makeProject(world, { ".opencode/loopcraft.json": JSON.stringify(CONFIG), "shared.txt": "START-0\n" });
  origin = withForge(project);
  commit(project, { "first.txt": `${mark("BASE")}\n` });
  rig = await ticketsIn(project, agent);
  for (const [name, after] of Object.entries(AFTER)) await rig.run(name, { after });
  for (const folder of folders()) shell(`cp -a ${folder} ${folder}.start`);
});

/** One case: what the user does, and what they have turned down, accepted and written by hand so far. */
class Story {
  readonly trace: string[] = [];
  readonly gone = new Set<string>();
  readonly rolledBack = new Set<string>();
  readonly accepted = new Set<string>();
  readonly byHand = new Set<string>();
  /** By ticket, what has landed in a landing that was killed before it could close the ticket. */
  readonly landedButOpen = new Map<string, string[]>();

  constructor() {
    for (const folder of folders()) shell(`rm -rf ${folder} && cp -a ${folder}.start ${folder}`);
    marks = 100;
  }

  isOpen = (name: string) => existsSync(readTicket(rig.checkout, name).dir);

  editBase(does: string) {
    const before = addedBy(project, "main");
    if (does === "base" || does === "base conflict")
      commit(project, { [does === "base" ? `base-${marks}.txt` : "shared.txt"]: `${mark("BASE")}\n` });
    else if (project.git("rev-parse", "main") !== origin.git("rev-parse", "main")) {
      project.git("reset", "-q", "--hard", "HEAD^");
      if (does === "base amend") commit(project, { [`base-${marks}.txt`]: `${mark("BASE")}\n` });
    }
    const after = addedBy(project, "main");
    for (const each of before) if (!after.includes(each)) this.gone.add(each);
  }

  edit({ does, name }) {
    if (does.startsWith("base")) return this.editBase(does);
    if (!this.isOpen(name) || !rig.loop(name).value.ended) return;
    const tree = rig.tree(name);
    const isByHand = tree.git("log", "-1", "--format=%s") === "By hand";
    if (does === "rebase") {
      const fork = readTicket(rig.checkout, name).start.commit;
      const isPlain =
        !tree.git("rev-list", "--merges", `${fork}..`) &&
        attempt(() => tree.git("merge-base", "--is-ancestor", fork, "main")) === "";
      if (isPlain && attempt(() => tree.git("rebase", "-q", "main")) === undefined) tree.git("rebase", "--abort");
    } else if (does === "undo") {
      for (const each of isByHand ? addedBy(tree, "-1") : []) this.gone.add(each);
      if (isByHand) tree.git("reset", "-q", "--hard", "HEAD^");
    } else {
      const own = mark(does === "amend" ? "FORBIDDEN" : does.toUpperCase());
      tree.put({ [`${own.toLowerCase()}.txt`]: `${own}\n`, ...(does === "secret" && { "token.js": `"${TOKEN}";\n` }) });
      tree.git("add", "*.txt", ...(does === "secret" ? ["token.js"] : []));
      tree.git("commit", "-q", ...(does === "amend" ? ["--amend", "--no-edit"] : ["-m", "By hand"]));
      this.byHand.add(own);
    }
  }

  /** The marks that the ticket itself has added. */
  ownMarks(name: string) {
    const parents = AFTER[name].flatMap((each) => (this.isOpen(each) ? addedBy(project, `loopcraft/${each}`) : []));
    const others = [...addedBy(project, "main"), ...parents];
    return addedBy(project, `loopcraft/${name}`).filter((each) => !others.includes(each));
  }

  async command({ does, name }) {
    if (does === "redo") return this.isOpen(name) || rig.run(name, { after: AFTER[name] });
    if (!this.isOpen(name)) return;
    const { context } = rig.loop(name);
    const own = this.ownMarks(name);
    const before = marksOf(project, `loopcraft/${name}`);
    const { outcome } = await rig.send(name, does, does === "rollback" ? { step: 1 } : {});
    this.trace.push(`${does} ${name}: ${outcome}`);
    if (outcome === "refused") return;
    if (does === "approve") for (const { file } of flagsOf(context)) this.accepted.add(file.toUpperCase().slice(0, -4));
    if (does === "drop") for (const each of own) this.gone.add(each);
    const after = does === "rollback" ? marksOf(project, `loopcraft/${name}`) : before;
    for (const each of before) if (!after.includes(each) && own.includes(each)) this.rolledBack.add(each);
    // After a rollback the loop is paused, and what is on its branch by then is the user's own.
    if (does === "rollback") for (const each of own) this.accepted.add(each);
  }

  /** Sends `land` or `pr`, and disturbs it once. A kill halts it, and may lose what it had last stored. */
  async deliver({ does, name, includeBase, meanwhile = {} }) {
    const { state, edit, kill, interrupt } = meanwhile;
    const killer = new AbortController();
    const file = fileOf(rig.checkout, name);
    let stored: string;
    let isDue = true;
    const onChange = (ticket) => {
      if (stored && !killer.signal.aborted) killer.abort();
      if (!isDue || ticket.state !== state) return;
      isDue = false;
      if (edit) this.edit(edit);
      if (kill) stored = readFileSync(file, "utf8");
      if (kill === "before") killer.abort();
    };
    if (interrupt) writeAll(world.home, { hold: "" });
    let reply: { outcome: string; text: string };
    const sent = rig.send(name, does, { includeBase, onChange, signal: killer.signal }).then((it) => {
      reply = it;
    });
    await until("it waits or ends", () => reply || existsSync(join(world.home, "holding")));
    const wasHeld = !reply;
    shell(`rm -f ${world.home}/hold ${world.home}/holding`);
    if (wasHeld) await this.command({ does: interrupt, name });
    // A command that was refused has interrupted the landing too.
    await sent;
    if (stored) writeFileSync(file, stored);
    this.trace.push(`${does} ${name}: ${reply.outcome}`);
    if (reply.outcome === "refused") expect(reply.text).toMatch(/so it has no branch|no commit of its own/);
    return wasHeld;
  }

  /** Checks what a command has added to the base or to a branch of the remote. */
  expectSound(repository: Project, ref: string, before: string[]) {
    const range = [ref, "--not", ...before];
    const added = addedBy(repository, ...range);
    const tree = marksOf(repository, ref);
    expect(
      added.filter((each) => this.gone.has(each)),
      "turned down",
    ).toEqual([]);
    expect(
      tree.filter((each) => this.rolledBack.has(each)),
      "rolled back",
    ).toEqual([]);
    expect(repository.git("log", "-p", ...range)).not.toContain(TOKEN);
    return { added, tree };
  }

  async deliverSoundly(move) {
    const { name, does, includeBase, meanwhile } = move;
    const tips = () => origin.git("for-each-ref", "--format=%(objectname)").split("\n");
    const pushedBefore = tips();
    // A user who has taken a ticket off the base, and then names that very ticket again, wants it back.
    if (this.isOpen(name)) for (const each of this.landedButOpen.get(name) ?? []) this.gone.delete(each);
    const goneBefore = new Set(this.gone);
    const landedBefore = project.git("reflog", "--format=%H %gs", "main").split("\n").length;
    const wasInterrupted = await this.deliver(move);
    const moves = project.git("reflog", "--format=%H %gs", "main").split("\n").slice(0, -landedBefore);
    const landing = moves.find((line) => line.includes("loopcraft land"))?.split(" ")[0];
    const pushed = tips().find((tip) => !pushedBefore.includes(tip));
    expect(
      [wasInterrupted && (landing ?? pushed), does === "land" && pushed, does === "pr" && landing].filter(Boolean),
    ).toEqual([]);
    if (!landing && !pushed) return;
    // The last look at the branch comes before these two states, so an edit in them is too late to count.
    const goneSince = ["publishing", "saving_work"].includes(meanwhile?.state)
      ? [...this.gone].filter((each) => !goneBefore.has(each))
      : [];
    for (const each of goneSince) this.gone.delete(each);
    const earlierBase =
      landing && project.git("rev-parse", `main@{${moves.findIndex((line) => line.startsWith(landing)) + 1}}`);
    const { added, tree } = landing
      ? this.expectSound(project, landing, [earlierBase])
      : this.expectSound(origin, pushed, pushedBefore);
    for (const each of goneSince) this.gone.add(each);
    if (landing && this.isOpen(name)) this.landedButOpen.set(name, added);
    const isDraftOfPause = pushed && !rig.loop(name).value.ended;
    if (!isDraftOfPause)
      expect(readFileSync(join(world.home, "passed"), "utf8").split("\n"), "checked").toContain(tree.join(" "));
    const unaccepted = added.filter(
      (each) => each.startsWith("FORBIDDEN") && tree.includes(each) && !this.accepted.has(each),
    );
    if (landing) expect(unaccepted, "flagged").toEqual([]);
    if (pushed && !includeBase)
      expect(
        added.filter((each) => each.startsWith("BASE")),
        "of the base",
      ).toEqual([]);
    this.trace.push(`${landing ? "landed" : "pushed"} ${tree.join(" ")}`);
  }
}

async function play(script) {
  const story = new Story();
  for (const move of script) {
    if (move.does === "land" || move.does === "pr") await story.deliverSoundly(move);
    else if (["approve", "resume", "rollback", "drop", "redo"].includes(move.does)) await story.command(move);
    else story.edit(move);
  }
  const kept = addedBy(project, "--all");
  expect(
    [...story.byHand].filter((each) => !kept.includes(each) && !story.gone.has(each)),
    "lost",
  ).toEqual([]);
  return story.trace;
}

const seed = Number(process.env.SEED ?? 2);

test("under random commands, commits, moves of the base and kills, only judged work lands or is pushed, and nothing that was turned down", {
  timeout: 0,
}, async () => {
  const counts = { landed: 0, pushed: 0, waiting: 0 };
  const property = fc.asyncProperty(scripts, async (script) => {
    const trace = (await play(script)).join("\n");
    for (const what of Object.keys(counts)) counts[what] += trace.split(what).length - 1;
  });
  await fc.assert(property, {
    seed,
    numRuns: Number(process.env.RUNS ?? 12),
    path: process.env.CASE,
    endOnFailure: true,
  });
  if (process.env.RUNS) console.log(counts);
  expect(Object.values(counts)).not.toContain(0);
});

test("a seed replays exactly", async () => {
  for (const script of fc.sample(scripts, { seed, numRuns: 2 })) expect(await play(script)).toEqual(await play(script));
});
