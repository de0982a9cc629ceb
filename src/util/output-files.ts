// The files that this process's output ends up in. They grow all night, and are no work of the agent's.
import { readdir, readFile, readlink, stat } from "node:fs/promises";

const targetOf = (pid: string, descriptor: string): Promise<string> =>
  readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => "");

async function isWrittenFile(pid: string, descriptor: string): Promise<boolean> {
  const info = await readFile(`/proc/${pid}/fdinfo/${descriptor}`, "utf8");
  const accessMode = Number.parseInt(/^flags:\s*(\d+)/m.exec(info)?.[1] ?? "0", 8) & 3;
  return accessMode !== 0 && (await stat(`/proc/${pid}/fd/${descriptor}`)).isFile();
}

/** Redirections, and the files of programs such as `tee` that the output is piped through. Only Linux can tell. */
export async function outputFiles(): Promise<string[]> {
  const files = new Set<string>();
  const pipes = new Set<string>();
  async function follow(pid: string, descriptors: string[]): Promise<void> {
    for (const descriptor of descriptors) {
      const target = await targetOf(pid, descriptor);
      if (target.startsWith("pipe:") && ["1", "2"].includes(descriptor)) pipes.add(target);
      else if (await isWrittenFile(pid, descriptor).catch(() => false)) files.add(target);
    }
  }
  await follow("self", ["1", "2"]);
  if (!pipes.size) return [...files];
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const inputs = await Promise.all(pids.map((pid) => targetOf(pid, "0")));
  for (const pipe of pipes)
    for (const pid of pids.filter((_, index) => inputs[index] === pipe))
      await follow(pid, await readdir(`/proc/${pid}/fd`).catch(() => []));
  return [...files];
}
