// Bundles machinery.ts as one function, which is given a `require` and the URL of the package.
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { writePrivately } from "../../workspace/write.ts";

const OPTIONS = {
  entryPoints: ["src/pi/machinery.ts"],
  bundle: true,
  packages: "external",
  platform: "node",
  target: "node22",
  supported: { "dynamic-import": false },
  // The nearest tsconfig.json may be that of the user's project.
  tsconfigRaw: {},
  banner: { js: '(function (require, __rootUrl) { "use strict"; const module = {};' },
  footer: { js: "return module.exports; });" },
  write: false,
  logLevel: "silent",
  logOverride: { "empty-import-meta": "error" },
} satisfies BuildOptions;

/** Probes and skills are found from the place of the source file that reads them. */
const keepingUrls = (root: string): Plugin => ({
  name: "source URLs",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const url = `new URL(${JSON.stringify(relative(root, path))}, __rootUrl).href`;
      return { loader: "ts", contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
    }),
});

/** The file is whole or absent, also after a power cut, or when several processes write it at once. */
export const writeCached = (file: string, data: Uint8Array): void => writePrivately(file, data, { flush: true });

export async function writeBundle(root: string, file: string): Promise<void> {
  const folder = dirname(file);
  // Other users must still be able to read the package's node_modules.
  mkdirSync(dirname(folder), { recursive: true });
  // The package may lie in the user's checkout.
  writePrivately(join(folder, ".gitignore"), "*\n");
  for (const path of readdirSync(folder).map((name) => join(folder, name)))
    if (/\.js(\.v8)?$/.test(path) && !path.startsWith(file)) rmSync(path, { force: true });
  // esbuild's process is left to end with ours. Its `stop` would hang every other build here, such as another session's.
  const { outputFiles } = await build({ ...OPTIONS, absWorkingDir: root, plugins: [keepingUrls(root)] });
  // V8 holds this text as UTF-16, and decoding UTF-8 would take longer than compiling it from the cache.
  writeCached(file, Buffer.from(`\uFEFF${outputFiles.map(({ text }) => text).join("")}`, "utf16le"));
}
