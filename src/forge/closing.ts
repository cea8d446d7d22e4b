const KEYWORD = String.raw`\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing))\b:?\s*`;
const REFERENCE = String.raw`(?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+|https?://\S+/(?:issues|pull)/\d+`;

/** A forge closes an issue for words such as "fixes #12" in a commit or a pull request. This keeps only the mention. */
export const closingNothing = (text: string): string =>
  text.replace(new RegExp(`(${KEYWORD})(${REFERENCE})`, "gi"), "$1(see $2)");
