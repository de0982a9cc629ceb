// What --worktree adds before the first request, in a repository of 2,000 files, beside `git worktree add` alone.
import { join } from "node:path";
import { Lab } from "../../test/harness/lab.ts";
import { hang } from "../../test/harness/replies.ts";
import { keepFastest, ratio, time } from "./measure.ts";

export async function measureWorktree(runs: number) {
  const files = Array.from({ length: 2000 }, (_, index) => [
    `src/${index % 50}/${index}.ts`,
    String(index).padEnd(2048),
  ]);
  await using lab = await Lab.openRepository({
    files: Object.fromEntries(files),
    worker: () => hang,
    newPrefixes: 2 * runs,
  });
  lab.setGitUser();
  let serial = 0;

  async function timeStart(options: string) {
    const nth = lab.requests.length + 1;
    const startedAt = performance.now();
    const pi = lab.start(["-p", `/goal ${options} Ship`]);
    pi.stdin.end();
    const { arrivedAt } = await lab.request(nth);
    pi.kill("SIGKILL");
    await pi.outcome;
    return { ms: arrivedAt - startedAt };
  }
  function timeGitAlone() {
    const name = `git-${++serial}`;
    return time(() => lab.git("worktree", "add", "-b", name, join(lab.root, name)));
  }

  const [git, inPlace, moved] = await keepFastest(
    runs,
    timeGitAlone,
    () => timeStart(""),
    () => timeStart(`--worktree goal-${++serial}`),
  );
  return {
    "a start with --worktree over one without": ratio(moved.ms, inPlace.ms),
    "seconds that it adds beyond git worktree add": ratio(moved.ms - inPlace.ms - git.ms, 1000),
  };
}
