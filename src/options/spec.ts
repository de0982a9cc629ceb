// What an option is, and the values that the user gave to options.
import { isNone, parseSwitch } from "./amounts.ts";

export interface OptionSpec {
  /** What the value is called in the help. An option without one is a switch, which `none` turns off. */
  value?: "CMD" | "GLOB" | "PATH" | "ID" | "NAME" | "NAME" | "N" | "USD" | "TIME" | "TEXT";
  help: string;
  repeats?: true;
  /** pi's settings may give it a default, under `goal`. */
  hasSetting?: true;
  /** The option starts a goal by itself, and this is the objective when the user gives none. */
  objective?(value: string): string;
}

export type Place = "command" | "flag" | "setting" | "file";

export interface Option extends OptionSpec {
  places: Place[];
}

/** Every value that each option was given, by its name without dashes. A bare switch has the value "true". */
export type Values = Record<string, string[] | undefined>;

/** The values from one place: /goal, the flags, the settings or a goal file. Bad ones throw when they are read. */
export class OptionValues {
  readonly values: Values;
  /** An option's name as the user wrote it there, for errors: `--check`, `--goal-check` or `The setting goal.check`. */
  readonly label: (name: string) => string;

  constructor(values: Values = {}, label = (name: string): string => `--${name}`) {
    this.values = values;
    this.label = label;
  }

  only(isKept: (name: string) => boolean): OptionValues {
    return new OptionValues(
      Object.fromEntries(Object.entries(this.values).filter(([name]) => isKept(name))),
      this.label,
    );
  }

  /** These values, and those from `lower` of the options that these lack. The values of an option that `adds` join up. */
  over(lower: OptionValues, adds = (_name: string): boolean => false): OptionValues {
    const own = Object.entries(this.values).flatMap(([name, values]) => {
      if (!values) return [];
      const below = adds(name) && !values.some(isNone) ? (lower.values[name] ?? []) : [];
      return [[name, [...below.filter((value) => !isNone(value)), ...values]]];
    });
    const label = (name: string): string => (lower.has(name) && !this.has(name) ? lower : this).label(name);
    return new OptionValues({ ...lower.values, ...Object.fromEntries(own) }, label);
  }

  has(name: string): boolean {
    return this.values[name] !== undefined;
  }

  one(name: string): string | undefined {
    const values = [...new Set(this.values[name])];
    if (values.length > 1) throw new Error(`${this.label(name)} is given more than once, with different values.`);
    if (values[0]?.trim() === "") throw new Error(`${this.label(name)} is empty.`);
    return values[0];
  }

  /** The value `none` gives an empty list. */
  many(name: string): string[] | undefined {
    const values = this.values[name] && [...new Set(this.values[name].map((value) => value.trim()))];
    // An unset shell variable would otherwise be a check that always passes.
    if (values?.includes("")) throw new Error(`${this.label(name)} is empty.`);
    if (!values?.some(isNone)) return values;
    if (values.length > 1) throw new Error(`${this.label(name)} none cannot be combined with other values.`);
    return [];
  }

  isOn(name: string): boolean | undefined {
    const value = this.one(name);
    return value === undefined ? undefined : parseSwitch(value, this.label(name));
  }
}
