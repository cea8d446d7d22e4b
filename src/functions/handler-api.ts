/** What a handler may read and do. Every call is synchronous. */
export interface FunctionContext {
  /** Adds text to the system prompt of the next call only. */
  inject(text: string): void;
  /** Raises a custom event for the observers of every running function. */
  emit(event: string): void;
  activate(name: string): void;
  deactivate(name: string): void;
  /** Asks for one more prompt at the next idle, within the limits. The agent is told the reason. */
  requestContinuation(reason?: string): void;
  /** This run's state, which starts as its params and is what `state_eq` reads. Values are stored as JSON. */
  state: { get(key: string): unknown; set(key: string, value: unknown): void };
  artifact: {
    read(name: string): string | null;
    write(name: string, text: string): void;
    append(name: string, text: string): void;
    exists(name: string): boolean;
  };
  query: {
    /** What the agent wrote in this turn. */
    lastMessage(): string | null;
    /** A key of another function's state. */
    state(name: string, key: string): unknown;
    artifacts(): string[];
  };
}

export interface ToolEvent {
  tool: string;
  args: Record<string, unknown>;
  output: string;
}

/** A `handlers:` module's default export, or its named exports. */
export interface FunctionHandlers {
  onToolAfter?(ctx: FunctionContext, event: ToolEvent): void | Promise<void>;
  onIdle?(ctx: FunctionContext): void | Promise<void>;
  /** True prompts again and false completes, unless the function has `continue_until`. */
  shouldContinue?(ctx: FunctionContext): boolean | Promise<boolean>;
}
