import { expect, test } from "vitest";
import { describeList, listTickets } from "../../src/commands/list.ts";
import { GH, useGitHub } from "./rig.ts";

const begin = await useGitHub();

const TEMPLATE = "## Summary\n<!-- What and why -->\n\n## Checklist\n- [ ] I have read the guide\n";

test.skipIf(!GH)(
  "a labelled issue goes through a review, a failing check and a moving base to a squash, and the next follows",
  async () => {
    const versions = ["one\n", "one, as asked\n", "one, as asked and linted\n"];
    const { project, hosted, queue, send, watch, prompts, checkout } = await begin(
      ({ name, step, tree, loop }) => {
        const isMerge = loop.snapshot.context.step.merge;
        if (name === "issue-2") tree.put({ "two.txt": "two\n" });
        else
          tree.put(
            isMerge
              ? { "list.txt": "theirs\nours\n" }
              : { "one.txt": versions.shift(), ...(step === 1 && { "list.txt": "ours\n" }) },
          );
      },
      { ".github/pull_request_template.md": TEMPLATE },
    );
    hosted.issue("Add one", "It goes in one.txt.");
    hosted.issue("Add two", "Depends on #1");
    hosted.issue("Not for the agent", "", { label: "bug" });
    await queue({ label: "agent" });
    expect((await send("issue-1", "pr")).outcome).toBe("ok");
    const [first] = hosted.pulls;
    expect(first).toMatchObject({ title: "Add one", baseRefName: "main", isDraft: false });
    expect(first.body).toMatch(
      /^## Summary\n<!-- What and why -->[\s\S]*^Closes #1$[\s\S]*Do issue-1[\s\S]*^## Checklist/m,
    );

    const onRemote = (file: string) => hosted.remote.git("show", `loopcraft/issue-1:${file}`);
    const { tickets } = await watch(
      () => {
        first.body = first.body.replace("[ ] I have", "[x] I have");
        hosted.comment(first, "Say that it was asked for.");
      },
      () => {
        expect([onRemote("one.txt"), prompts.at(-1)]).toEqual([
          "one, as asked",
          expect.stringContaining("Say that it was asked for."),
        ]);
        hosted.job(first.headRefOid(), "lint", "FAILURE", [
          "2026-01-01T00:00:00.0Z \x1b[31mone.txt is not linted\x1b[0m\n##[error]Exit 1\nCleaning up\n",
        ]);
      },
      () => {
        expect(prompts.at(-1)).toContain("CI / lint\none.txt is not linted\n##[error]Exit 1\n</log>");
        hosted.push({ "list.txt": "theirs\n" });
      },
      () => {
        expect([onRemote("one.txt"), onRemote("list.txt")]).toEqual(["one, as asked and linted", "theirs\nours"]);
        expect(first.body).toMatch(/Address 1 review comment[\s\S]*Fix 1 failed check[\s\S]*\[x\] I have read/);
        hosted.squash(first);
      },
    );
    expect(tickets["issue-1"]).toMatchObject({ state: "landed", landed: hosted.tipOf("main") });

    const turns = prompts.length;
    expect((await send("issue-2", "pr")).outcome).toBe("ok");
    expect(hosted.pulls[1]).toMatchObject({
      title: "Add two",
      baseRefName: "main",
      body: expect.stringContaining("Closes #2"),
    });
    expect(hosted.remote.git("log", "--format=%s", "loopcraft/issue-2")).toBe(
      "Do issue-2\nAdd one (#4)\nMeanwhile\nstart",
    );
    expect([prompts.length, project.git("log", "--format=%s", "main")]).toEqual([turns, "start"]);
    expect(describeList(listTickets(checkout))).toMatch(
      /issue-1 +landed .*pull\/4 \(merged\)\nissue-2 +done .*pull\/5 \(open\)/,
    );
  },
);
