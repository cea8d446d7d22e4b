import { readTyped } from "../base/files.ts";
import { Problem } from "../base/problem.ts";

const MAX_REPOSITORIES = 5000;

/** The list shares one Temporal payload with the goal and the plan. */
const MAX_BYTES = 600_000;

const URL_LIKE = /^(?:https?|ssh|git):\/\/(?:[^/@]+@)?[\p{L}\p{N}[][^/]*\/.|^file:\/\/.*\/.|^\/./iu;
const SCP_LIKE = /^(?:[\w.][\w.-]*@)?[\p{L}\p{N}][\p{L}\p{N}._-]*:(?![:-]|\/\/)./u;

/** A password, a token in the place of a user, or a query. */
const HAS_SECRET = /^\w+:\/\/[^/]*:[^/]*@|^https?:\/\/[^/@]{20,}@|^[^/@:]+:[^/@]+@[^/]+:|^https?:.*\?/i;

function whyRefused(url: string): string | undefined {
  if (HAS_SECRET.test(url))
    return "this URL contains a password or a token, which Temporal's history would keep. Give the workers a git credential helper or an SSH key instead.";
  const isPath = /^(file:)?\//i.test(url);
  if ((URL_LIKE.test(url) || SCP_LIKE.test(url)) && (isPath || !/\s/.test(url)) && !/\p{Cc}/u.test(url))
    return undefined;
  return "this is not a git URL. Write one URL on each line, such as https://example.com/team/app.git or git@example.com:team/app.git.";
}

/** A key that is the same for all spellings of a repository's URL. A forge ignores letter case and protocol. */
export const identityOf = (url: string): string => {
  const bare = url.replace(/\/+$/, "");
  if (/^(file:)?\//i.test(bare)) return bare.replace(/^file:\/\//i, "");
  return bare
    .toLowerCase()
    .replace(/\.git$/, "")
    .replace(/^(\w+:\/\/)?([^/@]+@)?/, "")
    .replace(/^([^/:]+):(?!\d+\/)\/?/, "$1/");
};

/** The git URLs of a list, each once. */
export function readRepositories(file: string): string[] {
  const text = readTyped(file, 10 * MAX_BYTES);
  if (text === undefined) throw new Problem(`There is no list of repositories at ${file}.`);
  const found = new Map<string, string>();
  for (const [index, line] of text.split("\n").entries()) {
    const url = line.replace(/(^|\s)#.*/, "").trim();
    const why = url && whyRefused(url);
    if (why) throw new Problem(`${file}:${index + 1}: ${why}`);
    // git recognises a scheme only in lower case.
    const normal = url.replace(/^\w+(?=:\/\/)/, (scheme) => scheme.toLowerCase());
    if (url && !found.has(identityOf(url))) found.set(identityOf(url), normal);
  }
  const urls = [...found.values()];
  if (urls.length === 0) throw new Problem(`${file} names no repository. Write one git URL on each line.`);
  if (urls.length > MAX_REPOSITORIES || Buffer.byteLength(urls.join()) > MAX_BYTES)
    throw new Problem(
      `A run takes at most ${MAX_REPOSITORIES} repositories and ${MAX_BYTES} bytes of URLs. Split ${file}.`,
    );
  return urls;
}
