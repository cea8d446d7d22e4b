// A repository on the stand-in: a bare remote whose main takes no merge commit, with issues, pull requests and checks.
import { basename, dirname, join } from "node:path";
import { type Files, type Project, projectAt } from "../rig/world.ts";
import { NotFound } from "./server.ts";

const LINEAR = `#!/bin/sh
while read -r old new ref; do
  [ "$ref" = refs/heads/main ] && [ -n "$(git rev-list --merges "$new" --not main)" ] && echo "main must be linear" && exit 1
done
exit 0
`;

/** Anyone else can only read. */
const PERMISSIONS = { maintainer: "WRITE", triager: "TRIAGE" };

const CREATED = "2026-01-01T00:00:00Z";

function found<T>(value: T | undefined): T {
  if (!value) throw new NotFound("Could not resolve to a node with that number.");
  return value;
}

const countsOf = (states: string[]) =>
  [...new Set(states)].map((state) => ({ state, count: states.filter((each) => each === state).length }));

export class HostedRepository {
  readonly name: string;
  readonly url: string;
  readonly remote: Project;
  readonly pulls = [];
  readonly issues = [];
  readonly logs = new Map<number, Iterable<string>>();
  private readonly checks = new Map<string, object[]>();
  private numbers = 0;
  private ids = 0;

  constructor(private readonly project: Project) {
    this.name = basename(dirname(project.dir));
    this.url = `http://github.localhost/acme/${this.name}`;
    this.remote = projectAt(join(project.dir, "../origin.git"), project.env);
    project.git("clone", "-q", "--bare", ".", this.remote.dir);
    this.remote.git("config", "receive.denyNonFastForwards", "true");
    this.remote.put({ "hooks/pre-receive": LINEAR });
    project.git("config", `url.${this.remote.dir}.insteadOf`, `${this.url}.git`);
    project.git("remote", "add", "origin", `${this.url}.git`);
    project.git("push", "-qu", "origin", "main");
  }

  tipOf = (branch: string) => this.remote.read(`refs/heads/${branch}`)?.trim() ?? this.remote.git("rev-parse", branch);

  private commit(oid: string) {
    const checks = this.checks.get(oid);
    const more = {
      checkRunCountsByState: countsOf(checks?.flatMap(({ conclusion }) => conclusion ?? []) ?? []),
      statusContextCountsByState: countsOf(checks?.flatMap(({ state }) => state ?? []) ?? []),
    };
    return {
      __typename: "Commit",
      oid,
      statusCheckRollup: checks && { contexts: Object.assign([...checks], { more }) },
    };
  }

  /** The repository as GraphQL's `Repository`. */
  get node() {
    const { name, url, pulls, issues } = this;
    const owner = { __typename: "Organization", id: "O_acme", login: "acme" };
    return {
      ...{
        id: name,
        name,
        url,
        owner,
        sshUrl: `git@github.localhost:acme/${name}.git`,
        databaseId: 1,
        hasIssuesEnabled: true,
        hasWikiEnabled: false,
      },
      ...{ mergeCommitAllowed: false, rebaseMergeAllowed: true, squashMergeAllowed: true, viewerPermission: "WRITE" },
      defaultBranchRef: { name: "main" },
      object: ({ oid }) => this.commit(oid),
      pullRequest: ({ number }) => found(pulls.find((each) => each.number === number)),
      pullRequests: ({ headRefName, states }) =>
        pulls.filter((each) => each.headRefName === headRefName && (states?.includes(each.state) ?? true)),
      issue: ({ number }) => found(issues.find((each) => each.number === number)),
      issues: ({ labels, states }) =>
        issues.filter(({ label, state }) => labels.includes(label) && states.includes(state)),
      collaborators: ({ login }) => (PERMISSIONS[login] ? [{ permission: PERMISSIONS[login] }] : []),
    };
  }

  issue(title: string, body = "", { by = "maintainer", ...more } = {}) {
    const number = ++this.numbers;
    const author = { __typename: "User", login: by };
    const issue = {
      number,
      url: `${this.url}/issues/${number}`,
      title,
      body,
      author,
      state: "OPEN",
      label: "agent",
      ...more,
    };
    this.issues.push(issue);
    return issue;
  }

