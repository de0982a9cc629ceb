#!/usr/bin/env node
// Starts the goalpost command. Node does not run TypeScript from node_modules, and a build at install time would make an
// install from git fetch pi first. So the first start bundles the source into the user's cache, and later ones reuse that.
import { accessSync, constants, existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const ROOT = resolve(import.meta.dirname, "../..");

function lastChange(path) {
  const stats = lstatSync(path);
  const inside = stats.isDirectory() ? readdirSync(path).map((name) => lastChange(`${path}/${name}`)) : [];
  return Math.max(stats.ctimeMs, ...inside);
}

/** Differs for each install, and after each edit in a checkout. */
function sourceKey() {
  const { ino, ctimeMs } = lstatSync(join(ROOT, "package.json"));
  const isInstalled = basename(dirname(ROOT)) === "node_modules";
  return `${ino}-${isInstalled ? ctimeMs : Math.max(ctimeMs, lastChange(join(ROOT, "src")))}`;
}

function cacheFolder() {
  try {
    const folder = resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-goalpost");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
    return folder;
  } catch {
    // A container may have no home that can be written to.
    const folder = mkdtempSync(join(tmpdir(), "goalpost-cli-"));
    process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
    return folder;
  }
}

const folder = join(cacheFolder(), sourceKey());
if (!existsSync(join(folder, "main.mjs"))) await (await import("./bundle.js")).bundle(ROOT, folder);
await import(pathToFileURL(join(folder, "main.mjs")).href);
