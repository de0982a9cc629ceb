// Bundles the goalpost command for Node 20. It is CommonJS, which Node loads faster.
import { cpSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const KEEP_MS = 7 * 24 * 60 * 60_000;

const OPTIONS = {
  entryPoints: ["src/cli/main.ts", "src/cli/subcommands.ts"],
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  target: "node20",
  supported: { "dynamic-import": false },
  mainFields: ["module", "main"],
  // Inside pi, typebox is pi's own, and pi warns of a package that installs a copy under that name.
  alias: { typebox: "cli-typebox" },
  define: { "import.meta.url": "__fileUrl", "import.meta.dirname": "__dirname" },
  banner: { js: '"use strict"; const __fileUrl = require("node:url").pathToFileURL(__filename).href;' },
  plugins: [
    {
      name: "subcommands apart",
      setup: ({ onResolve }) =>
        onResolve({ filter: /^\.\/subcommands\.ts$/ }, () => ({ path: "./subcommands.cjs", external: true })),
    },
  ],
  logLevel: "silent",
};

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
    await build({ ...OPTIONS, absWorkingDir: root, outdir: draft });
    // The code in src/suites reads its probes from folders beside itself.
    cpSync(join(root, "src/suites"), draft, { recursive: true, filter: (path) => !path.endsWith(".ts") });
    if (!existsSync(join(folder, "main.cjs"))) rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(join(folder, "main.cjs"))) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
