import type { FC } from "hono/jsx/dom";
import { counted } from "../../base/text.ts";
import type { Row } from "../review/rows.ts";

/** A loop's phase. While the server does not answer, the phase is marked as "last seen". */
export const Standing: FC<{ row: Row; isLost: boolean }> = ({ row: { standing, flags, group }, isLost }) => {
  const isStale = isLost && group !== "past";
  const isFlagged = flags > 0 && standing === "done";
  return (
    <span class="pill" data-phase={isStale ? "stopped" : isFlagged ? "paused" : standing.replace(" ", "_")}>
      {isStale && "last seen: "}
      {standing}
      {flags > 0 && `, ${counted(flags, "flag")}`}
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
export const Branches: FC<{ row: Row }> = ({ row: { branch, base, isBackground, pullRequest } }) =>
  isBackground ? (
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
