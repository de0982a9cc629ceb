// Recognising the secrets of the user's private files in other files, whatever else was edited around them.
import { createHash } from "node:crypto";
import { runGit } from "../git/git.ts";

/** Only digests are kept of one private file. This is stored, so its names keep their spelling. */
export interface SecretFile {
  path: string;
  values: string[];
  lines: string[];
}

/** The end of a name, and a quoted value or one word that ends the line. */
const ASSIGNMENT =
  /([\w-]{3,20})["']?[ \t]*[=:][ \t]*(?:"([^"\n]{4,})"|'([^'\n]{4,})'|([^\s"'()[\]{};]{4,200})(?=[ \t]*(?: #.*)?$))/gm;
/** In lower case, a plain "key" or "sortKey" is only a name for something. */
const SECRET_NAME = /(pass(word|wd|phrase)?|pwd|token|secret|auth|credentials?|(api|secret|private|access)[-_]?key)$/i;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/@]{4,})@/g;
const PLACEHOLDER = /^(change.?me|your[-_ ].*|x+|[<$].*|true|false|null|none|password|secret|postgres|.*\benv\..*)$/i;
/** In a lockfile, a package such as next-auth or minipass has a name like a secret's. */
const VERSION = /^[~^>=]*\d+\.\d+\.\d+(-[\w.]+)?$/;
/** A line of an environment file, or one that is a single long word, as in a file with a key. */
const VALUE_LINE = /^(?:(?:export )?[A-Z][A-Z\d_]*\s*=.*|[\w+/=.-]{20,})$/;
const LONG_WORD = /[A-Za-z\d]{12,}/g;

const digest = (text: string): string => createHash("sha256").update(text).digest("base64").slice(0, 16);

function splitLines(text: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean);
}

function listPasswords(text: string): string[] {
  const isSecretName = (name = ""): boolean => SECRET_NAME.test(name) || name.endsWith("KEY");
  const assignments = [...text.matchAll(ASSIGNMENT)].filter(([, name]) => isSecretName(name));
  const values = assignments.map((match) => match.slice(2).join(""));
  for (const [, password = ""] of text.matchAll(URL_PASSWORD)) values.push(password);
  return values.filter((value) => !PLACEHOLDER.test(value) && !VERSION.test(value));
}

/** A generated key has digits in several places, which a name seldom has. */
function listRandomWords(text: string): string[] {
  return (text.match(LONG_WORD) ?? []).filter((word) => /\d[A-Za-z]+\d/.test(word));
}

/** `texts` are the private files, by path. A value that a tracked file shows anyway is no secret. */
export async function findSecretFiles(repoRoot: string, texts: Map<string, string>): Promise<SecretFile[]> {
  const files = [...texts].map(([path, text]) => {
    const lines = splitLines(text);
    const valueLines = lines.filter((line) => VALUE_LINE.test(line));
    return { path, lines, values: [...listPasswords(text), ...valueLines.flatMap(listRandomWords)] };
  });
  const input = files.flatMap(({ values }) => values).join("\n");
  if (!input) return [];
  const search = ["grep", "--no-color", "--no-recurse-submodules", "-I", "-h", "-o", "-F", "-f", "-"];
  const shown = String(await runGit(repoRoot, search, { input, alsoOk: [1] }));
  return files.flatMap(({ path, lines, values }) => {
    const secrets = values.filter((value) => !shown.includes(value));
    return secrets.length ? [{ path, values: secrets.map(digest), lines: lines.map(digest) }] : [];
  });
}

/** The private file whose secret is in the text. It is a copy if at least half of its lines come from that file. */
export function findSecretSource(text: string, files: SecretFile[]): { path: string; isCopy: boolean } | undefined {
  const values = new Set([...listPasswords(text), ...listRandomWords(text)].map(digest));
  const source = files.find((file) => file.values.some((value) => values.has(value)));
  if (!source) return undefined;
  const lines = splitLines(text);
  const sourceLines = new Set(source.lines);
  const shared = lines.filter((line) => sourceLines.has(digest(line)));
  return { path: source.path, isCopy: 2 * shared.length >= lines.length };
}
