import type { TuiPlugin } from "@opencode-ai/plugin/tui";
import { sidebar } from "../sidebar-element.ts";

/** The plugin's part in the TUI: the sidebar. */
export const tui: TuiPlugin = async ({ slots, state, theme }) => {
  const sidebar_content = (_: unknown, props: { session_id: string }): object =>
    sidebar(
      () => state.session.get(props.session_id)?.metadata,
      () => theme.current,
    );
  slots.register({ order: 50, slots: { sidebar_content } });
};
