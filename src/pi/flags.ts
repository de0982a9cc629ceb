// The --goal flags, and what pi does with them before any session starts.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { voidReceipt } from "../engine/receipts.ts";
import { OPTIONS } from "../gates/configure.ts";
import { listFlags } from "../options/table.ts";
import { BAD_USAGE } from "../report/exit-code.ts";
import { resolveUserPath } from "../util/paths.ts";
import { readArgv, watchStdin } from "./host/argv.ts";
import { exitWith, hasSessionStarted, isPiCommandLine } from "./host/process.ts";

/** Returns their names. */
export function registerFlags(pi: ExtensionAPI): string[] {
  const flags = listFlags(OPTIONS);
  for (const [name, { value, help, repeats }] of Object.entries(flags))
    pi.registerFlag(name, { description: repeats ? `${help} (repeats)` : help, type: value ? "string" : "boolean" });
  return Object.keys(flags);
}

export function watchStartUp(): void {
  const { isMalformed, values } = readArgv(process.argv.slice(2));
  watchStdin();
  if (!isPiCommandLine()) return;
  // pi's code for that is 1, which here means a provider error.
  if (isMalformed) exitWith((piCode) => (piCode === 1 ? BAD_USAGE : piCode));
  // Whatever pi rejects, it exits without starting a session.
  process.once("exit", () => {
    if (!hasSessionStarted()) for (const path of values.report ?? []) voidReceipt(resolveUserPath(process.cwd(), path));
  });
}
