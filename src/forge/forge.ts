import { Problem } from "../base/problem.ts";

// All that LoopCraft asks of the site that hosts a repository. It never merges there, and posts no comment.

export const PULL_REQUEST_STATES = ["open", "merged", "closed", "deleted"] as const;

/** What one cheap request tells about a pull request. */
export interface PullRequestStatus {
  state: (typeof PULL_REQUEST_STATES)[number];
  branch?: string;
  head?: string;
  /** The commit that its merge made. After a rebase, the last of the new commits. */
  mergedAs?: string;
  failedChecks: number;
  /** Changes whenever there may be new feedback. Absent if there is no open thread, objection or failed check. */
  activity?: string;
}

/** A review thread, or a review that asks for changes. It has only the comments of people with write access. */
export interface Thread {
  /** A file and a line. */
  place?: string;
  /** The lines of the diff that it is about. */
  lines?: string;
  /** A comment is current unless it was made on lines that have changed since. */
  comments: { id: string; author: string; body: string; isCurrent: boolean }[];
}

export interface FailedCheck {
  name: string;
  /** The part of its output that most likely shows the failure. */
  readLog(): Promise<string>;
}

/** The checks that fail on a pull request's head. */
export interface Failures {
  head: string;
  own: FailedCheck[];
  /** The names of those that fail on the base too. */
  shared: string[];
}

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  isByWriter: boolean;
  /** The issues of this repository that the forge lists as blocking this one. */
  blockedBy: { number: number; isOpen: boolean }[];
}

/** What a pull request should say. */
export interface PullRequestContent {
  branch: string;
  /** The owner of the fork that has the branch, if it is in one. */
  fork?: string;
  target: string;
  title: string;
  isDraft: boolean;
  /** Makes the body from the present one, if that is known. */
  bodyFrom(present: string | undefined): string;
}

/** The pull request that the branch had when it was last pushed. */
export interface Earlier {
  url: string;
  target?: string;
}

export interface Published {
  url: string;
  isNew: boolean;
  /** Why a pull request that exists could not be brought up to date. */
  failure?: string;
}

export interface Forge {
  /** Throws unless this forge can be used. It sends no request. */
  requireLogin(): Promise<void>;
  /** Only open issues. */
  issues(which: { numbers: number[] } | { label: string }): Promise<Issue[]>;
  /** Brings the open pull request of a pushed branch up to date. If there is none, opens one. */
  publish(content: PullRequestContent, earlier?: Earlier): Promise<Published>;
  /** Like `publish`, but it opens none. */
  update(content: PullRequestContent, earlier: Earlier): Promise<Published>;
  /** The status of each pull request, by its URL. */
  statuses(urls: string[]): Promise<Map<string, PullRequestStatus>>;
  /** The unresolved threads, and the commit that is the head now. */
  threads(url: string): Promise<{ head: string; threads: Thread[] }>;
  failures(url: string): Promise<Failures>;
}

/** The forge has asked for no more requests before the time `until`. */
export class RateLimited extends Problem {
  constructor(readonly until: number) {
    super(`GitHub's rate limit is reached. Try again after ${new Date(until).toLocaleTimeString()}.`);
  }
}

/** Catches the error of a request whose answer is optional. A rate limit is thrown again. */
export function withoutAnswer(error: unknown): undefined {
  if (error instanceof RateLimited || !(error instanceof Problem)) throw error;
  return undefined;
}
