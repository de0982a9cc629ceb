// The commands that make would run, read from a Makefile without running it.

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

/** The recipes of these targets and of what they depend on. With no target named, make takes the first. */
export function recipesOf(makefile: string, words: string[]): string {
  const joined = makefile.replaceAll("\\\n", " ");
  const variables = new Map(
    [...joined.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*(.*)/gm)].map(([, name, value]) => [name, value]),
  );
  const text = joined.replace(/\$[({](\w+)[)}]/g, (_, name) =>
    name === "MAKE" ? "make" : (variables.get(name) ?? ""),
  );
  const rules = [...text.matchAll(/^(\w[^:=\n]*):(?!=)(.*)((?:\n+\t.*)*)/gm)].map(
    ([, targets = "", needs = "", recipe = ""]) => ({ targets: targets.trim().split(/\s+/), needs, recipe }),
  );
  const making = (names: string[]) => rules.filter(({ targets }) => targets.some((target) => names.includes(target)));
  const wanted = new Set(making(words).length ? making(words) : rules.slice(0, 1));
  // The loop also reaches what it adds.
  for (const { needs } of wanted) for (const rule of making(needs.split(/\s+/))) wanted.add(rule);
  return [...wanted].map(({ recipe }) => recipe.replace(/^\t[@+-]*/gm, "")).join("\n");
}
