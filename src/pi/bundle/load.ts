// pi's loader spends about a millisecond on each module at every start, and seconds on all of them at the first, as in
// a CI job. So the machinery runs from one file, which is kept with V8's code for it until the source changes.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import * as ai from "@earendil-works/pi-ai";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import * as typebox from "typebox";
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
  "typebox/value": typeboxValue,
};

const building = (): Promise<typeof import("./build.ts")> => import("./build.ts");

async function fromBundle(rootUrl: URL): Promise<Machinery> {
  const root = fileURLToPath(rootUrl);
  const bundle = join(root, "node_modules/.cache/pi-goalpost-extension", `${changeStamp(join(root, "src"))}.js`);
  const compiled = `${bundle}.v8`;
  if (!existsSync(bundle)) await (await building()).writeBundle(root, bundle);
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  const script = new Script(readFileSync(bundle, "utf16le"), { filename: bundle, cachedData });
  const require = createRequire(import.meta.url);
  const code: Machinery = script.runInThisContext()((name: string) => PEERS[name] ?? require(name), rootUrl);
  if (cachedData && !script.cachedDataRejected) return code;
  let keeping: Promise<void> | undefined;
  const keep = async (): Promise<void> => (await building()).writeCached(compiled, script.createCachedData());
  return { ...code, keepCompiled: () => (keeping ??= keep().catch(() => {})) };
}

/** The bundle is only a cache. An install that cannot make one, such as a read-only one, runs its source. */
export function loadMachinery(): Promise<Machinery> {
  const fromSource = (): Promise<Machinery> => import("../machinery.ts");
  // In the Bun binary of pi 0.87, only pi's loader finds our dependencies.
  return process.versions.bun ? fromSource() : fromBundle(new URL("../../..", import.meta.url)).catch(fromSource);
}
