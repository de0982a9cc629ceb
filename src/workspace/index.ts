// All that recording a goal's files needs, loaded in one piece when a goal first runs in a repository.
export { dependedOn } from "./command-files.ts";
export { openSnapshots, pruneStores, TooLargeError } from "./store/open.ts";
