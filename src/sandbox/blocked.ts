import { lstatSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { FILES } from "../base/files.ts";
import { isInside, realPath } from "../base/paths.ts";
import { orNothing } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { withTilde } from "./paths.ts";
import { type Confinement, heldBackFolders, type Place } from "./policy.ts";

// A sandbox gives a program only the system's usual errors. This file works out which of those were the sandbox's.

/** What was refused, and the key under "sandbox" that would allow it. No setting allows "git" or "tests". */
export interface Blocked {
  key: "write" | "read" | "sockets" | "env" | "git" | "tests";
  subject: string;
}

export const DENIAL: RegExp = /\bE(ACCES|PERM)\b|permission denied|operation not permitted|AccessDenied/i;
const PATH = /(?<![\w.~/:-])(?:\/|\.\.\/|\.git\/)[^\s'"`‘’:,;()[\]]+|(?<=unix:\/\/)\/[^\s'"`:]+/g;
const MAY_NAME_SECRET = /\b[A-Z][A-Z\d_]*(TOKEN|SECRET|PASSW|CREDENTIAL|KEY|_SOCK)/;
const MOST = 3;

const isUnder = (folders: string[], path: string): boolean => folders.some((folder) => isInside(folder, path));

/** Why the sandbox does not let this real path be read or written, if it does not. */
export function whyBlocked(
  rules: Confinement,
  { commonDir }: Place,
  path: string,
  to: "read" | "write",
): Blocked | undefined {
  const subject = withTilde(path, rules.home);
  if (isUnder(rules.hidden, path)) return { key: isUnder(heldBackFolders(), path) ? "tests" : "read", subject };
  if (orNothing(() => lstatSync(path).isSocket()))
    return isUnder(rules.sockets, path) ? undefined : { key: "sockets", subject };
  if (to === "read" || (isUnder(rules.write, path) && !isUnder(rules.readOnly, path))) return undefined;
  return isInside(realPath(commonDir), path) ? { key: "git", subject: ".git" } : { key: "write", subject };
}

/** In `/bin/bash: line 1: /etc/x: Permission denied`, the first path is the program that speaks. */
const pathsIn = (line: string): string[] => line.replace(/^\/\S+: (?=.*: .)/, "").match(PATH) ?? [];

/** `rulesOf` is called only if the output has something to look up. */
export function blockedIn(output: string, rulesOf: () => Confinement, place: Place, cwd = place.root): Blocked[] {
  const denials = output.split("\n").filter((line) => DENIAL.test(line));
  if (denials.length === 0 && !MAY_NAME_SECRET.test(output)) return [];
  const rules = rulesOf();
  const paths = denials.slice(0, 50).flatMap((line) => pathsIn(line.slice(0, 2000)).slice(-1));
  const words = new Set(output.match(/\w+/g));
  const all: Blocked[] = [
    ...paths.flatMap((path) => whyBlocked(rules, place, realPath(resolve(cwd, path)), "write") ?? []),
    ...rules.unset.filter((name) => words.has(name)).map((subject) => ({ key: "env" as const, subject })),
  ];
  const byFolder = new Map(all.map((each) => [each.key === "write" ? dirname(each.subject) : each.subject, each]));
  return [...byFolder.values()].slice(0, MOST);
}

const WHAT = { write: "writing", read: "reading", sockets: "connecting to", env: "the use of" };

/** For the user. */
export function describeBlocked({ key, subject }: Blocked): string {
  if (key === "git") return "The sandbox refused a change to git's folder. Only setup and git's hooks may change it.";
  if (key === "tests") return `The sandbox refused ${oneLine(subject)}, where the tester's files are kept.`;
  const setting = `"sandbox": { "${key}": [${JSON.stringify(oneLine(subject))}] }`;
  return `The sandbox refused ${WHAT[key]} ${oneLine(subject)}. To allow that, put ${setting} in ${FILES.config}.`;
}
