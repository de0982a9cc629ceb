// Naming a process in a file, so that another can tell whether it is still alive.
import { readFileSync } from "node:fs";
import { readOutputSync } from "./exec.ts";

export interface Owner {
  pid: number;
  /** Tells the process from a later one with the same pid. Windows has none. */
  startedAt?: string | undefined;
}

interface ProcessStatus {
  state: string;
  parent: number;
  startedAt: string | undefined;
}

/** For systems with no /proc, such as macOS. */
export function readStatusFromPs(pid: number): ProcessStatus | undefined {
  const args = ["-o", "stat=", "-o", "ppid=", "-o", "lstart=", "-p", String(pid)];
  const output = readOutputSync("/bin/ps", args, { LC_ALL: "C", TZ: "UTC" });
  const [state, parent, ...date] = output.trim().split(/[\s:]+/);
  return state ? { state, parent: Number(parent), startedAt: date.join("") } : undefined;
}

function readStatus(pid: number): ProcessStatus | undefined {
  if (process.platform === "win32") return undefined;
  if (process.platform !== "linux") return readStatusFromPs(pid);
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The fields that follow the program's name, which is in brackets and may hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { state: fields[0] ?? "", parent: Number(fields[1]), startedAt: fields[19] };
  } catch {
    return undefined;
  }
}

let self: Owner | undefined;

export function thisProcess(): Owner {
  self ??= { pid: process.pid, startedAt: readStatus(process.pid)?.startedAt };
  return self;
}

export function isAlive({ pid, startedAt }: Owner): boolean {
  try {
    // Signal 0 is not delivered. It only asks whether there is such a process.
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EPERM") return false;
  }
  const status = readStatus(pid);
  if (!status) return true;
  const isZombie = status.state.startsWith("Z");
  const isPidReused = startedAt !== undefined && startedAt !== status.startedAt;
  return !isZombie && !isPidReused;
}

export const isAnotherLiveProcess = (owner: Owner): boolean => owner.pid !== process.pid && isAlive(owner);

export function isAncestor(pid: number): boolean {
  let ancestor: number | undefined = process.ppid;
  while (ancestor && ancestor !== pid) ancestor = readStatus(ancestor)?.parent;
  return ancestor === pid;
}
