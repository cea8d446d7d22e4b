// A stand-in for GitHub's API, on loopback. Each query and each answer is held to GitHub's published GraphQL schema.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { schema as published } from "@octokit/graphql-schema";
import { without } from "../../src/base/lists.ts";
import type { HostedRepository } from "./repository.ts";

// graphql has two builds, and refuses a schema that the other one has made.
const require = createRequire(import.meta.url);
const graphql = require("graphql");
const schema = graphql.buildClientSchema(published.json);

/** GitHub does not apply this one rule, and gh's own queries break it. */
const RULES = without(graphql.specifiedRules, [graphql.OverlappingFieldsCanBeMergedRule]);

export class NotFound extends Error {}

/** GitHub refuses to list a connection without a page size of 1 to 100. */
function pageOf(all: unknown[], { first, last, after }, extra = {}) {
  const size = first ?? last;
  const start = last ? Math.max(0, all.length - last) : Number(after ?? 0);
  const nodes = () => {
    if (!(size >= 1 && size <= 100)) throw new Error("A connection needs `first` or `last`, from 1 to 100.");
    return all.slice(start, start + size);
  };
  const pageInfo = { hasNextPage: start + size < all.length, endCursor: `${start + size}` };
  return { totalCount: all.length, nodes, edges: nodes, pageInfo, ...extra };
}

/** A field that is a connection is given as an array, which may have more fields. It is empty by default. */
function fieldResolver(source, args, context, info) {
  const value = graphql.defaultFieldResolver(source, args, context, info);
  const isConnection = graphql.getNamedType(info.returnType).name.endsWith("Connection");
  return isConnection ? pageOf(value ?? [], args, value?.more) : value;
}

export async function serveGitHub() {
  const repositories = new Map<string, HostedRepository>();
  /** What the schema has refused. */
  const faults: string[] = [];
  const state = { requests: [] as string[], limitedUntil: 0, isDown: false };
  const ofPull = (id: string) =>
    [...repositories.values()].flatMap(({ pulls }) => pulls).find((pull) => pull.id === id);
  const change = (id: string, fields: object) => ({ pullRequest: Object.assign(ofPull(id), fields) });
  const rootValue = {
    repository: ({ name }) => repositories.get(name)?.node,
    viewer: { id: "U_user", login: "user" },
    createPullRequest: ({ input }) => ({ pullRequest: repositories.get(input.repositoryId).open(input) }),
    updatePullRequest: ({ input: { pullRequestId, ...fields } }) => change(pullRequestId, fields),
    markPullRequestReadyForReview: ({ input }) => change(input.pullRequestId, { isDraft: false }),
    convertPullRequestToDraft: ({ input }) => change(input.pullRequestId, { isDraft: true }),
  };

  async function answerQuery(request: IncomingMessage, response: ServerResponse) {
    const { query: source, variables: variableValues } = (await json(request)) as Record<string, never>;
    state.requests.push(source);
    response.setHeader("content-type", "application/json");
    if (state.limitedUntil > Date.now()) {
      response
        .setHeader("x-ratelimit-remaining", 0)
        .setHeader("x-ratelimit-reset", Math.ceil(state.limitedUntil / 1000));
      return response.end(JSON.stringify({ errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded." }] }));
    }
    const document = graphql.parse(source);
    const invalid = graphql.validate(schema, document, RULES);
    const { data, errors } =
      invalid.length > 0
        ? { errors: invalid }
        : await graphql.execute({ schema, document, variableValues, rootValue, fieldResolver });
    for (const error of errors ?? [])
      if (!(error.originalError instanceof NotFound)) faults.push(`${error.message} in ${source}`);
    const typed = errors?.map(({ message, path, originalError }) => ({
      message,
      path,
      ...(originalError instanceof NotFound && { type: "NOT_FOUND" }),
    }));
    return response.end(JSON.stringify({ data, errors: typed }));
  }

  /** GitHub redirects to the place where a log is stored. */
  function answerLog(path: string, response: ServerResponse) {
    const [, name, job, isStored] = /^\/repos\/acme\/([^/]+)\/actions\/jobs\/(\d+)\/logs(\/stored)?$/.exec(path) ?? [];
    const log = repositories.get(name)?.logs.get(Number(job));
    if (!job) faults.push(`There is no ${path}.`);
    state.requests.push(path);
    if (!log) return response.writeHead(410).end();
    if (!isStored) return response.writeHead(302, { location: `http://api.github.localhost${path}/stored` }).end();
    return Readable.from(log).pipe(response.writeHead(200, { "content-type": "text/plain" }));
  }

  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url);
    if (state.isDown) response.writeHead(502).end();
    else if (pathname === "/graphql") void answerQuery(request, response);
    else answerLog(pathname, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  /** A script that runs the real gh with a made-up token. gh reaches `github.localhost` without TLS, and only through here. */
  const ghScript = (gh: string, home: string) => `#!/bin/sh
exec env -i HOME='${home}' PATH="$PATH" GH_TOKEN=made-up GH_TELEMETRY=0 GH_NO_UPDATE_NOTIFIER=1 \\
  HTTP_PROXY=${proxy} HTTPS_PROXY=${proxy} '${gh}' "$@"
`;
  return Object.assign(state, { repositories, faults, ghScript, close: () => server.close().closeAllConnections() });
}
