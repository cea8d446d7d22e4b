import { grouped } from "../../base/grouped.ts";
import { findSecrets, notIn } from "../secrets.ts";
import type { Attempt } from "./attempt.ts";
import type { Edit } from "./edits.ts";
import { finding, type InspectorFinding } from "./finding.ts";
import type { Line } from "./lines.ts";
import { isTestSide } from "./paths.ts";
import { conflictMarkers } from "./patterns.ts";

type Place = Pick<Attempt, "root" | "base" | "secrets">;

const FIX = "Remove it, and read it from the environment or from a file that git ignores.";

const SECRET_FILE =
  /(^|\/)(\.env(\.(local|prod|production|staging|dev|development)(\.local)?)?|id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.pypirc|[^/]+\.(p12|pfx|jks))$/;
/** Some of secretlint's rules apply only to files with these names. */
const READ_WHOLE = /(^|\/)(\.npmrc|package(-lock)?\.json)$/;
const CREDENTIALS = /"(private_key|auths)"/;
/** A login to this machine, or to a container beside it, is no secret. */
const LOCAL_LOGIN =
  /:\/\/[^@\s]*@(localhost|127\.0\.0\.1|[\w-]+|([\w.-]+\.)?(example(\.\w+)?|test|invalid))([:/\s"'`]|$)/;

async function scan(filePath: string, lines: Line[]): Promise<InspectorFinding[]> {
  const content = lines.map(({ text }) => text.replace(/[\r\u2028\u2029]/g, " ")).join("\n");
  return (await findSecrets(filePath, content)).flatMap(({ kind, range: [start, end], lines: [first, last] }) => {
    const line = lines.slice(first - 1, last).find(({ from, reformatted }) => !from && !reformatted);
    if (!line || (/basicauth|connection/.test(kind) && (LOCAL_LOGIN.test(line.text) || isTestSide(line.file))))
      return [];
    const message = `This looks like a secret (${kind}).`;
    return [
      finding({ file: line.file, line: line.line, rule: "secret", message, fix: FIX }, content.slice(start, end)),
    ];
  });
}

/** All lines of a file. The old lines are marked as moved, so that they are not reported. */
function inContext(edit: Edit, added: Line[]): Line[] {
  const { path, now = "" } = edit;
  const fresh = new Map(added.map((line) => [line.line, line]));
  return now.split("\n").map((text, at) => fresh.get(at + 1) ?? { edit, file: path, line: at + 1, text, from: path });
}

function secretFiles(edits: Edit[]): InspectorFinding[] {
  const message = "Files with this name hold secrets.";
  const fix = "Take it out of git with `git rm --cached`, and add it to .gitignore.";
  return edits
    .filter(({ path, before, after }) => after && !before && SECRET_FILE.test(path) && !isTestSide(path))
    .filter(({ after }) => !edits.some((other) => other.before === after))
    .map(({ path }) => finding({ file: path, rule: "secret", message, fix }));
}

/** Each call of secretlint sets up all its rules, so most files share one call. */
async function knownSecrets(edits: Edit[], added: Line[]): Promise<InspectorFinding[]> {
  const byFile = grouped(added, ({ file }) => file);
  const found = secretFiles(edits);
  const shared: Line[][] = [];
  for (const edit of edits.filter(({ path }) => byFile.has(path))) {
    const { path, now = "" } = edit;
    const lines = byFile.get(path) ?? [];
    if (path.endsWith(".json") && CREDENTIALS.test(now)) found.push(...(await scan(path, inContext(edit, lines))));
    else if (READ_WHOLE.test(path) && lines.some(({ text }) => /_authToken|x-oauth-basic/.test(text)))
      found.push(...(await scan(path, lines)));
    else shared.push(now.includes("PRIVATE KEY") ? inContext(edit, lines) : lines);
  }
  return shared.length > 0 ? [...found, ...(await scan("added.txt", shared.flat()))] : found;
}

/** Added lines that contain a value from the user's `.env`. A value that the base already contains is no secret. */
async function copiedValues({ root, base, secrets: values = [] }: Place, added: Line[]): Promise<InspectorFinding[]> {
  const copied = values.filter((value) => added.some(({ text }) => text.includes(value)));
  const message = "This is a secret from the user's .env.";
  return (await notIn(root, base, copied)).flatMap((value) =>
    added
      .filter(({ text }) => text.includes(value))
      .map(({ file, line }) => finding({ file, line, rule: "secret", message, fix: FIX }, value)),
  );
}

/** What nobody may commit, not even the user: secrets and conflict markers. */
export async function leaksIn(place: Place, edits: Edit[], added: Line[]): Promise<InspectorFinding[]> {
  return [...(await knownSecrets(edits, added)), ...(await copiedValues(place, added)), ...conflictMarkers(added)];
}
