/** A glob that starts with "!" takes files out of a list, unless that is the start of an extglob such as "!(dist)". */
export const isException = (glob: string): boolean => /^!(?!\()./.test(glob);
