// Naming a process in a file, so that another can tell whether it is still alive.
import { existsSync, readFileSync } from "node:fs";

export interface Owner {
  pid: number;
  /** Tells the process from a later one with the same pid. Only Linux has it. */
  startedAt?: string | undefined;
}

function linuxStatus(pid: number): { isZombie: boolean; startedAt: string | undefined } | undefined {
  const path = `/proc/${pid}/stat`;
  if (!existsSync(path)) return undefined;
  const stat = readFileSync(path, "utf8");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { isZombie: fields[0] === "Z", startedAt: fields[19] };
}

export const thisProcess = (): Owner => ({ pid: process.pid, startedAt: linuxStatus(process.pid)?.startedAt });

export function isAnotherLiveProcess({ pid, startedAt }: Owner): boolean {
  if (pid === process.pid) return false;
  try {
    // Signal 0 is not delivered. It only asks whether there is such a process.
    process.kill(pid, 0);
    const status = linuxStatus(pid);
    return !status || (!status.isZombie && status.startedAt === startedAt);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
