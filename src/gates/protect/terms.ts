// What a goal stores about its protected files, and how two such lists are joined.
import { type Static, Type } from "typebox";
import { isException } from "../../util/paths.ts";

const table = Type.Record(Type.String(), Type.String());

/** The files that some globs matched, at the moment that the user named them. */
const protectedSet = Type.Object({
  globs: Type.Array(Type.String()),
  digests: table,
  /** Git's ignore rules by folder, frozen so that a new rule cannot hide a new file. */
  ignores: table,
  /** Sets from version 1.0 lack this. A wildcard matched only files then, so they hold no digests for folders that it matches. */
  coversFolders: Type.Optional(Type.Literal(true)),
});
export type ProtectedSet = Static<typeof protectedSet>;

/** Oldest first. The first set that covers a file decides what it must be, so a later one blesses no change. */
export const protectTerms = Type.Array(protectedSet);
export type ProtectTerms = ProtectedSet[];

export const globsOf = (config: ProtectTerms): string[] => [...new Set(config.flatMap(({ globs }) => globs))];

export const fileCount = (config: ProtectTerms): number =>
  new Set(config.flatMap(({ digests }) => Object.keys(digests))).size;

export const withExceptions = (config: ProtectTerms, exceptions: string[]): ProtectTerms =>
  config.map((set) => ({ ...set, globs: [...new Set([...set.globs, ...exceptions])] }));

export function keepDigests(set: ProtectedSet, keeps: (path: string) => boolean): ProtectedSet {
  return { ...set, digests: Object.fromEntries(Object.entries(set.digests).filter(([path]) => keeps(path))) };
}

function join(own: ProtectTerms, added: ProtectedSet): ProtectTerms {
  const known = globsOf(own);
  const fresh = added.globs.filter((glob) => !known.includes(glob));
  const sets = withExceptions(own, fresh.filter(isException));
  if (fresh.every(isException)) return sets;
  // A set with no exception is sure to decide for each file that it holds, so that digest need not be stored again.
  const whole = sets.filter(({ globs }) => !globs.some(isException));
  const rest = keepDigests(added, (path) => !whole.some(({ digests }) => Object.hasOwn(digests, path)));
  return [...sets, { ...rest, globs: added.globs.filter((glob) => fresh.includes(glob) || isException(glob)) }];
}

export const mergeTerms = (own: ProtectTerms, added: ProtectTerms): ProtectTerms => added.reduce(join, own);
