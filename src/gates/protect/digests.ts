// The SHA-256 of files.
import { createHash } from "node:crypto";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { ABSENT, unless } from "../../util/files.ts";
import { paced } from "../../util/pace.ts";

const STREAMED_BYTES = 2 ** 20;

/** The digest of each path that exists. */
export async function digestFiles(
  cwd: string,
  paths: Iterable<string>,
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const digests = new Map<string, string>();
  async function digest(path: string): Promise<unknown> {
    const file = resolve(cwd, path);
    const stats = unless(ABSENT, () => statSync(file));
    // Opening a named pipe would hang.
    if (!stats?.isFile()) return stats && digests.set(path, "not a file");
    const hash = createHash("sha256");
    if (stats.size <= STREAMED_BYTES) hash.update(readFileSync(file));
    else for await (const chunk of createReadStream(file, { signal })) hash.update(chunk);
    return digests.set(path, hash.digest("base64url"));
  }
  await paced(paths, digest, signal);
  return digests;
}
