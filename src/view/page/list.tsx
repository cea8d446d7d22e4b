import { type FC, useEffect } from "hono/jsx/dom";
import { dollars } from "../../base/text.ts";
import type { List } from "../review/routes.ts";
import type { Row } from "../review/rows.ts";
import { capital, when } from "./format.ts";
import { usePolled } from "./poll.ts";
import { linkTo, useTitle } from "./route.ts";
import { Branches, Standing } from "./standing.tsx";

const Line: FC<{ row: Row; isLost: boolean }> = ({ row, isLost }) => (
  <li class="row">
    <Standing row={row} isLost={isLost} />
    <div>
      <a href={linkTo(row.name)}>
        <bdi>{row.title}</bdi>
      </a>
      <p class="note" dir="auto">
        {row.note}
      </p>
      {row.branch && (
        <small>
          <Branches row={row} />
        </small>
      )}
    </div>
    <small>
      {row.at > 0 && <time>{when(row.at)}</time>}
      <span>{dollars(row.costUsd)}</span>
    </small>
  </li>
);

const Group: FC<{ title: string; rows: Row[]; isLost: boolean }> = ({ title, rows, isLost }) => (
  <section aria-label={capital(title)}>
    <h2>
      {capital(title)} <span class="count">{rows.length}</span>
    </h2>
    <ul class="card rows">
      {rows.map((row) => (
        <Line key={row.name} row={row} isLost={isLost} />
      ))}
    </ul>
  </section>
);

/** Every loop of the repository. */
export const LoopList: FC<{ isLost: boolean }> = ({ isLost }) => {
  const list = usePolled<List>("loops");
  const loops = list?.loops ?? [];
  const waiting = loops.filter(({ group }) => group === "needs you").length;
  useTitle(`${waiting > 0 ? `(${waiting}) ` : ""}${list?.project ?? "Loops"}`);
  // If there is only one loop, the address with no hash opens that loop.
  useEffect(() => {
    if (!location.hash && loops[0]) location.replace(loops.length === 1 ? linkTo(loops[0].name) : "#/");
  }, [loops.length]);
  return (
    <main class="list">
      <h1>{list ? `Loops of ${list.project}` : "Loops"}</h1>
      {list?.problem && <p class="alert">{list.problem}</p>}
      {list && loops.length === 0 && (
        <p class="muted">
          There is no loop to show. Type <code>/loop_start &lt;goal&gt;</code> in OpenCode, and it appears here.
        </p>
      )}
      {[...new Set(loops.map(({ group }) => group))].map((title) => (
        <Group key={title} title={title} rows={loops.filter(({ group }) => group === title)} isLost={isLost} />
      ))}
    </main>
  );
};
