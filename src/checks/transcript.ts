const LIMIT = 32_000_000;
/** The memory that a line takes beyond its characters. */
const LINE_COST = 64;
const RESULT_LINE = /^(\{"(Time|Action)"|test |running \d+ test|(not )?ok \d|1\.\.\d)/;

/** A check's lines, for the runners whose results are in their output. */
export class Transcript {
  readonly lines: string[] = [];
  private size = 0;
  private hasResults = false;

  add(line: string): void {
    this.size += line.length + LINE_COST;
    if (!this.isCut) this.lines.push(line);
    this.hasResults ||= RESULT_LINE.test(line);
  }

  get isCut(): boolean {
    return this.size > LIMIT;
  }

  /** A check whose results were cut off must not count as passed. */
  get incomplete(): string | undefined {
    return this.isCut && this.hasResults ? `its output is too long to read (over ${LIMIT / 1e6} MB)` : undefined;
  }
}
