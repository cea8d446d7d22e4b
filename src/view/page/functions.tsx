import type { FC } from "hono/jsx/dom";
import type { FunctionView } from "../overview.ts";

const Row: FC<{ run: FunctionView; several: boolean }> = ({ run, several }) => (
  <li class="function">
    <h3 class="name">
      |{run.name}|
      <span class="pill" data-phase={run.phase}>
        {run.phase}
      </span>
      {several && <small title={run.session}>session …{run.session.slice(-6)}</small>}
    </h3>
    <dl>
      {Object.entries({ gate: run.gate, until: run.until, "waits for": run.unmet.join(", ") })
        .filter(([, condition]) => condition)
        .map(([label, condition]) => (
          <div data-label={label}>
            <dt>{label}</dt>
            <dd>{condition}</dd>
          </div>
        ))}
    </dl>
  </li>
);

export const Functions: FC<{ functions: FunctionView[] }> = ({ functions }) => {
  const several = new Set(functions.map(({ session }) => session)).size > 1;
  return (
    <section class="card functions" aria-label="Functions">
      <h2>Functions</h2>
      {functions.length === 0 && <p class="muted">None is in use. Begin a message with |name| to activate one.</p>}
      <ul>
        {functions.map((run) => (
          <Row run={run} several={several} />
        ))}
      </ul>
    </section>
  );
};
