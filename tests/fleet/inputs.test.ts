import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readRepositories } from "../../src/fleet/repositories.ts";
import { terminal } from "../cli/rig.ts";
import { freePort } from "./temporal.ts";

const folder = mkdtempSync(join(tmpdir(), "loopcraft-list-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(text: string) {
  writeFileSync(join(folder, "repos.txt"), text);
  return readRepositories(join(folder, "repos.txt"));
}

test("a list may have a BOM, CRLF, comments, blank lines, and a repository in two spellings", () => {
  const lines = [
    "\ufeff# Ours",
    " HTTPS://example.com/team/app.git\t# the first",
    "",
    "git@example.com:Team/app",
    "https://example.com/team/app/",
    "ssh://git@example.com:2222/team/web.git",
    "/srv/git/my app.git",
    "file:///srv/git/my app.git",
  ];
  expect(read(lines.join("\r\n"))).toEqual([
    "https://example.com/team/app.git",
    "ssh://git@example.com:2222/team/web.git",
    "/srv/git/my app.git",
  ]);
});

test.for([
  "--upload-pack=touch x",
  "-oProxyCommand=x:y",
  "ssh://-oProxyCommand=x/y",
  "ext::sh -c x",
  "team/app",
  "https://example.com/a https://example.com/b",
])("%s is no URL", (line) => {
  expect(() => read(`/srv/a.git\n${line}\n`)).toThrow("repos.txt:2: this is not a git URL.");
});

test.for([
  "https://me:hunter2@example.com/a.git",
  "https://hunter2hunter2hunter2@example.com/a.git",
  "me:hunter2@example.com:a.git",
  "https://example.com/a.git?token=hunter2",
])("the password in %s is refused, and not repeated", (line) => {
  expect(() => read(line)).toThrow(/^(?!.*hunter2).*repos\.txt:1: this URL contains a password/);
});

test("a list is neither empty nor too long", () => {
  expect(() => read("# None yet\n")).toThrow("names no repository");
  expect(() => read(Array.from({ length: 5001 }, (_, n) => `/srv/${n}.git\n`).join(""))).toThrow("takes at most 5000");
});

test("with no server, the commands say where they looked", async () => {
  const user = await terminal();
  user.env.TEMPORAL_ADDRESS = `127.0.0.1:${await freePort()}`;
  user.put({ "repos.txt": "/srv/a.git\n" });
  const commands = [["worker"], ["status", "a"], ["run", "Do it", "--name=a", "--repos=repos.txt"]];
  for (const { code, err } of await Promise.all(commands.map((words) => user.loopcraft("fleet", ...words))))
    expect([code, err]).toEqual([
      1,
      expect.stringContaining(`Temporal at ${user.env.TEMPORAL_ADDRESS} cannot be used`),
    ]);
});
