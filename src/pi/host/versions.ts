// Where pi's releases differ.
import { VERSION } from "@earendil-works/pi-coding-agent";

const rank = (version: string): number =>
  version.split(".", 3).reduce((sum, part) => sum * 1000 + Number.parseInt(part, 10), 0);

/** The error to give if this pi is older than `needed`. */
export const needsNewerPi = (what: string, needed: string): string | undefined =>
  rank(VERSION) < rank(needed) ? `${what} needs pi ${needed} or later, and this is pi ${VERSION}.` : undefined;

/** On older releases, a run that a hidden message starts lacks other extensions' system prompts, which breaks the cache. */
export const HIDDEN_WAKE_BREAKS_CACHE = rank(VERSION) < rank("1.10.0");
