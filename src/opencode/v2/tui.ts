import type { Plugin } from "@opencode/plugin/tui";
import { sidebar } from "../sidebar-element.ts";
import { type Navigation, RPC, type Toast } from "./rpc.ts";

type On = <Data>(type: string, hear: (event: { data: Data; location?: { directory: string } }) => void) => () => void;

/** The plugin's part in the TUI: the sidebar, and what the part in the server asks it to show. */
export function setup(context: Plugin.Context): () => void {
  const { ui, data } = context;
  const on = data.on as On;
  const shownSession = (): string | undefined => {
    const route = ui.router.current();
    return route.type === "session" ? route.sessionID : undefined;
  };
  const render = ({ sessionID }: { sessionID: string }): never =>
    sidebar(
      () => data.session.get(sessionID)?.metadata,
      () => {
        const { text } = context.theme;
        const { success, warning, info } = text.feedback;
        return {
          text: text.base,
          textMuted: text.muted,
          accent: info.base,
          success: success.base,
          warning: warning.base,
        };
      },
    ) as never;
  const undo = [
    ui.slot({ append: "sidebar.content", render }),
    on<Toast>(`rpc.${RPC.id}.toast`, ({ data: { checkout, ...toast }, location }) => {
      const here = [data.location.default().directory, data.session.get(shownSession() ?? "")?.location.directory];
      if (here.some((dir) => dir && (dir === checkout || dir === location?.directory))) ui.toast.show(toast);
    }),
    on<Navigation>(`rpc.${RPC.id}.navigate`, ({ data: { from, to } }) => {
      if (shownSession() === from) ui.router.navigate({ type: "session", sessionID: to });
    }),
  ];
  return (): void => {
    for (const each of undo) each();
  };
}
