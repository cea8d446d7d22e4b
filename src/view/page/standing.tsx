import type { FC } from "hono/jsx/dom";
import type { Row } from "../review/rows.ts";

/** A loop's phase. While the server does not answer, the phase is marked as "last seen". */
export const Standing: FC<{ row: Row; isLost: boolean }> = ({ row: { standing, caution, group }, isLost }) => {
  const isStale = isLost && group !== "past";
  const tone = caution && (standing === "done" || standing === "landed") ? "paused" : standing.replace(" ", "_");
  return (
    <span class="pill" data-phase={isStale ? "stopped" : tone}>
      {isStale && "last seen: "}
      {standing}
      {caution && `, ${caution}`}
    </span>
  );
};

const PullRequest: FC<NonNullable<Row["pullRequest"]>> = ({ url, state }) => (
  <span>
    {" · "}
    <a href={/^https?:\/\//.test(url) ? url : undefined} target="_blank" rel="noreferrer">
      pull request #{url.split("/").at(-1)}
    </a>
    , {state}
  </span>
);

/** A background loop's name and branches, or the branch that a loop in the checkout ran on. */
export const Branches: FC<{ row: Row }> = ({ row: { branch, base, pullRequest } }) =>
  base ? (
    <span>
      <code>{branch}</code> into <code>{base}</code>
      {pullRequest && <PullRequest {...pullRequest} />}
    </span>
  ) : (
    <span>
      in your checkout{branch && ", on "}
      {branch && <code>{branch}</code>}
    </span>
  );
