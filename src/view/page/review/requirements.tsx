import { type FC, useState } from "hono/jsx/dom";
import type { Standing } from "../../../loop/requirements/requirements.ts";
import type { SpecFile, TestState } from "../../../verify/requirements/spec.ts";
import { useFetched } from "../poll.ts";
import { addressOf } from "../route.ts";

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

interface Props {
  name: string;
  requirement: Standing;
}

const Source: FC<Props> = ({ name, requirement }) => {
  const files = useFetched<SpecFile[]>(`${addressOf(name)}/requirements/${encodeURIComponent(requirement.key)}`);
  if (typeof files === "string") return <p class="muted">{files}</p>;
  return (
    <div>
      {files.map(({ path, content }) => (
        <div class="fault">
          <code class="place">{path}</code>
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

/** A test's source is fetched when its requirement is opened. */
const Item: FC<Props> = ({ name, requirement }) => {
  const [isOpen, setOpen] = useState(false);
  const { status, text, quote, why, tests, keeps } = requirement;
  return (
    <li>
      <details onToggle={(event: Event) => setOpen((event.currentTarget as HTMLDetailsElement).open)}>
        <summary>
          <span class="pill" data-phase={TONES[status]}>
            {status}
          </span>{" "}
          {keeps && "Must not change: "}
          <bdi>{text}</bdi> {why && <small>{why}</small>}
        </summary>
        {quote && (
          <p class="prose muted">
            The goal says: <q>{quote}</q>
          </p>
        )}
        {tests.length > 0 ? <Results requirement={requirement} /> : <p>It has no test.</p>}
        {isOpen && tests.length > 0 && <Source name={name} requirement={requirement} />}
      </details>
    </li>
  );
};

export const Requirements: FC<{ name: string; all: Standing[]; count: string }> = ({ name, all, count }) => (
  <section class="card lines requirements" aria-label="Requirements">
    <h2>Requirements: {count}</h2>
    <ul>
      {all.map((requirement) => (
        <Item key={requirement.key} name={name} requirement={requirement} />
      ))}
    </ul>
  </section>
);
