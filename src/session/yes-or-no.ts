const YES =
  /^(y|yes|yeah|yep|yup|ok|okay|sure|approved?|i approve|confirm(ed)?|agreed?|go|go ahead|go for it|go on|do it|proceed|continue|lgtm|looks good( to me)?|sounds good|ship it|好的?|好啊|好吧|行|可以|同意|批准|确认|是的?|对|没问题|继续|开始吧?|执行吧?|👍)$/;
const POLITE = /^(please|thanks|thank you|谢谢|请)$/;
const NO =
  /^(n|no|nope|nah|no no|no way|no thanks|wait|no wait|wait a (minute|moment|second)|stop|not yet|not now|hold on|hang on|cancel|abort|don'?t|do not|reject(ed)?|不|不要|不行|不对|不是|不用|不同意|不可以|别|先别|等等|等一下|稍等|停|停止|取消|还不行)$/;

/** Returns "yes" if the whole message is a yes, "no" if the message begins with a refusal, and "other" otherwise. */
export function yesOrNo(message: string): "yes" | "no" | "other" {
  const clauses = message
    .toLowerCase()
    .replaceAll("’", "'")
    .split(/[,.!;:"\n，。！；：、…—]|\s-\s/)
    .map((clause) => clause.trim().replace(/^please | please$/, ""))
    .filter((clause) => clause && !POLITE.test(clause));
  if (NO.test(clauses[0]?.replace(/[?？]$/, "") ?? "")) return "no";
  const agrees = (clause: string): boolean => YES.test(clause) || YES.test(clause.replace(/^(yes|ok|okay|sure) /, ""));
  return clauses.length > 0 && clauses.every(agrees) ? "yes" : "other";
}
