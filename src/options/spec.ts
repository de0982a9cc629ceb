// What an option is, and the values that the user gave to options.
import { isNone, parseSwitch } from "./amounts.ts";

export interface OptionSpec {
  /** What the value is called in the help. An option without one is a switch, which `none` turns off. */
  value?: "CMD" | "GLOB" | "PATH" | "ID" | "NAME" | "REF" | "N" | "USD" | "TIME" | "TEXT";
  help: string;
  repeats?: true;
  /** pi's settings may give it a default, under `goal`. */
  hasSetting?: true;
  /** The option starts a goal by itself, and this is the objective when the user gives none. */
  objective?(value: string): string;
}

/** By the options' names, without dashes. */
export type OptionSpecs = Record<string, OptionSpec>;

/** All that this folder knows of a gate. */
export interface GateOptions {
  id: string;
  options: OptionSpecs;
  /** Switches of which one place sets at most one, and overrules them all in the places below. */
  choice?: string[];
}

export type OptionPlace = "command" | "flag" | "setting" | "file";

export interface Option extends OptionSpec {
  places: OptionPlace[];
}

/** Every value that each option was given, by its name without dashes. A bare switch has the value "true". */
export type ValuesByOption = Record<string, string[] | undefined>;

/** The values from one place: /goal, the flags, the settings or a goal file. Bad ones throw when they are read. */
export class OptionValues {
  readonly values: ValuesByOption;
  /** An option's name as the user wrote it there, for errors: `--check`, `--goal-check` or `The setting goal.check`. */
  readonly label: (name: string) => string;

  constructor(values: ValuesByOption = {}, label = (name: string): string => `--${name}`) {
    this.values = values;
    this.label = label;
  }

  only(isKept: (name: string) => boolean): OptionValues {
    const kept = Object.entries(this.values).filter(([name]) => isKept(name));
    return new OptionValues(Object.fromEntries(kept), this.label);
  }

  /** A copy in which these options have other values. */
  with(replaced: ValuesByOption): OptionValues {
    return new OptionValues({ ...this.values, ...replaced }, this.label);
  }

  /** These values, and those of `lower` for the options that these lack. Each keeps the label of its own place. */
  over(lower: OptionValues): OptionValues {
    const own = this.only((name) => this.has(name));
    const label = (name: string): string => (lower.has(name) && !this.has(name) ? lower : this).label(name);
    return new OptionValues({ ...lower.values, ...own.values }, label);
  }

  has(name: string): boolean {
    return this.values[name] !== undefined;
  }

  saysNone(name: string): boolean {
    return this.values[name]?.some(isNone) ?? false;
  }

  /** The value of an option that does not repeat. */
  one(name: string): string | undefined {
    const values = [...new Set(this.values[name])];
    if (values.length > 1)
      throw new Error(`${this.label(name)} is given more than once, with different values. Keep one of them.`);
    if (values[0]?.trim() === "") throw new Error(`${this.label(name)} is empty. Give it a value, or leave it out.`);
    return values[0];
  }

  oneUnlessNone(name: string): string | undefined {
    const value = this.one(name);
    return value === undefined || isNone(value) ? undefined : value.trim();
  }

  /** The values of an option that repeats. The value `none` gives an empty list. */
  many(name: string): string[] | undefined {
    const typed = this.values[name];
    if (!typed) return undefined;
    const values = [...new Set(typed.map((value) => value.trim()))];
    // An unset shell variable would otherwise be a check that always passes.
    if (values.includes("")) throw new Error(`${this.label(name)} is empty. Give it a value, or leave it out.`);
    if (!values.some(isNone)) return values;
    if (values.length > 1)
      throw new Error(`${this.label(name)} none cannot be combined with other values. Give either none or the values.`);
    return [];
  }

  isOn(name: string): boolean | undefined {
    const value = this.one(name);
    return value === undefined ? undefined : parseSwitch(value, this.label(name));
  }
}
