// Installs what npm start and npm test need, a Node that can run pi included. It must itself run on Node 20.
import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";

for (const folder of process.argv.slice(2)) {
  const installed = join(folder, "node_modules", ".package-lock.json");
  const isCurrent =
    existsSync(installed) && statSync(installed).mtimeMs >= statSync(join(folder, "package-lock.json")).mtimeMs;
  // An install without dev dependencies has no Node.
  if (isCurrent && existsSync(join("node_modules", "node"))) continue;
  console.error(`Installing the dependencies of ${folder === "." ? "pi-goalpost" : folder}…`);
  execSync("npm ci --include=dev --no-audit --no-fund --loglevel=error", { cwd: folder, stdio: ["ignore", 2, 2] });
}