  open({ title, body, draft, baseRefName, headRefName: label }) {
    const number = ++this.numbers;
    const [headRefName, owner = "acme"] = label.split(":").reverse();
    const base = this.tipOf(baseRefName);
    const pull = {
      ...{
        id: `${this.name}/${number}`,
        number,
        url: `${this.url}/pull/${number}`,
        title,
        body,
        baseRefName,
        headRefName,
      },
      ...{
        state: "OPEN",
        isDraft: draft,
        updatedAt: CREATED,
        reviewThreads: [],
        allReviews: [],
        mergedHead: undefined,
      },
      author: { __typename: "User", id: "U_user", login: "user" },
      maintainerCanModify: true,
      isCrossRepository: owner !== "acme",
      headRepositoryOwner: { __typename: "User", id: `U_${owner}`, login: owner },
      headRefOid: () => pull.mergedHead ?? this.tipOf(headRefName),
      baseRefOid: base,
      baseRef: () => ({ target: this.commit(this.tipOf(pull.baseRefName)) }),
      commits: () => [{ commit: this.commit(pull.headRefOid()) }],
      reviews: ({ states }) => pull.allReviews.filter(({ state }) => states.includes(state)),
      latestOpinionatedReviews: () => pull.allReviews.filter(({ state }) => state === "CHANGES_REQUESTED"),
    };
    this.pulls.push(pull);
    return pull;
  }

  review(pull, body: string, { by = "maintainer", state = "CHANGES_REQUESTED" } = {}) {
    const author = { __typename: "User", login: by };
    const commit = { oid: pull.headRefOid() };
    const review = {
      id: `R_${++this.ids}`,
      state,
      body,
      author,
      commit,
      authorCanPushToRepository: PERMISSIONS[by] === "WRITE",
    };
    pull.allReviews.push(review);
    return review;
  }

  /** Begins a thread, or replies in one. */
  comment(pull, body: string, { by = "maintainer", state = "SUBMITTED", thread: given = undefined, ...more } = {}) {
    const thread = given ?? { isResolved: false, isOutdated: false, path: "a.txt", line: 1, comments: [], ...more };
    const pullRequestReview = this.review(pull, "", { by, state: state === "PENDING" ? state : "COMMENTED" });
    const { author } = pullRequestReview;
    const diffHunk = "@@ -0,0 +1 @@\n+the line";
    thread.comments.push({
      id: `C_${++this.ids}`,
      state,
      body,
      author,
      diffHunk,
      isMinimized: false,
      pullRequestReview,
    });
    if (!given) pull.reviewThreads.push(thread);
    return thread;
  }

  /** A job of GitHub Actions has ended on a commit. */
  job(commit: string, name: string, conclusion: string, log?: Iterable<string>) {
    const databaseId = ++this.ids;
    const checkSuite = { workflowRun: { workflow: { name: "CI" } } };
    const startedAt = new Date(Date.parse(CREATED) + 1000 * databaseId).toISOString();
    if (log) this.logs.set(databaseId, log);
    this.addCheck(commit, { __typename: "CheckRun", name, conclusion, databaseId, startedAt, checkSuite });
  }

  /** Another service has reported on a commit. */
  status(commit: string, context: string, state: string, description: string) {
    this.addCheck(commit, { __typename: "StatusContext", context, state, description, createdAt: CREATED });
  }

  private addCheck(commit: string, check: object) {
    this.checks.set(commit, [...(this.checks.get(commit) ?? []), check]);
  }

  /** Someone else's clone, on a branch as the remote has it now. */
  clone(branch = "main") {
    const clone = projectAt(join(this.project.dir, "../elsewhere"), this.project.env);
    if (!clone.read(".git/HEAD")) this.project.git("clone", "-q", this.remote.dir, clone.dir);
    clone.git("fetch", "-q");
    clone.git("switch", "-qC", branch, `origin/${branch}`);
    return clone;
  }

  /** Someone else pushes a commit. */
  push(files: Files, branch = "main", message = "Meanwhile") {
    const clone = this.clone(branch);
    clone.put(files);
    clone.git("add", "-A");
    clone.git("commit", "-qm", message);
    clone.git("push", "-q", "origin", branch);
    return clone.git("rev-parse", "HEAD");
  }

  /** As GitHub does, this aims the pull requests that were aimed at the merged branch at its base. */
  squash(pull) {
    const { headRefName, baseRefName, title, number } = pull;
    const clone = this.clone(baseRefName);
    clone.git("merge", "-q", "--squash", `origin/${headRefName}`);
    clone.git("commit", "-qm", `${title} (#${number})`);
    Object.assign(pull, {
      state: "MERGED",
      mergedHead: pull.headRefOid(),
      mergeCommit: { oid: clone.git("rev-parse", "HEAD") },
    });
    clone.git("push", "-q", "origin", baseRefName, `:${headRefName}`);
    for (const other of this.pulls) if (other.baseRefName === headRefName) other.baseRefName = baseRefName;
  }
}
