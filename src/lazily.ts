let latest: Promise<unknown> = Promise.resolve();

/**
 * Import once, on first use. Imports take turns, because pi's loader hands a half-loaded module to an import that
 * overlaps another. So `load` must not itself wait for a lazy import.
 */
export function lazily<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let module: Promise<Module> | undefined;
  return () => {
    if (!module) {
      module = latest.then(load, load);
      latest = module;
    }
    return module;
  };
}
