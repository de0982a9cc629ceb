// Marking untrusted text in a prompt, so that a model can tell it from our own words.

/** The text as it is, except that it cannot open or close one of our fences. */
export const defuse = (text: string): string =>
  text.replace(/<(?=\s*\/?\s*(?:objective|claim|output|findings|changes|user)\s*[>\s/])/gi, "&lt;");

/** Put untrusted text between tags. */
export function fence(
  tag: "objective" | "claim" | "output" | "findings" | "changes" | "user",
  text: string,
  gap = "\n",
): string {
  return `<${tag}>${gap}${defuse(text)}${gap}</${tag}>`;
}
