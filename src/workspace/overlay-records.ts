// The records of overlays that are in place. Every start of pi looks here, so this file imports next to nothing.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isAlive, type Owner } from "./owner.ts";

export interface Place {
  /** Our folder in pi's agent folder. */
  home: string;
  cwd: string;
}

export interface OverlayRecord {
  file: string;
  owner: Owner;
  top: string;
  /** Finds the checkout after its folder was renamed. Release 1.1 did not record it. */
  identity?: string;
  /** The name of the store that holds the files. */
  store: string;
  /** The files that it has replaced. Release 1.1 did not record them here. */
  changes?: { path: string }[];
}

/** The root of the checkout that holds the folder. */
export function checkoutOf(cwd: string): string | undefined {
  if (!existsSync(cwd)) return undefined;
  for (let folder = realpathSync.native(cwd); ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

/** The device is left out, since its number can change when the machine restarts. */
export function identityOf(top: string): string {
  const { ino, birthtimeNs, ctimeNs } = statSync(top, { bigint: true });
  // Where Node cannot ask for the time of birth, it gives that of the last change.
  return `${ino}-${birthtimeNs === ctimeNs ? 0 : birthtimeNs}`;
}

/** Whether a newer folder, such as a fresh clone, has taken the checkout's place. Some file systems renumber theirs. */
export const isReplaced = ({ identity }: OverlayRecord, top: string): boolean =>
  identity !== undefined && identity.split("-")[1] !== identityOf(top).split("-")[1];

export const recordsFolder = (home: string): string => join(home, "overlays");

function recordsIn(folder: string): OverlayRecord[] {
  return (existsSync(folder) ? readdirSync(folder).sort() : []).flatMap((name) => {
    const file = join(folder, name);
    try {
      const record = JSON.parse(readFileSync(file, "utf8"));
      const { id, top } = record.store;
      return name.startsWith(".") ? [] : [{ ...record, file, ...(id && { store: id, top }) }];
    } catch {
      // It has just been removed.
      return [];
    }
  });
}

/** Those of every checkout, oldest first. The first folder is where release 1.1 kept them. */
export const overlayRecords = (home: string): OverlayRecord[] =>
  [join(home, "gates-running"), recordsFolder(home)].flatMap(recordsIn);

export function overlaysAt({ home, cwd }: Place): OverlayRecord[] {
  const records = overlayRecords(home);
  const top = records.length ? checkoutOf(cwd) : undefined;
  return top ? records.filter((record) => record.top === top || record.identity === identityOf(top)) : [];
}

/** Whether a process died with other files in this checkout. `withCheckout` brings the right ones back. */
export const hasInterruptedOverlay = (place: Place): boolean => overlaysAt(place).some(({ owner }) => !isAlive(owner));
