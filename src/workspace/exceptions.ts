/** A glob that starts with "!" takes files out of a list. This is apart from globs.ts, which loads a library. */
export const isException = (glob: string): boolean => glob.length > 1 && glob.startsWith("!");
