// A temporary project, and what the core hands to a gate that reads it.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export function tempProject(files: Record<string, string | Uint8Array> = {}) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "goalpost-gate-")));
  const warnings: string[] = [];
  const project = {
    cwd,
    warnings,
    path: (name: string) => join(cwd, name),
    read: (name: string) => readFileSync(join(cwd, name), "utf8"),
    remove: (name: string) => rmSync(join(cwd, name), { recursive: true }),
    write(contents: typeof files) {
      for (const [name, content] of Object.entries(contents)) {
        mkdirSync(dirname(join(cwd, name)), { recursive: true });
        writeFileSync(join(cwd, name), content);
      }
    },
    git: (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
        cwd,
        encoding: "utf8",
        stdio: "pipe",
      }),
    setup: (rest = {}) => ({ cwd, current: undefined, ownFiles: [], warn: (text) => warnings.push(text), ...rest }),
    [Symbol.dispose]: () => rmSync(cwd, { recursive: true, force: true }),
  };
  project.write(files);
  return project;
}

/** Terms as they come back from the session file. */
export const stored = (config: unknown) => JSON.parse(JSON.stringify(config));
