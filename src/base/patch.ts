/** One file of an `apply_patch` call, written as the equivalent `write` or `edit` call. */
export interface PatchedFile {
  tool: "write" | "edit";
  args: { filePath: string; content?: string; oldString?: string; newString?: string };
  movedTo?: string;
}

const side = (lines: string[], marks: string): string =>
  lines.flatMap((line) => (marks.includes(line[0] ?? "@") ? line.slice(1) : [])).join("\n");

export function filesOfPatch(patchText: unknown): PatchedFile[] {
  return String(patchText)
    .split(/^\*\*\* (?=\w+ File:)/m)
    .slice(1)
    .map((section): PatchedFile => {
      const [head = "", ...lines] = section.split(/\r?\n/);
      const filePath = head.slice(head.indexOf(":") + 1).trim();
      const movedTo = /^\*\*\* Move to:(.+)$/m.exec(section)?.[1]?.trim();
      if (head.startsWith("Add"))
        return { tool: "write", args: { filePath, content: `${side(lines, "+")}\n` }, movedTo };
      return { tool: "edit", args: { filePath, oldString: side(lines, " -"), newString: side(lines, " +") }, movedTo };
    });
}
