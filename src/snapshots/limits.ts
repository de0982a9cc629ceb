export interface StoreLimits {
  /** A larger file is left alone. */
  fileBytes: number;
  /** For a file that has a limit of its own. */
  fileBytesOf?(path: string): number | undefined;
  files: number;
  /** Counts what all of a goal's snapshots have stored, before compression. Borrowed contents are free. */
  storedBytes: number;
}

export const LIMITS: StoreLimits = { fileBytes: 10 * 2 ** 20, files: 200_000, storedBytes: 2 ** 30 };

export const mostBytesOf = (path: string, limits: StoreLimits): number =>
  limits.fileBytesOf?.(path) ?? limits.fileBytes;

export class TooLargeError extends Error {
  override name = "TooLargeError";
}

export function checkFileCount(count: number, { files }: StoreLimits): void {
  if (count > files)
    throw new TooLargeError(`The project has over ${files.toLocaleString("en-US")} files that git does not ignore.`);
}

export function checkStoredBytes(bytes: number, { storedBytes }: StoreLimits): void {
  if (bytes > storedBytes)
    throw new TooLargeError(
      `The snapshots would hold over ${Math.round(storedBytes / 2 ** 20)} MB of uncommitted files.`,
    );
}
