import { texts } from "../git/diff.ts";
import { gitOrNothing, records } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";

// A pull request's body: the repository's template, with the report in it.

const BEGIN = "<!-- LoopCraft replaces this part at each push. -->";
const END = "<!-- The end of LoopCraft's part. -->";

/** GitHub takes a body of 65,536 characters. */
const MAX_BODY = 65_000;

/** GitHub looks in these folders, in this order, and ignores the case of the name. */
const FOLDERS = [".github/", "", "docs/"];
const NAME = /^pull[_-]request[_-]template(\.md|\.txt)?$/i;

/** The heading under which a template asks what the change is, with any hints in comments below it. */
const ASKS_FOR_SUMMARY = /^#{1,6} .*\b(summary|description|describe|what|changes|overview)\b.*(\s*<!--[\s\S]*?-->)*/im;

/** The template is read from the base, where the agent cannot have changed it. */
export async function readTemplate(checkout: Repository, base: string): Promise<string> {
  const folders = FOLDERS.map((folder) => folder || ".");
  const listing = await gitOrNothing(checkout.root, ["ls-tree", "-z", "--name-only", base, "--", ...folders]);
  const paths = records(listing ?? "");
  const [path] = FOLDERS.flatMap((folder) =>
    paths.filter((each) => each.startsWith(folder) && NAME.test(each.slice(folder.length))),
  );
  return (path && (await texts(checkout, [`${base}:${path}`])).get(`${base}:${path}`)) || "";
}

/** The text that stays before and after the report. What people have written there, or ticked, is kept. */
function surroundings(template: string, present = ""): [string, string] {
  const begin = present.indexOf(BEGIN);
  const end = present.lastIndexOf(END);
  if (begin >= 0 && end > begin) return [present.slice(0, begin), present.slice(end + END.length)];
  const heading = ASKS_FOR_SUMMARY.exec(template);
  const at = heading ? heading.index + heading[0].length : 0;
  return [template.slice(0, at), template.slice(at)];
}

export function bodyWith(report: string, template: string, present: string | undefined): string {
  const [before, after] = surroundings(template, present).map((text) => text.trim());
  const room = Math.max(0, MAX_BODY - `${before}${after}`.length);
  const fitting =
    report.length > room
      ? `${report.slice(0, report.lastIndexOf("\n", room) + 1)}\n… \`loopcraft report\` has the rest.`
      : report;
  return [before, BEGIN, fitting, END, after].filter(Boolean).join("\n\n");
}
