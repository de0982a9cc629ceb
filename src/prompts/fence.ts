/** Put untrusted text between tags. It is kept verbatim, except that it cannot open or close one of our fences. */
export function fence(
  tag: "objective" | "claim" | "output" | "findings" | "changes",
  text: string,
  gap = "\n",
): string {
  const escaped = text.replace(/<(?=\s*\/?\s*(?:objective|claim|output|findings|changes)\s*[>\s/])/gi, "&lt;");
  return `<${tag}>${gap}${escaped}${gap}</${tag}>`;
}
