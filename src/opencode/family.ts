/** Tracks the parent of each session. A subagent's session is a child of the session that started it. */
export class Family {
  private readonly parents = new Map<string, string | undefined>();
  /** The children that LoopCraft made itself. */
  private readonly own = new Set<string>();

  knows(session: string): boolean {
    return this.parents.has(session);
  }

  add(session: string, parent: string | undefined, whose?: "ours"): void {
    this.parents.set(session, parent);
    if (whose) this.own.add(session);
  }

  remove(session: string): void {
    this.parents.delete(session);
  }

  /** The session, its parent, and so on. */
  lineage(session: string): string[] {
    const parent = this.parents.get(session);
    return [session, ...(parent ? this.lineage(parent) : [])];
  }

  rootOf(session: string): string {
    return this.lineage(session).at(-1) ?? session;
  }

  /** Whether LoopCraft created this session or one of its ancestors. */
  isOurs(session: string): boolean {
    return this.lineage(session).some((each) => this.own.has(each));
  }
}
