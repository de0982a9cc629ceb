#!/usr/bin/env node
// Starts the goalpost command. Node does not run TypeScript from node_modules, so jiti loads it, as it does inside pi.
try {
  const { createJiti } = await import("jiti");
  // Inside pi, typebox is pi's own, and pi warns of a package that installs a copy under that name.
  const jiti = createJiti(import.meta.url, { alias: { typebox: "cli-typebox" } });
  await jiti.import("./main.ts");
} catch (error) {
  console.error(`goalpost: This install cannot start. Install it again, with its dependencies.\n${error.message}`);
  process.exit(2);
}
