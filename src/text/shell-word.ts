/** The text as one word of a command, which a script and an interactive shell read alike. */
export const shellWord = (text: string): string =>
  /^[\w./:,+@%-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
