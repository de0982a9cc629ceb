// The files that this process's output ends up in. They keep growing, and are not the agent's work.
import { constants, readdir, readFile, readlink, stat } from "node:fs/promises";

const readDescriptor = (pid: string, descriptor: string): Promise<string> =>
  readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => "");

async function isFileOpenForWriting(pid: string, descriptor: string): Promise<boolean> {
  const info = await readFile(`/proc/${pid}/fdinfo/${descriptor}`, "utf8");
  const flags = Number.parseInt(/^flags:\s*(\d+)/m.exec(info)?.[1] ?? "0", 8);
  const isWritable = (flags & (constants.O_WRONLY | constants.O_RDWR)) !== 0;
  return isWritable && (await stat(`/proc/${pid}/fd/${descriptor}`)).isFile();
}

/** Redirections, and the files of programs such as `tee` that the output is piped through. Only Linux can tell. */
export async function listOutputFiles(): Promise<string[]> {
  const files = new Set<string>();
  const pipes = new Set<string>();
  async function follow(pid: string, descriptors: string[]): Promise<void> {
    for (const descriptor of descriptors) {
      const target = await readDescriptor(pid, descriptor);
      if (target.startsWith("pipe:") && ["1", "2"].includes(descriptor)) pipes.add(target);
      else if (await isFileOpenForWriting(pid, descriptor).catch(() => false)) files.add(target);
    }
  }
  await follow("self", ["1", "2"]);
  if (!pipes.size) return [...files];
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name));
  const inputs = await Promise.all(pids.map((pid) => readDescriptor(pid, "0")));
  // The loop also visits the pipes that it finds, and so goes to the end of a pipeline.
  for (const pipe of pipes) {
    const readers = pids.filter((_, index) => inputs[index] === pipe);
    for (const pid of readers) await follow(pid, await readdir(`/proc/${pid}/fd`).catch(() => []));
  }
  return [...files];
}
