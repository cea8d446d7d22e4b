import type { FC } from "hono/jsx/dom";
import type { FailedAttempt } from "../../../loop/store/journal.ts";
import { addressOf } from "../route.ts";
import { OldAndNew } from "./old-and-new.tsx";

export const Place: FC<{ file?: string; line?: number }> = ({ file, line }) =>
  file ? <code class="muted">{line ? `${file}:${line}` : file}</code> : null;

/** `log` has the paths of one or more logs, with ", " between them. */
export const LogLinks: FC<{ name: string; log?: string }> = ({ name, log = "" }) => (
  <>
    {log.match(/[^/]+\.log(?=, |$)/g)?.map((file) => (
      <p>
        <a href={`${addressOf(name)}/logs/${encodeURIComponent(file)}`} target="_blank" rel="noreferrer">
          The whole log: {file}
        </a>
      </p>
    ))}
  </>
);

/** The failed tests and findings of an attempt. */
export const Faults: FC<{ name: string; failure: FailedAttempt }> = ({ name, failure: { faults, count, log } }) => (
  <ul class="faults">
    {faults.map((fault) => (
      <li class="fault">
        <p>
          <b>
            <bdi>{fault.name || fault.source}</bdi>
          </b>{" "}
          <Place file={fault.file} line={fault.line} />
        </p>
        <pre>{fault.message}</pre>
        <OldAndNew old={fault.old} now={fault.new} />
      </li>
    ))}
    {count > faults.length && <li>and {count - faults.length} more</li>}
    {log && (
      <li>
        <LogLinks name={name} log={log} />
      </li>
    )}
  </ul>
);
