// A reporter that reports nothing itself. It starts the ones that are needed, and sets two things for which no option
// works in every version of vitest.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const { entry, importFile, report, namesReporters } = globalThis[Symbol.for("goalpost.vitest")];

/** Up to version 4, the built-in reporters have a module of their own. */
async function loadBuiltIns() {
  const candidates = ["reporters.js", "node.js"].map((name) => join(entry, "../dist", name));
  return (await importFile(candidates.find((path) => existsSync(path)))).ReportersMap;
}

/** Naming a reporter on the command line, as the hook does, drops those of the config. So it is read once more. */
async function readConfiguredReporters(vitest) {
  const { configFile, mode, root } = (vitest.vite ?? vitest.server).config;
  if (!configFile) return [];
  const vite = await importFile(join(createRequire(entry).resolve("vite/package.json"), "../dist/node/index.js"));
  const { config } = await vite.loadConfigFromFile({ command: "serve", mode }, configFile, root);
  return [config.test?.reporters ?? []].flat();
}

async function createConfiguredReporters(vitest, builtIns) {
  // A config that only another loader can read must not keep the tests from running.
  const configured = await readConfiguredReporters(vitest).catch(() => []);
  const reporters = [];
  for (const reference of configured.length ? configured : ["default"]) {
    const [name, options = {}] = [reference].flat();
    if (typeof name !== "string") {
      reporters.push(reference);
      continue;
    }
    const id = name === "html" ? "@vitest/ui/reporter" : name;
    const Reporter = builtIns[name] ?? (await (vitest.import?.(id) ?? vitest.runner.executeId(id))).default;
    reporters.push(new Reporter(options));
  }
  return reporters;
}

export default class Starter {
  async onInit(vitest) {
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.bail = 0;
      if (config.snapshotOptions)
        config.snapshotOptions.updateSnapshot = process.env.GOALPOST_TEST_VERSION === "edited" ? "new" : "none";
    }

    const builtIns = await loadBuiltIns();
    const configured = namesReporters ? [] : await createConfiguredReporters(vitest, builtIns);
    for (const reporter of configured) await reporter.onInit?.(vitest);

    // Only this reporter sees our file, so a JSON report of the project's own still goes where it asks.
    const config = { ...vitest.config, outputFile: report };
    const json = new builtIns.json({});
    json.onInit(new Proxy(vitest, { get: (_, key) => (key === "config" ? config : vitest[key]) }));
    vitest.reporters.push(...configured, json);
  }
}
