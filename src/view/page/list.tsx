import { type FC, useEffect } from "hono/jsx/dom";
import { dollars } from "../../base/text.ts";
import type { List } from "../review/routes.ts";
import type { Row } from "../review/rows.ts";
import { capital, when } from "./format.ts";
import { usePolled } from "./poll.ts";
import { linkTo, useTitle } from "./route.ts";
import { Branches, Standing } from "./standing.tsx";

const Tries: FC<{ tries: Row[] }> = ({ tries }) => (
  <details class="tries">
    <summary>{tries.length === 1 ? "1 earlier try" : `${tries.length} earlier tries`}</summary>
    {tries.map(({ name, standing, at, costUsd }) => (
      <p key={name}>
        <a href={linkTo(name)}>{when(at)}</a>, {standing}, {dollars(costUsd)}
      </p>
    ))}
  </details>
);

const Line: FC<{ row: Row; tries: Row[]; isLost: boolean }> = ({ row, tries, isLost }) => (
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
      {tries.length > 0 && <Tries tries={tries} />}
    </div>
    <small>
      {row.at > 0 && <time>{when(row.at)}</time>}
      <span>{dollars(row.costUsd)}</span>
    </small>
  </li>
);

const Group: FC<{ title: string; rows: Row[]; all: Row[]; isLost: boolean }> = ({ title, rows, all, isLost }) => (
  <section aria-label={capital(title)}>
    <h2>
      {capital(title)} <span class="count">{rows.length}</span>
    </h2>
    <ul class="card rows">
      {rows.map((row) => (
        <Line key={row.name} row={row} tries={all.filter(({ tryOf }) => tryOf === row.name)} isLost={isLost} />
      ))}
    </ul>
  </section>
);

/** Every loop of the repository. */
export const LoopList: FC<{ isLost: boolean }> = ({ isLost }) => {
  const list = usePolled<List>("loops");
  const all = list?.loops ?? [];
  const loops = all.filter(({ tryOf }) => !all.some(({ name }) => name === tryOf));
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
        <Group
          key={title}
          title={title}
          rows={loops.filter(({ group }) => group === title)}
          all={all}
          isLost={isLost}
        />
      ))}
    </main>
  );
};
