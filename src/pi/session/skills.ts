// The skills that an objective names. pi expands /skill:name only at the start of a prompt, which an objective is not.

import { readFileSync } from "node:fs";
import { type ExtensionAPI, stripFrontmatter } from "@earendil-works/pi-coding-agent";
import type { Skill } from "../../prompts/brief.ts";

export const readSkill = (name: string, location: string): Skill => ({
  name,
  location,
  body: stripFrontmatter(readFileSync(location, "utf8")).trim(),
});

/** Each name, with its file if pi has that skill. */
export function findNamedSkills(pi: ExtensionAPI, objective: string): [name: string, location: string | undefined][] {
  const names = new Set(objective.match(/(?<=(?:^|\s)\/skill:)[\w-]*\w/g));
  const skills = names.size ? pi.getCommands().filter(({ source }) => source === "skill") : [];
  return [...names].map((name) => [name, skills.find((skill) => skill.name === `skill:${name}`)?.sourceInfo.path]);
}
