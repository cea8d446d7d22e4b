import type { FC } from "hono/jsx/dom";
import type { Standing } from "../../../loop/requirements/requirements.ts";
import type { SpecFile, TestState } from "../../../verify/requirements/spec.ts";
import { useFetched } from "../poll.ts";
import { addressOf } from "../route.ts";
import { Card, Fold } from "./cards.tsx";

const TONES: Record<Standing["status"], string> = {
  met: "done",
  unmet: "failed",
  unverified: "paused",
  waived: "paused",
  pending: "stopped",
};

const STATES: Record<TestState, string> = {
  passed: "passes",
  failed: "fails",
  "not loaded": "does not load",
  "not run": "did not run",
};

const Source: FC<{ name: string; requirement: Standing }> = ({ name, requirement }) => {
  const files = useFetched<SpecFile[]>(`${addressOf(name)}/requirements/${encodeURIComponent(requirement.key)}`);
  if (typeof files === "string") return <p class="muted">{files}</p>;
  return (
    <div>
      {files.map(({ path, content }) => (
        <div class="fault">
          <code class="muted">{path}</code>
          <pre>{content}</pre>
        </div>
      ))}
    </div>
  );
};

const Results: FC<{ requirement: Standing }> = ({ requirement: { tests, results } }) => (
  <ul>
    {tests.map((title) => {
      const result = results.find((each) => each.title === title);
      return (
        <li>
          <b>
            <bdi>{title}</bdi>
          </b>
          {result && `: before the change it ${STATES[result.before]}, and after it ${STATES[result.after]}.`}
          {result?.failure && <pre class="fault">{result.failure}</pre>}
        </li>
      );
    })}
  </ul>
);

const Summary: FC<Standing> = ({ status, keeps, text, why }) => (
  <>
    <span class="pill" data-phase={TONES[status]}>
      {status}
    </span>{" "}
    {keeps && "Must not change: "}
    <bdi>{text}</bdi> {why && <small>{why}</small>}
  </>
);

export const Requirements: FC<{ name: string; all: Standing[]; count: string }> = ({ name, all, count }) => (
  <Card title="Requirements" heading={`Requirements: ${count}`}>
    {all.map((requirement) => (
      <Fold key={requirement.key} kind="requirement" summary={<Summary {...requirement} />}>
        {requirement.quote && (
          <p class="prose muted">
            The goal says: <q>{requirement.quote}</q>
          </p>
        )}
        {requirement.tests.length > 0 ? <Results requirement={requirement} /> : <p>It has no test.</p>}
        {requirement.tests.length > 0 && <Source name={name} requirement={requirement} />}
      </Fold>
    ))}
  </Card>
);
