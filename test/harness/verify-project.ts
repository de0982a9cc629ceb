// A repository with a base to compare with, for the tests of goalpost verify.
import { execFileSync } from "node:child_process";
import { goalpost } from "./goalpost.ts";
import { Lab } from "./lab.ts";

/** A suite that costs nothing to run, and passes while `value` is not "broken". */
const FILES = {
  value: "old\n",
  "test/run.sh": 'echo 1..1; grep -q broken value && echo "not ok 1 - works" || echo "ok 1 - works"\n',
};
export const TESTS = ["--tests-command", "sh test/run.sh"];

export const sh = (lab: Lab, line: string): string =>
  execFileSync("bash", ["-ec", line], { cwd: lab.project, env: lab.env, encoding: "utf8", stdio: "pipe" });

export async function openWithBase(files = {}, prepare = "true"): Promise<Lab> {
  const lab = await Lab.open({ files: { ...FILES, ...files } });
  sh(lab, `git init -q; git config user.name test; git config user.email test@example.invalid; ${prepare}`);
  lab.commitAll();
  lab.git("tag", "base");
  return lab;
}

export const verify = (lab: Lab, ...args: string[]) => goalpost(lab, "verify", "--base", "base", ...args);

/** All that a user could lose: each file with its mode and contents, and what is staged. */
export const readState = (lab: Lab): string =>
  sh(
    lab,
    "find . -name .git -prune -o -printf '%p %m %l\\n' -type f -exec cksum {} \\; | sort; git ls-files -s; git rev-parse HEAD",
  );

export const MIXED_WORK = `echo committed > value; git rm -q gone; git commit -qam Change
  echo staged > kept; git add kept; echo unstaged >> kept; chmod 600 kept
  mkdir new; echo untracked > new/file; ln -s value link`;
