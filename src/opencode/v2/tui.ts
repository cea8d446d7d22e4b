import type { Plugin } from "@opencode/plugin/tui";
import { type Colours, sidebar } from "../sidebar-element.ts";
import { RPC, type TuiEvents } from "./rpc.ts";

type On = <Data>(type: string, hear: (event: { data: Data; location?: { directory: string } }) => void) => () => void;

/** The plugin's part in the TUI. It draws the sidebar, shows toasts, and switches sessions. */
export function setup(context: Plugin.Context): () => void {
  const { ui, data } = context;
  const on = data.on as On;
  const shownSession = (): string | undefined => {
    const route = ui.router.current();
    return route.type === "session" ? route.sessionID : undefined;
  };
  const colours = (): Colours => {
    const { base: text, muted: textMuted, feedback } = context.theme.text;
    const { success, warning, info } = feedback;
    return { text, textMuted, accent: info.base, success: success.base, warning: warning.base };
  };
  const render = ({ sessionID }: { sessionID: string }): never =>
    sidebar(() => data.session.get(sessionID)?.metadata, colours) as never;
  const undo = [
    ui.slot({ append: "sidebar.content", render }),
    on<TuiEvents["toast"]>(`rpc.${RPC.id}.toast`, ({ data: { checkout, ...toast }, location }) => {
      const here = [data.location.default().directory, data.session.get(shownSession() ?? "")?.location.directory];
      if (here.some((dir) => dir && (dir === checkout || dir === location?.directory))) ui.toast.show(toast);
    }),
    on<TuiEvents["navigate"]>(`rpc.${RPC.id}.navigate`, ({ data: { from, to } }) => {
      if (shownSession() === from) ui.router.navigate({ type: "session", sessionID: to });
    }),
  ];
  return (): void => {
    for (const each of undo) each();
  };
}
