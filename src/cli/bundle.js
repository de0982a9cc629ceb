// Bundles the goalpost command for Node 20. Each subcommand is a chunk of its own, so `list` does not load the gates.
import { cpSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const KEEP_MS = 7 * 24 * 60 * 60_000;

function removeOldBundles(cache) {
  for (const path of readdirSync(cache).map((name) => join(cache, name)))
    if (statSync(path, { throwIfNoEntry: false })?.mtimeMs < Date.now() - KEEP_MS)
      rmSync(path, { recursive: true, force: true });
}

/** The folder appears whole or not at all, also when several processes make it at once. */
export async function bundle(root, folder) {
  removeOldBundles(dirname(folder));
  const draft = mkdtempSync(`${folder}-`);
  try {
    await build({
      absWorkingDir: root,
      entryPoints: ["src/cli/main.ts"],
      outdir: draft,
      outExtension: { ".js": ".mjs" },
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      target: "node20",
      mainFields: ["module", "main"],
      // Inside pi, typebox is pi's own, and pi warns of a package that installs a copy under that name.
      alias: { typebox: "cli-typebox" },
      banner: {
        js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
      },
      logLevel: "silent",
    });
    for (const name of ["probes", "watchers"])
      cpSync(join(root, "src/suites", name), join(draft, name), { recursive: true });
    if (!existsSync(join(folder, "main.mjs"))) rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(join(folder, "main.mjs"))) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
