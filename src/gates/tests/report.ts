// What the cards, the last line and the receipts say of a stored proof.

import { span } from "../../util/markdown.ts";
import { count, exact } from "../../util/text.ts";
import type { GateState, GateView } from "../gate.ts";
import type { Baseline, ChangedEntry, Counts, Names, Proof, Terms, Without } from "./stored.ts";

type State = GateState<Terms, Proof, Baseline>;
type Show = (text: string) => string;

const asIs: Show = (text) => text;

const isApproved = ({ key }: ChangedEntry, approvals: string[] = []): boolean => !key || approvals.includes(key);

export const tally = ({ passed, failed, skipped }: Counts): string =>
  [`${exact(passed)} passed`, failed && `${exact(failed)} failed`, skipped && `${exact(skipped)} skipped`]
    .filter(Boolean)
    .join(", ");

export function changeLine(entry: ChangedEntry, approvals: string[] | undefined, show = asIs): string {
  const { kind, name, now, note, reason, key } = entry;
  const approval = key ? (isApproved(entry, approvals) ? "; approved" : "; not approved") : "";
  return `${kind} ${show(name)}${now ? ` → ${show(now)}` : ""} (${note}${approval})${reason ? `: ${show(reason)}` : ""}`;
}

/** What a pass has shown, and no more. */
export function shownLine({ shownBy, unloaded = 0, touched, changed }: Proof): string {
  const altered = changed?.first.filter(({ kind }) => kind !== "moved").length ?? 0;
  const amount = altered === changed?.first.length ? changed.total : altered;
  const old = amount ? `${count(amount, "old test")} changed` : "nothing broke";
  const failed = (shownBy?.total ?? 0) - unloaded;
  const [tests, s] = [count(failed, "test"), failed > 1 ? "" : "s"];
  if (failed && unloaded) return `${old}; without the change, ${tests} fail${s} and ${exact(unloaded)} cannot load`;
  if (failed) return `${old}; ${tests} show${s} the change`;
  if (unloaded) return `${old}; ${count(unloaded, "test")} cannot load without the change`;
  if (touched === "nothing") return `${old}; no file changed`;
  return `${old}; ${touched === "tests" ? "no file changed outside the tests" : "no test is known to show the change"}`;
}

function changeLines({ result, approvals }: State, most: number, show = asIs): string[] {
  const { first = [], total = 0 } = result?.changed ?? {};
  const lines = first.slice(0, most).map((entry) => `test ${changeLine(entry, approvals, show)}`);
  return total > most ? [...lines, `and ${count(total - most, "more changed test")}`] : lines;
}

function listed(title: string, names: Names | undefined, most: number, show: Show): string[] {
  if (!names?.first.length) return [];
  const named = names.first.slice(0, most);
  const rest = names.total > named.length ? ` and ${exact(names.total - named.length)} more` : "";
  return [`${title}: ${named.map(show).join(", ")}${rest}`];
}

function listsIn(result: Proof, most: number, show = asIs): string[] {
  const { shownBy: { first, total } = { first: [], total: 0 }, unloaded = 0, added } = result;
  const having = (how: Without): string[] => first.flatMap(({ name, without }) => (without === how ? name : []));
  const others = added.first.filter((name) => !first.some((shown) => shown.name === name));
  const repeated = added.first.length - others.length;
  return [
    ...listed(
      unloaded ? "that fail without the change" : "that show the change",
      { first: having("failed"), total: total - unloaded },
      most,
      show,
    ),
    ...listed("that cannot load without the change", { first: having("did not load"), total: unloaded }, most, show),
    ...listed("fixed", result.fixed, most, show),
    ...listed(repeated ? "also added" : "added", { first: others, total: added.total - repeated }, most, show),
    ...listed("flaky", result.flaky, most, show),
    ...listed("renamed or replaced", result.replaced, most, show),
  ];
}

export const reports = {
  card: (state: State & { result: Proof }): string[] => [
    ...changeLines(state, 10),
    `tests: ${tally(state.result.counts)}; ${shownLine(state.result)}`,
    ...listsIn(state.result, 5).map((line) => `tests ${line}`),
  ],
  receipt(state: State): GateView["receipt"] {
    const { config, baseline, result, approvals } = state;
    const changed = result?.changed?.first.map((entry) => {
      const { name, kind, reason = null, now = null } = entry;
      return { name, kind, reason, now, approved: isApproved(entry, approvals) };
    });
    const tests = {
      command: config.command,
      before: baseline?.counts ?? null,
      after: result?.counts ?? null,
      fixed: result?.fixed.first ?? [],
      added: result?.added.first ?? [],
      flaky: result?.flaky.first ?? [],
      problems: result?.problems.first ?? [],
      shown: result && !result.problems.total ? shownLine(result) : null,
      shownBy: result?.shownBy?.first ?? [],
      changed: changed ?? [],
    };
    return { tests };
  },
  markdown(state: State): GateView["markdown"] {
    const { config, baseline, result } = state;
    const before = baseline ? `; at the start ${tally(baseline.counts)}` : "";
    const shown = result && !result.problems.total ? `; ${shownLine(result)}` : "";
    const lines = result ? [...listed("with problems", result.problems, 100, span), ...listsIn(result, 100, span)] : [];
    return {
      attention: changeLines(state, 100, span).map((line) => line.replace(/^test/, "Test")),
      items: [`Tests ${span(config.command)}: ${result ? tally(result.counts) : "not run"}${before}${shown}`],
      ...(lines.length > 0 && { sections: { Tests: lines.map((line) => `- Tests ${line}`).join("\n") } }),
    };
  },
};
