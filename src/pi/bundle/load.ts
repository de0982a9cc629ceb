// pi's loader spends about a millisecond on each module at every start, and seconds on all of them at the first, as in
// a CI job. So the machinery runs from one file, which is kept with V8's code for it until the source changes.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import * as ai from "@earendil-works/pi-ai";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import * as typebox from "typebox";
import * as typeboxCompile from "typebox/compile";
import * as typeboxValue from "typebox/value";
import { changeStamp } from "../../change-stamp.cjs";
import type * as machinery from "../machinery.ts";

export type Machinery = typeof machinery & {
  /** V8 compiles a function at its first call. Keep what it has compiled by now, if nothing is kept yet. */
  keepCompiled?(): Promise<void>;
};

/** Only pi's loader can find these, so the bundle is handed them. */
const PEERS: Record<string, unknown> = {
  "@earendil-works/pi-ai": ai,
  "@earendil-works/pi-coding-agent": agent,
  "@earendil-works/pi-tui": tui,
  typebox,
  "typebox/compile": typeboxCompile,
  "typebox/value": typeboxValue,
};

const ROOT_URL = new URL("../../..", import.meta.url);
const ROOT = fileURLToPath(ROOT_URL);

const building = (): Promise<typeof import("./build.ts")> => import("./build.ts");

function runBundle(bundle: string): Machinery {
  const compiled = `${bundle}.v8`;
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  const script = new Script(readFileSync(bundle, "utf16le"), { filename: bundle, cachedData });
  const require = createRequire(import.meta.url);
  const code: Machinery = script.runInThisContext()((name: string) => PEERS[name] ?? require(name), ROOT_URL);
  if (cachedData && !script.cachedDataRejected) return code;
  let keeping: Promise<void> | undefined;
  const keep = async (): Promise<void> => (await building()).writeCached(compiled, script.createCachedData());
  return { ...code, keepCompiled: () => (keeping ??= keep().catch(() => {})) };
}

async function fromCache(): Promise<Machinery> {
  const bundle = join(ROOT, "node_modules/.cache/pi-goalpost-extension", `${changeStamp(join(ROOT, "src"))}.js`);
  if (!existsSync(bundle)) await (await building()).writeBundle(ROOT, bundle);
  try {
    return runBundle(bundle);
  } catch (error) {
    // It is damaged, and the next start makes it again.
    rmSync(bundle, { force: true });
    throw error;
  }
}

/** The bundle is only a cache. Where there can be none, as in a read-only install, the source runs. */
export function loadMachinery(): Promise<Machinery> {
  const fromSource = (): Promise<Machinery> => import("../machinery.ts");
  // What root left in a user's install would stop that user from upgrading it.
  const isOurs = statSync(ROOT).uid === (process.geteuid?.() ?? 0);
  // In the Bun binary of pi 0.87, only pi's loader finds our dependencies.
  return isOurs && !process.versions.bun ? fromCache().catch(fromSource) : fromSource();
}
