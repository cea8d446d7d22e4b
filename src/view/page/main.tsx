import { type FC, render } from "hono/jsx/dom";
import { Functions } from "./chart/functions.tsx";
import { Inspector } from "./chart/inspector.tsx";
import { LoopList } from "./list.tsx";
import { LoopPage } from "./loop.tsx";
import { useTrouble } from "./poll.ts";
import { type Route, useRoute } from "./route.ts";
import { restoreTheme, switchTheme } from "./theme.ts";

const LOST =
  "The server does not answer, so this page may be out of date. Trying again. For a new address, use /loop_inspect or loopcraft view.";

const Masthead: FC<{ route: Route; isLost: boolean }> = ({ route, isLost }) => (
  <header class="masthead bar">
    <img src="icon.svg" alt="" width="24" height="24" />
    <b>LoopCraft</b>
    <nav aria-label="Views">
      <a href="#/" aria-current={route.view === "loops" ? "page" : undefined}>
        Loops
      </a>
      <a href="#/functions" aria-current={route.view === "functions" ? "page" : undefined}>
        Functions
      </a>
    </nav>
    <span class="link" data-phase={isLost ? "failed" : "done"}>
      {isLost ? "Offline" : "Connected"}
    </span>
    <Inspector loop={route.view === "loop" ? route.name : undefined} />
    <button type="button" aria-label="Switch between light and dark" onClick={switchTheme}>
      ◐
    </button>
  </header>
);

const App: FC = () => {
  const route = useRoute();
  const { isLost = false, problem } = useTrouble();
  const trouble = isLost ? LOST : problem;
  return (
    <div class="app column">
      <Masthead route={route} isLost={isLost} />
      <div role="alert">{trouble && <p class="alert">{trouble}</p>}</div>
      {route.view === "loops" && <LoopList isLost={isLost} />}
      {route.view === "functions" && <Functions />}
      {route.view === "loop" && <LoopPage key={route.name} name={route.name} tab={route.tab} isLost={isLost} />}
    </div>
  );
};

restoreTheme();
render(<App />, document.getElementById("app") as HTMLElement);
