// The SHA-256 of files.
import { createHash } from "node:crypto";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { ABSENT, ignoreErrors } from "../../util/files.ts";
import { paced } from "../../util/pace.ts";

const MOST_BYTES_READ_AT_ONCE = 2 ** 20;

async function digestFile(file: string, size: number, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  if (size <= MOST_BYTES_READ_AT_ONCE) return hash.update(readFileSync(file)).digest("base64url");
  for await (const chunk of createReadStream(file, { signal })) hash.update(chunk);
  return hash.digest("base64url");
}

/** The digest of each path that exists. */
export async function digestFiles(
  cwd: string,
  paths: Iterable<string>,
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const digests = new Map<string, string>();
  async function visit(path: string): Promise<void> {
    const file = resolve(cwd, path);
    const stats = ignoreErrors(ABSENT, () => statSync(file));
    if (!stats) return;
    // Opening a named pipe would hang.
    digests.set(path, stats.isFile() ? await digestFile(file, stats.size, signal) : "not a file");
  }
  await paced(paths, visit, signal);
  return digests;
}
