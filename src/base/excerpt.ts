/** Shortens text to `limit` characters: a quarter from the start and the rest from the end, with a note between. */
export function cut(text: string, limit: number, total: number = text.length): string {
  if (total <= limit) return text;
  const head = Math.floor(limit / 4);
  return `${text.slice(0, head)}\n[… ${total - limit} characters left out …]\n${text.slice(head - limit)}`;
}

/** The head and tail of a text of any length, in bounded memory. */
export class Excerpt {
  private kept = "";
  private total = 0;
  private readonly limit: number;

  constructor(limit: number) {
    this.limit = limit;
  }

  add(chunk: string): void {
    this.total += chunk.length;
    this.kept += chunk;
    if (this.kept.length > 3 * this.limit) this.kept = this.kept.slice(0, this.limit) + this.kept.slice(-this.limit);
  }

  text(): string {
    return cut(this.kept, this.limit, this.total);
  }
}
