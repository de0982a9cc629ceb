/** Import once, on first use. pi's loader hands a half-loaded module to a second import that overlaps the first. */
export function lazily<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let module: Promise<Module> | undefined;
  return () => {
    module ??= load();
    return module;
  };
}
