// The options that make `uv sync` install pytest. By itself it installs no extra, and no group but "dev".
import { shellQuote } from "../../../util/text.ts";

const NAMES_PYTEST = /\{ name = "pytest(-[\w-]+)?"/;
const ROOT_SOURCE = /^source = \{ (editable|virtual) = "\." \}/m;
const MEMBER_SOURCE = /^source = \{ (editable|virtual) = "(?!\.)/m;
const OPTION_BY_TABLE = { "dev-dependencies": "--group", "optional-dependencies": "--extra" };

/** The names of the lists in one table of a package that hold pytest or a plugin of it. */
function listPytestLists(lockedPackage: string, table: string): string[] {
  const text = lockedPackage.split(/^(?=\[)/m).find((part) => part.startsWith(`[package.${table}]`)) ?? "";
  const lists = [...text.matchAll(/^"?([\w.-]+)"? = \[([\s\S]*?)\]$/gm)];
  return lists.filter(([, , entries = ""]) => NAMES_PYTEST.test(entries)).map(([, name = ""]) => name);
}

/** Undefined if the package does not name pytest, and empty if a plain `uv sync` installs it. */
function choosePackageOptions(lockedPackage: string): string[] | undefined {
  const [ownTable = ""] = lockedPackage.split(/^\[package\./m);
  if (NAMES_PYTEST.test(ownTable) || listPytestLists(lockedPackage, "dev-dependencies").includes("dev")) return [];
  const choices = Object.entries(OPTION_BY_TABLE).flatMap(([table, option]) =>
    listPytestLists(lockedPackage, table).map((name) => [option, shellQuote(name)]),
  );
  // One is enough, and two may conflict.
  return choices.find(([, name = ""]) => /^test/.test(name)) ?? choices[0];
}

export function listPytestOptions(lockfile: string): string[] {
  const packages = lockfile.replaceAll("\r\n", "\n").split(/^\[\[package\]\]$/m);
  const rootOptions = choosePackageOptions(packages.find((text) => ROOT_SOURCE.test(text)) ?? "");
  if (rootOptions) return rootOptions;
  const members = packages.filter((text) => MEMBER_SOURCE.test(text));
  const memberOptions = members.map(choosePackageOptions).find((options) => options !== undefined);
  return memberOptions ? ["--all-packages", ...memberOptions] : [];
}
