import { z } from "zod";
import { requireLock } from "../base/fence.ts";
import { inBatches, union } from "../base/lists.ts";
import { orNothing, Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { type Variables, variables } from "../base/variables.ts";
import type { Address } from "./address.ts";
import { RateLimited } from "./forge.ts";

// Running GitHub's `gh`.

/** GitHub asks for a wait of at least this long, where it names no time. */
const MIN_WAIT_MS = 60_000;

const OPTIONS = { extendEnv: false, reject: false, timeout: 300_000 } as const;

/** gh uses a GitHub Enterprise token for any host, so gh would report a login for these hosts too. */
const OTHER_FORGES = /(^|\.)(gitlab|bitbucket|codeberg|gitea|forgejo|gitee|sr\.ht$|azure\.com$|visualstudio\.com$)/;

const Answer = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).default([]),
});

export const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

/** A GraphQL list has null for each node that the user may not see. */
export const nodesOf = <Node>(node: z.ZodType<Node>): z.ZodType<Node[]> =>
  z.array(node.nullable()).transform((all) => all.filter((each) => each !== null));

export const pageOf = <Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> =>
  z.object({ nodes: nodesOf(node), pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }) });

/** Reads a list to its end. `read` gets the list's arguments for one page. */
export async function allPages<Node>(read: (paging: string) => Promise<Page<Node> | undefined>): Promise<Node[]> {
  let page = await read("first: 100");
  const nodes = page?.nodes ?? [];
  while (page?.pageInfo.hasNextPage) {
    page = await read(`first: 100, after: ${literal(page.pageInfo.endCursor ?? "")}`);
    nodes.push(...(page?.nodes ?? []));
  }
  return nodes;
}

/** Asks for one field for each key, in few requests. */
export async function askEach<Key, Value>(
  gh: Gh,
  keys: Key[],
  fieldOf: (key: Key) => string,
  schema: z.ZodType<Value>,
  batchSize = 50,
): Promise<Map<Key, Value | undefined>> {
  const values = new Map<Key, Value | undefined>();
  for (const batch of inBatches(union(keys), batchSize)) {
    const fields = batch.map((key, index) => `k${index}: ${fieldOf(key)}`).join("\n");
    const answer = await gh.query(fields, z.record(z.string(), schema.nullable()));
    for (const [index, key] of batch.entries()) values.set(key, answer[`k${index}`] ?? undefined);
  }
  return values;
}

/** Quotes a text for a query. A JSON string is also a valid GraphQL string. */
export const literal = (text: string): string => JSON.stringify(text);

/** When requests may go on, by the headers of a response that was refused for a rate limit. */
function limitedUntil(headers: string): number {
  const header = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, "im").exec(headers)?.[1]);
  if (header("retry-after")) return Date.now() + 1000 * header("retry-after");
  const reset = header("x-ratelimit-remaining") === 0 ? 1000 * header("x-ratelimit-reset") : 0;
  return Math.max(reset || 0, Date.now() + MIN_WAIT_MS);
}

interface Result {
  failed: boolean;
  stdout: string;
  stderr: string;
}

/** gh, for one repository. With no address, gh finds the repository by itself. */
export class Gh {
  /** After a rate limit, no request is sent until its time is over. */
  private limit?: RateLimited;

  constructor(
    private readonly cwd: string,
    private readonly address: Address | undefined,
  ) {}

  async requireLogin(): Promise<void> {
    const { host, path = "owner/name" } = this.address ?? {};
    const onlyGitHub =
      "LoopCraft knows only GitHub's issues and pull requests. `land`, `sync` and `revise` need only git.";
    if (OTHER_FORGES.test(host ?? "") || path.split("/").length !== 2)
      throw new Problem(`The repository is on ${host}. ${onlyGitHub}`);
    const { execa } = await import("execa");
    const options = { ...this.options(), stdio: "ignore" } as const;
    const { failed, code } = await execa("gh", ["auth", "token", ...this.hostname()], options);
    if (code === "ENOENT")
      throw new Problem("gh is not on the PATH. Install it (https://cli.github.com), and run `gh auth login`.");
    if (failed && (!host || host === "github.com")) throw new Problem("gh is not logged in. Run `gh auth login`.");
    if (failed)
      throw new Problem(
        `gh is not logged in to ${host}. If that is a GitHub, run \`gh auth login --hostname ${host}\`. ${onlyGitHub}`,
      );
  }

  /** Runs `gh pr`. Without `--repo`, gh would use the parent of a fork. */
  pr(args: string[], input = ""): Promise<Result> {
    const repo = this.address ? [`--repo=${this.address.host}/${this.address.path}`] : [];
    return this.run(["pr", ...args, ...repo], input);
  }

  /** Asks for these fields of the repository. A field that names nothing, such as a deleted issue, is null. */
  async query<Fields>(fields: string, schema: z.ZodType<Fields>): Promise<Fields> {
    const query = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${fields} } }`;
    const [owner, name] = this.address?.path.split("/") ?? [];
    const repository = this.address
      ? [`--raw-field=owner=${owner}`, `--raw-field=name=${name}`]
      : ["--field=owner={owner}", "--field=name={repo}"];
    const args = ["api", "graphql", "--include", ...this.hostname(), ...repository, "--field=query=@-"];
    const { stdout, stderr } = await this.run(args, query);
    const body = stdout.slice(stdout.search(/\r?\n\r?\n/));
    const { data, errors = [] } = Answer.safeParse(orNothing(() => JSON.parse(body))).data ?? {};
    const answer = z.object({ repository: schema }).safeParse(data).data;
    if (answer && errors.every(({ type }) => type === "NOT_FOUND")) return answer.repository;
    throw new Problem(`gh could not ask GitHub: ${oneLine(errors[0]?.message ?? stderr, 300) || "it gave no answer."}`);
  }

  /** The text at a path of the repository's REST API, piece by piece. */
  async *stream(path: string, flags: string[]): AsyncGenerator<string> {
    const { execa } = await import("execa");
    const endpoint = `repos/${this.address?.path ?? "{owner}/{repo}"}/${path}`;
    const options = { ...this.options(), stdin: "ignore", buffer: { stdout: false } } as const;
    const running = execa("gh", ["api", endpoint, ...this.hostname(), ...flags], options);
    yield* running.stdout.setEncoding("utf8");
    const { failed, stderr } = await running;
    this.throwIfRateLimited({ failed, stdout: "", stderr });
    if (failed) throw new Problem(oneLine(stderr));
  }

  private hostname(): string[] {
    return this.address ? [`--hostname=${this.address.host}`] : [];
  }

  private options(): typeof OPTIONS & { cwd: string; env: Variables } {
    requireLock();
    if (this.limit && Date.now() < this.limit.until) throw this.limit;
    // These would put colours, or more than the answer, into gh's output.
    const env = { ...variables(), GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_DEBUG: undefined };
    return { ...OPTIONS, cwd: this.cwd, env };
  }

  private async run(args: string[], input: string): Promise<Result> {
    const { execa } = await import("execa");
    const { failed, stdout = "", stderr = "" } = await execa("gh", args, { ...this.options(), input });
    this.throwIfRateLimited({ failed, stdout, stderr });
    return { failed, stdout, stderr };
  }

  /** GitHub reports a rate limit with the status 200, 403 or 429, and only its message is the same for all. */
  private throwIfRateLimited({ failed, stdout, stderr }: Result): void {
    if (!failed || !/rate limit|HTTP 429/i.test(stderr)) return;
    this.limit = new RateLimited(limitedUntil(stdout));
    throw this.limit;
  }
}
