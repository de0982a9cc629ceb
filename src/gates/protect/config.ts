// What a goal stores about its protected files, and how two such lists are joined.
import { type Static, Type } from "typebox";
import { isException } from "../../util/paths.ts";

const textByPath = Type.Record(Type.String(), Type.String());

/** The files that some globs matched, at the moment that the user named them. */
const protectedSet = Type.Object({
  globs: Type.Array(Type.String()),
  digests: textByPath,
  /** Git's ignore rules by folder, frozen so that a new rule cannot hide a new file. */
  ignores: textByPath,
  /** A wildcard that matches a folder selects all that is in it. Without this, the set has no digests of those files. */
  coversFolders: Type.Boolean(),
});
export type ProtectedSet = Static<typeof protectedSet>;

/** Oldest first. The first set that covers a file decides what it must be, so a later one cannot accept a change. */
export const protectConfigSchema = Type.Array(protectedSet);
export type ProtectConfig = ProtectedSet[];

export const listGlobs = (config: ProtectConfig): string[] => [...new Set(config.flatMap(({ globs }) => globs))];

export const countFiles = (config: ProtectConfig): number =>
  new Set(config.flatMap(({ digests }) => Object.keys(digests))).size;

export const withExceptions = (config: ProtectConfig, exceptions: string[]): ProtectConfig =>
  config.map((set) => ({ ...set, globs: [...new Set([...set.globs, ...exceptions])] }));

export function keepDigests(set: ProtectedSet, keeps: (path: string) => boolean): ProtectedSet {
  return { ...set, digests: Object.fromEntries(Object.entries(set.digests).filter(([path]) => keeps(path))) };
}

function addSet(own: ProtectConfig, added: ProtectedSet): ProtectConfig {
  const knownGlobs = listGlobs(own);
  const newGlobs = added.globs.filter((glob) => !knownGlobs.includes(glob));
  const sets = withExceptions(own, newGlobs.filter(isException));
  if (newGlobs.every(isException)) return sets;
  // A set with no exception is sure to decide for each file that it holds, so that digest need not be stored again.
  const decisiveSets = sets.filter(({ globs }) => !globs.some(isException));
  const isDecided = (path: string): boolean => decisiveSets.some(({ digests }) => Object.hasOwn(digests, path));
  const globs = added.globs.filter((glob) => newGlobs.includes(glob) || isException(glob));
  return [...sets, { ...keepDigests(added, (path) => !isDecided(path)), globs }];
}

export const mergeProtectConfigs = (own: ProtectConfig, added: ProtectConfig): ProtectConfig =>
  added.reduce(addSet, own);
