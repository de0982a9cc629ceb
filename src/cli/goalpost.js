#!/usr/bin/env node
// Starts the goalpost command. Node does not run TypeScript from node_modules, and a build at install time would make an
// install from git fetch pi first. So the first start bundles the source into the user's cache, and later ones reuse that.
import { createRequire } from "node:module";

// An import of node:fs would also load its streams and promises.
const require = createRequire(import.meta.url);
const { accessSync, constants, existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync } = require("node:fs");
const { homedir, tmpdir } = require("node:os");
const { basename, dirname, isAbsolute, join, resolve } = require("node:path");

const ROOT = resolve(import.meta.dirname, "../..");

/** Differs for each install, and after each edit in a checkout. pnpm's installs share their files, but no folder. */
function sourceKey() {
  const [{ ino }, { ctimeMs }] = [lstatSync(ROOT), lstatSync(join(ROOT, "package.json"))];
  const isInstalled = basename(dirname(ROOT)) === "node_modules";
  return `${ino}-${isInstalled ? ctimeMs : ctimeMs + require("../change-stamp.cjs").changeStamp(join(ROOT, "src"))}`;
}

function cacheFolder() {
  try {
    // A relative one, as from an empty HOME, would be in the user's project.
    const { XDG_CACHE_HOME = "" } = process.env;
    const folder = join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : resolve("/", homedir(), ".cache"), "pi-goalpost");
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

const main = join(cacheFolder(), sourceKey(), "main.cjs");
try {
  if (!existsSync(main)) await (await import("./bundle.js")).bundle(ROOT, dirname(main));
} catch (error) {
  console.error(`goalpost: This install cannot start. Install it again, with its dependencies.\n${error.message}`);
  process.exit(2);
}
require(main);
