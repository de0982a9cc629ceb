// Hiding the values that a command gives to variables, in text that other people will read.

/** One word of a shell. A quotation may have lost its end when the text was cut short. */
const VALUE = /(?:\\?"(?:[^"\\\n]|\\[^\n])*"|'[^'\n]*'|["'][^`\n]*|\$\([^)\n]*\)|\\.|[^\s`;&|'"])+/;
const ASSIGNMENT = new RegExp(`(?<!\\w)([A-Za-z_]\\w*)=(?![=>])${VALUE.source}`, "g");
const VARIABLE_NAME = /^[A-Z_][A-Z\d_]*$/;
const SECRET_NAME = /pass|pwd|token|secret|key|auth|credential/i;
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]*:)[^\s/@]+(?=@)/g;
const HIDDEN = "…";

/** The names that the command gives a value to. An option such as `--reporter=dot` is not among them. */
export function listAssignedNames(command: string): string[] {
  return command.match(/(?<![\w-])[A-Za-z_]\w*(?==)/g) ?? [];
}

/** Hide the value in each NAME=value whose name `isHidden` accepts. A value may hold another, as in cmd='KEY=1 run'. */
export function hideValues(text: string, isHidden: (name: string) => boolean): string {
  return text.replace(ASSIGNMENT, (assignment, name: string) => {
    const value = assignment.slice(name.length + 1);
    return `${name}=${isHidden(name) ? HIDDEN : hideValues(value, isHidden)}`;
  });
}

/** Hide the values of environment variables and of options named like a secret, and the password in a URL. */
export function hideSecrets(text: string): string {
  const isHidden = (name: string): boolean => VARIABLE_NAME.test(name) || SECRET_NAME.test(name);
  return hideValues(text, isHidden).replace(URL_PASSWORD, HIDDEN);
}
