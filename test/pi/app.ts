// An app that embeds pi, as a process of its own.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { REPO, writeFiles } from "../harness/lab.ts";

/** Run `body` in the app, where `session` is its pi session. Returns the app's stdout. */
export async function runApp(lab, body: string): Promise<string> {
  const app = `import * as pi from "${REPO}/node_modules/@earendil-works/pi-coding-agent/dist/index.js";
    process.stdout.write = process.stdout.write.bind(process.stdout);
    process.on("SIGTERM", () => process.exit(9));
    const resourceLoader = new pi.DefaultResourceLoader({ cwd: process.cwd(), agentDir: pi.getAgentDir(), additionalExtensionPaths: ["${REPO}"] });
    await resourceLoader.reload();
    const { session } = await pi.createAgentSession({ resourceLoader, sessionManager: pi.SessionManager.inMemory() });
    await session.bindExtensions({});
    ${body}
    console.log("The app goes on.");`;
  writeFiles(lab.home, { "app.mjs": app });
  const options = { cwd: lab.project, env: lab.env, timeout: 60_000 };
  return (await promisify(execFile)(process.execPath, [join(lab.home, "app.mjs")], options)).stdout;
}
