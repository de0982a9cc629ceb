// Which process is running a session's goal, so that a second one that opens the session leaves the goal alone.

import { hash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { isAnotherLiveProcess, type Owner, thisProcess } from "../../workspace/owner.ts";

export class RunLock {
  /** A session that is not saved cannot be opened twice, and has none. */
  #path: string | undefined;
  #isHeld = false;

  constructor(sessionFile: string | undefined) {
    this.#path = sessionFile && join(getAgentDir(), "goalpost", "running", hash("sha1", sessionFile));
  }

  /** The pid of another process that holds the lock and is alive. */
  get rival(): number | undefined {
    try {
      const owner: Owner = JSON.parse(readFileSync(this.#path ?? "", "utf8"));
      return isAnotherLiveProcess(owner) ? owner.pid : undefined;
    } catch {
      return undefined;
    }
  }

  hold(isWanted: boolean): void {
    if (!this.#path || isWanted === this.#isHeld) return;
    this.#isHeld = isWanted;
    if (!isWanted) {
      rmSync(this.#path, { force: true });
      return;
    }
    mkdirSync(dirname(this.#path), { recursive: true });
    writeFileSync(this.#path, JSON.stringify(thisProcess()));
  }
}
