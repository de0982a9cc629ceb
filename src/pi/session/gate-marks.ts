// A mark is on disk while gates run, because a gate may move the project's files about. Any pi that starts in that
// project after a `kill -9` finds the mark, whichever session it opens.
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { StoreRef } from "../../goal/state.ts";
import type { Owner } from "../../workspace/owner.ts";

export interface GateMark {
  store: StoreRef;
  owner: Owner;
}

export const marksFolder = (): string => join(getAgentDir(), "goalpost", "gates-running");

export function marksFor(cwd: string): (GateMark & { path: string })[] {
  const folder = marksFolder();
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    const path = join(folder, name);
    try {
      const mark: GateMark = JSON.parse(readFileSync(path, "utf8"));
      return (realpathSync(cwd) + sep).startsWith(mark.store.top + sep) ? [{ ...mark, path }] : [];
    } catch {
      // It has just been removed, or was never finished, and then no gate had begun.
      return [];
    }
  });
}
