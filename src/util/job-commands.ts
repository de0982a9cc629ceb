// Keeps text that we print from giving a command to a job of GitHub Actions.

/**
 * GitHub Actions obeys a line that starts with "::", and "##[" anywhere in a line. Its own switch for turning that off
 * is not safe with two streams, which it reads in no fixed order. So those marks are broken up.
 */
export const defuseCommands = (text: string): string =>
  text.replace(/^([^\S\n]*):(?=:)/gm, "$1: ").replaceAll("##[", "## [");
