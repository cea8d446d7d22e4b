import type { FC } from "hono/jsx/dom";
import type { FailedAttempt } from "../../../loop/store/journal.ts";
import { addressOf } from "../route.ts";
import { OldAndNew } from "./old-and-new.tsx";

export const Place: FC<{ file?: string; line?: number }> = ({ file, line }) =>
  file ? <code class="muted">{line ? `${file}:${line}` : file}</code> : null;

const fileNameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** The server finds a loop's log by the file's name. */
export const LogLinks: FC<{ name: string; logs?: string[] }> = ({ name, logs = [] }) => (
  <>
    {logs.map(fileNameOf).map((file) => (
      <p>
        <a href={`${addressOf(name)}/logs/${encodeURIComponent(file)}`} target="_blank" rel="noreferrer">
          The whole log: {file}
        </a>
      </p>
    ))}
  </>
);

/** The failed tests and findings of an attempt. */
export const Faults: FC<{ name: string; failure: FailedAttempt }> = ({
  name,
  failure: { faults, count, log, logs = log ? [log] : [] },
}) => (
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
    {logs.length > 0 && (
      <li>
        <LogLinks name={name} logs={logs} />
      </li>
    )}
  </ul>
);
