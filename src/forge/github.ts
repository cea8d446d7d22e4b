import type { Address } from "./address.ts";
import type { Forge } from "./forge.ts";
import { Gh } from "./gh.ts";
import { readFailures } from "./github-checks.ts";
import { readIssues } from "./github-issues.ts";
import { publish, readStatuses, update } from "./github-pull-requests.ts";
import { readThreads } from "./github-reviews.ts";

/** The repository at this address, through the user's `gh`. */
export function gitHub(cwd: string, address: Address | undefined): Forge {
  const gh = new Gh(cwd, address);
  return {
    requireLogin: () => gh.requireLogin(),
    issues: (which) => readIssues(gh, which),
    publish: (content, earlier) => publish(gh, content, earlier),
    update: (content, earlier) => update(gh, content, earlier),
    statuses: (urls) => readStatuses(gh, urls),
    threads: (url) => readThreads(gh, url),
    failures: (url) => readFailures(gh, url),
  };
}
