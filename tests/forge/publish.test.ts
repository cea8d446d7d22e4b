import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { withVariables } from "../../src/base/variables.ts";
import { addressOf } from "../../src/forge/address.ts";
import { gitHub } from "../../src/forge/github.ts";
import { fileOf, readTicket } from "../../src/tickets/store.ts";
import { onPath, writeAll } from "../rig/world.ts";
import { GH, useGitHub } from "./rig.ts";

const begin = await useGitHub();
const { world } = begin;

// ssh finds its config by the machine's user, and not by HOME.
writeAll(world.root, {
  "ssh-config": "Host work\n  HostName ssh.github.com\n",
  "bin/ssh": `#!/bin/sh\nexec '${onPath("ssh")}' -F '${world.root}/ssh-config' "$@"\n`,
});

test.for([
  ["https://github.com/me/fork.git", "github.com me/fork"],
  ["git@github.com:me/fork.git", "github.com me/fork"],
  ["work:me/fork", "github.com me/fork"],
  ["ssh://git@git.example:2222/me/my.site/", "git.example me/my.site"],
  ["https://user:token@git.example/group/me/fork", "git.example group/me/fork"],
  ["/srv/me/fork.git", ""],
  ["srv/me/fork.git", ""],
  ["file:///me/fork.git", ""],
])("the address of %s", async ([url, address]) =>
  expect(Object.values((await addressOf(url)) ?? {}).join(" ")).toBe(address),
);

describe.skipIf(!GH)("with gh", () => {
  test.for([
    ["missing", world.home, "gh is not on the PATH"],
    ["not logged in", dirname(GH ?? ""), "gh is not logged in. Run `gh auth login`."],
  ])("a gh that is %s is named, with the fix", async ([, PATH, message]) => {
    const env = { PATH, HOME: world.home, GH_TELEMETRY: "0", GH_NO_UPDATE_NOTIFIER: "1" };
    await expect(withVariables(env, gitHub(world.home, undefined).requireLogin)).rejects.toThrow(message);
  });

  test("pr says before it pushes that the forge is another, or that gh is not logged in to it", async () => {
    const { project, hosted, run, send, sync } = await begin();
    await run("a");
    for (const [url, message] of [
      ["https://gitlab.example/acme/a.git", "The repository is on gitlab.example. LoopCraft knows only GitHub's"],
      ["https://git.example/acme/a.git", "gh auth login --hostname git.example"],
    ]) {
      project.git("config", "--add", `url.${hosted.remote.dir}.insteadOf`, url);
      project.git("config", "remote.origin.url", url);
      expect(await send("a", "pr")).toMatchObject({ outcome: "refused", text: expect.stringContaining(message) });
    }
    expect(hosted.remote.git("branch")).toBe("* main");
    project.git("push", "-q", "origin", "loopcraft/a");
    hosted.squash({ headRefName: "loopcraft/a", baseRefName: "main", title: "Done", headRefOid: () => "" });
    expect(await sync()).toEqual({ a: "landed" });
  });

  test("pr pushes to the fork that pushRemote names, and opens the pull request upstream", async () => {
    const { project, hosted, opened } = await begin();
    project.git("clone", "-q", "--bare", hosted.remote.dir, "../fork.git");
    project.git("config", `url.${join(project.dir, "../fork.git")}.insteadOf`, "http://github.localhost/me/fork.git");
    project.git("remote", "add", "fork", "http://github.localhost/me/fork.git");
    project.git("config", "branch.main.pushRemote", "fork");
    expect(await opened("a")).toMatchObject({ headRepositoryOwner: { login: "me" }, headRefName: "loopcraft/a" });
    expect([hosted.remote.git("branch"), project.git("-C", "../fork.git", "branch")]).toEqual([
      "* main",
      "loopcraft/a\n* main",
    ]);
  });

  test("a pull request that a kill kept from being stored is found again, and its draft state follows the flags", async () => {
    const { hosted, run, send, checkout } = await begin(undefined, {
      ".opencode/stages/owner.md": "---\nsign_off: true\n---",
    });
    await run("a", { goal: "Build it, which closes https://github.com/acme/a/issues/3" });
    const stored = readFileSync(fileOf(checkout, "a"));
    await send("a", "pr");
    writeFileSync(fileOf(checkout, "a"), stored);
    expect(hosted.pulls).toMatchObject([{ isDraft: true, title: expect.stringContaining("closes (see https") }]);
    await send("a", "approve");
    await send("a", "pr");
    expect(hosted.pulls).toMatchObject([{ isDraft: false, body: expect.not.stringMatching(/closes (#|http)/i) }]);
  });

  test("an issue by someone with no write access needs its plan approved, and cannot change its loop later", async () => {
    const { hosted, queue, loop, send, checkout, prompts } = await begin();
    const theirs = hosted.issue("From outside", "Do it. <!-- HIDDEN -->", { by: "triager" });
    hosted.issue("Only a title", "", { blockedBy: [theirs] });
    hosted.issue("Done already", "", { state: "CLOSED" });
    const ends = await queue({ numbers: [1, 2, 3, 4] });
    expect(ends.map(({ problem }) => problem)).toEqual([
      undefined,
      undefined,
      ...[3, 4].map((number) => `The repository has no open issue #${number}.`),
    ]);
    expect([loop("issue-1").value, loop("issue-1").context.plan.proposal.text]).toEqual([
      "awaiting_approval",
      expect.stringContaining("not known to have write access"),
    ]);
    expect([readTicket(checkout, "issue-2"), prompts.join()]).toMatchObject([
      { goal: "# Only a title", after: ["issue-1"] },
      expect.not.stringContaining("HIDDEN"),
    ]);
    await send("issue-1", "approve");
    theirs.body = "Do something else.";
    expect((await queue({ numbers: [1] }))[0].problem).toContain("Its text has changed");
  });
});
