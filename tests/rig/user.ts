// What a user can do in a session, on either version of OpenCode.

export interface Choice {
  agent?: string;
  /** `provider/model` */
  model?: string;
  variant?: string;
}

export interface User {
  id: string;
  /** Takes the routes of the version that runs. */
  api(method: string, path: string, body?: object): Promise<unknown>;
  toasts: string[];
  /** Resolves when the turn is over. */
  say(text: string, choice?: Choice): Promise<unknown>;
  /** Gives the reply as the user reads it, with the commands to type. */
  command(name: string, args?: string, choice?: Choice): Promise<{ text: string; refused: boolean }>;
  /** All that the user has been shown, in the conversation and as toasts. */
  shown(): Promise<string>;
  /** Presses Esc. */
  abort(): Promise<unknown>;
  /** Resolves when the summary is made. */
  compact(): Promise<unknown>;
  info(): Promise<{ title: string; metadata?: Record<string, unknown> }>;
  update(changes: { title?: string; metadata?: object }): Promise<unknown>;
  remove(): Promise<unknown>;
  children(): Promise<{ id: string; agent: string }[]>;
  isBusy(session: string): Promise<boolean>;
  rejectPermission(): Promise<unknown>;
  answerQuestion(label: string): Promise<unknown>;
  dismissQuestion(): Promise<unknown>;
  /** Quits the project's instance of the plugin. */
  close(): Promise<void>;
}
