// What the extension adds to a start of pi, with no goal and with one.
import { join } from "node:path";
import { assertExit, Lab, REPO } from "../../test/harness/lab.ts";
import { claim } from "../../test/harness/replies.ts";
import { compareWithBase, time, withLimit } from "./measure.ts";

/** The difference is small beside the machine's noise, so it takes many rounds. */
export const ROUNDS_PER_RUN = 12;

/** The time from the start of a pi process to its one request, and the size of that request. */
export async function timeFirstRequest(lab: Lab, args: string[]) {
  const startedAt = performance.now();
  assertExit(await lab.pi([...args, "-p", "hello"]), 0);
  const request = lab.requests.at(-1);
  return { ms: request.arrivedAt - startedAt, characters: request.pieces.join("").length };
}

export async function measureIdle(runs: number) {
  await using lab = await Lab.openRepository({ extensions: [], keepsRequests: false });
  const bare = () => timeFirstRequest(lab, []);
  const ours = () => timeFirstRequest(lab, ["-e", REPO]);
  // This first pair also warms the caches of Node and of pi's loader.
  const addedCharacters = (await ours()).characters - (await bare()).characters;
  const [startUp] = await compareWithBase(ROUNDS_PER_RUN * runs, bare, ours);

  lab.env.GIT_TRACE = join(lab.project, "git-trace");
  await ours();
  return {
    "characters added": addedCharacters,
    "start-up with no goal over bare pi": withLimit(startUp.ratio, 1.25),
    "git processes, in a repository": lab.read("git-trace")?.match(/built-in: git/g)?.length ?? 0,
  };
}

/** A whole process whose goal is claimed at once, in a repository, beside bare pi answering one prompt. */
export async function measureShortGoal(runs: number) {
  await using lab = await Lab.openRepository({
    extensions: [],
    files: { README: "" },
    keepsRequests: false,
    worker: ({ news }) => (news.includes("You have a goal") ? claim : "Done."),
  });
  const timeProcess = (args: string[]) => time(async () => assertExit(await lab.pi(args), 0));
  const bare = () => timeProcess(["-p", "hello"]);
  const goal = () => timeProcess(["-e", REPO, "-p", "/goal Ship"]);
  await goal();
  const [{ addedSeconds }] = await compareWithBase(3 * runs, bare, goal);
  return { "seconds that a goal adds to bare pi, when warm": withLimit(addedSeconds, 1) };
}
