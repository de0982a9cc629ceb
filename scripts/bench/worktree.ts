// What --worktree adds before the first request, in a repository of 2,000 files, beside `git worktree add` alone.
import { join } from "node:path";
import { Lab } from "../../test/harness/lab.ts";
import { hang } from "../../test/harness/replies.ts";
import { interleaved, ratio } from "./measure.ts";

export async function worktreeCost(runs: number) {
  const files = Array.from({ length: 2000 }, (_, index) => [
    `src/${index % 50}/${index}.ts`,
    String(index).padEnd(2048),
  ]);
  await using lab = await Lab.open({ files: Object.fromEntries(files), worker: () => hang, newPrefixes: 2 * runs });
  lab.commitAll();
  lab.git("config", "user.name", "Dev");
  lab.git("config", "user.email", "dev@example.com");
  let serial = 0;

  const untilFirstRequest = (options: () => string) => async () => {
    const [startedAt, nth] = [performance.now(), lab.requests.length + 1];
    const pi = lab.start(["-p", `/goal ${options()} Ship`]);
    pi.stdin.end();
    const { arrivedAt } = await lab.request(nth);
    pi.kill("SIGKILL");
    await pi.outcome;
    return { ms: arrivedAt - startedAt };
  };
  async function gitAlone() {
    const [startedAt, name] = [performance.now(), `git-${++serial}`];
    lab.git("worktree", "add", "-b", name, join(lab.root, name));
    return { ms: performance.now() - startedAt };
  }

  const [git, inPlace, moved] = await interleaved(
    runs,
    gitAlone,
    untilFirstRequest(() => ""),
    untilFirstRequest(() => `--worktree goal-${++serial}`),
  );
  return {
    "a start with --worktree over one without": ratio(moved.ms, inPlace.ms),
    "seconds that it adds beyond git worktree add": ratio(moved.ms - inPlace.ms - git.ms, 1000),
  };
}
