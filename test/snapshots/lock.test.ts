import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ProcessLock, withCheckout } from "../../src/snapshots/lock.ts";
import { readStatusFromPs } from "../../src/util/processes.ts";
import { scratchRepository } from "../harness/scratch-repository.ts";

test("a lock has one holder, also within a process, and leaves nothing behind", () => {
  using repo = scratchRepository({}, "true");
  const [first, second] = [1, 2].map(() => new ProcessLock(join(repo.top, "lock")));
  assert.deepEqual([first.take(), first.take(), first.rival], [undefined, undefined, undefined]);
  second.release();
  assert.deepEqual([second.take().pid, second.rival.pid], [process.pid, process.pid]);
  first.release();
  assert.equal(second.take(), undefined);
  second.release();
  assert.deepEqual(fs.readdirSync(repo.top), []);
});

test("a lock is taken over from a holder whose pid now belongs to another process", () => {
  using repo = scratchRepository({ [`lock/${process.ppid}-0-token`]: "" }, "true");
  assert.equal(new ProcessLock(join(repo.top, "lock")).take(), undefined);
});

test("ps tells a process's parent and start", { skip: !fs.existsSync("/bin/ps") }, () => {
  const { parent, startedAt } = readStatusFromPs(process.pid);
  assert.equal(parent, process.ppid);
  assert.match(startedAt, /^[A-Za-z]+\d+$/);
});

test("processes that race for a dead holder's lock take turns", async () => {
  using repo = scratchRepository({ count: "0", "lock/1-none-token": "" }, "true");
  const script = `import { once } from "node:events";
import fs from "node:fs";
    import { ProcessLock } from ${JSON.stringify(import.meta.resolve("../../src/snapshots/lock.ts"))};
    for (let round = 0; round < 100; round++) {
      const lock = new ProcessLock("lock");
      while (lock.take());
      fs.writeFileSync("count", String(Number(fs.readFileSync("count")) + 1));
      fs.renameSync("lock/" + lock.token, "lock/1-none-" + lock.token);
    }`;
  const race = () => promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { cwd: repo.top });
  await Promise.all([race(), race(), race()]);
  assert.equal(repo.read("count"), "300");
});

test("sessions in any folder of a checkout take turns, after a failure too, and another checkout does not wait", async () => {
  using repo = scratchRepository({ "sub/a": "" });
  repo.sh("git worktree add -q ../other");
  const at = (folder) => ({ dataDir: repo.root, cwd: join(repo.root, folder) });
  const events = [];
  let second = Promise.resolve(0);
  const first = withCheckout(at("project"), async () => {
    const onWait = (pid) => events.push(`waits for ${pid}`);
    second = withCheckout(at("project/sub"), async () => events.push("second"), { onWait });
    await withCheckout(at("other"), async () => events.push("other"), { onWait });
    events.push("first");
    throw new Error("failed");
  });
  await assert.rejects(first, /failed/);
  await second;
  assert.deepEqual(events, [`waits for ${process.pid}`, "other", "first", "second"]);
  assert.equal(process.env.GOALPOST_LOCKS, undefined);
});

test("work goes on outside a repository, and where no lock can be written", async () => {
  using repo = scratchRepository({ file: "" });
  assert.equal(await withCheckout({ dataDir: repo.home, cwd: repo.root }, async () => 1), 1);
  assert.ok(!fs.existsSync(repo.home));
  assert.equal(await withCheckout({ dataDir: join(repo.top, "file"), cwd: repo.top }, async () => 2), 2);
});

test("a child that was started before the lock was taken waits like any other process", async () => {
  using repo = scratchRepository();
  const place = { dataDir: repo.root, cwd: repo.top };
  const script = `import { withCheckout } from ${JSON.stringify(import.meta.resolve("../../src/snapshots/lock.ts"))};
    console.log("ready");
    await process.stdin.toArray();
    await withCheckout(${JSON.stringify(place)}, async () => {}, { onWait: () => process.exit(7) });`;
  const child = execFile(process.execPath, ["--input-type=module", "-e", script]);
  await once(child.stdout, "data");
  assert.deepEqual(await withCheckout(place, () => child.stdin.end() && once(child, "exit")), [7, null]);
});
