// --audit: an independent reviewer agrees. An error or a missing verdict never approves.
import { Type } from "typebox";
import type { Goal } from "../goal/state.ts";
import { isNone } from "../options/amounts.ts";
import type { OptionValues } from "../options/spec.ts";
import { fence } from "../util/fence.ts";
import { block, span } from "../util/markdown.ts";
import { oneLine, plain, truncate } from "../util/text.ts";
import type { ConfigureContext, Gate, GateContext, GateOutcome, GateState, Prepared } from "./gate.ts";

interface Audit {
  /** With no model, the reviewer uses the session's. */
  model?: string;
}

interface Opinion {
  model: string;
  approved: boolean;
  findings: string;
  /** What the reviewer had no way to check. */
  unverified?: string | undefined;
}

type State = GateState<Audit, Opinion>;

const MAX_FINDINGS_CHARS = 4000;
const MAX_REFUSALS = 5;

async function prepare(
  given: OptionValues,
  { current, requireReviewer }: ConfigureContext<Audit>,
): Promise<Prepared<Audit>> {
  const [isOn, model] = [given.isOn("audit"), given.one("audit-model")?.trim()];
  if (model === undefined || isNone(model)) return { config: (isOn ?? current) ? {} : null };
  if (isOn === false) throw new Error(`${given.label("audit-model")} needs the audit, which is turned off.`);
  return { config: { model: await requireReviewer(model) } };
}

const lastFindings = ({ history }: State): string | undefined =>
  history.findLast(({ result }) => !result.approved && result.findings)?.result.findings;

function refused(goal: Goal, result: Opinion, refusal: string, explanation: string): GateOutcome<Opinion> {
  const earlier = goal.runs.slice(goal.runsBefore.resume).filter((run) => run.proof.audit !== undefined);
  const count = earlier.filter(({ results }) => !results.audit?.passed).length + 1;
  const reason = `the reviewer refused ${MAX_REFUSALS} claims, the last because ${refusal}`;
  const stop = count >= MAX_REFUSALS ? ({ status: "blocked", reason } as const) : undefined;
  return { result, refusal, explanation, stop, summary: "audit refused" };
}

async function run(state: State, { goal, review, hasBudget }: GateContext<Opinion>): Promise<GateOutcome<Opinion>> {
  const answer = await review(state.config.model, lastFindings(state));
  if ("failure" in answer) {
    const failure = { ...answer.failure, message: `the reviewer failed: ${answer.failure.message}` };
    return { failure, summary: "audit failed", explanation: failure.message };
  }
  const { model, verdict } = answer;
  if (!verdict && !hasBudget())
    return {
      refusal: "the limits left no room for the audit",
      summary: "audit not run",
      explanation: "The goal's limits left no room for the review.",
    };
  const findings = truncate(verdict?.findings?.trim() ?? "", MAX_FINDINGS_CHARS);
  const unverified = truncate(verdict?.unverified?.trim() ?? "", MAX_FINDINGS_CHARS);
  const result = { model, approved: verdict?.approved === true, findings, ...(unverified && { unverified }) };
  if (!verdict) return refused(goal, result, "the reviewer gave no verdict", "The reviewer gave no verdict.");
  if (verdict.approved) return { result, summary: "audit approved", explanation: "The reviewer agreed." };
  const explanation = `The reviewer did not agree:\n${fence("findings", findings || "No reasons were given.")}`;
  return refused(goal, result, `the reviewer disagreed${findings && `: ${oneLine(findings, 400)}`}`, explanation);
}

export const audit: Gate<Audit, Opinion> = {
  id: "audit",
  kind: "review",
  options: {
    audit: { help: "An independent reviewer must agree" },
    "audit-model": { value: "ID", help: "The reviewer's model, as provider/id" },
  },
  stored: {
    config: Type.Object({ model: Type.Optional(Type.String()) }),
    result: Type.Object({
      model: Type.String(),
      approved: Type.Boolean(),
      findings: Type.String(),
      unverified: Type.Optional(Type.String()),
    }),
    proofKey: "audit",
    none: null,
  },
  prepare,
  merge: (own, added) => (own.model ? own : added),
  load: async ({ model }, { requireReviewer }) => void (await requireReviewer(model)),
  baseline: null,
  run,
  hooks: {},
  brief(state) {
    const findings = lastFindings(state);
    const earlier = findings ? ` Its last findings:\n${fence("findings", findings)}` : "";
    return [`An independent reviewer inspects the workspace and agrees.${earlier}`];
  },
  status: ({ config }) => [`audit: by ${plain(config.model ?? "the session's model")}`],
  card: ({ result }) => [
    `${oneLine(result.model)} approved${result.unverified ? `, but could not verify: ${oneLine(result.unverified, 500)}` : ""}`,
  ],
  receipt: (state) => ({
    audit: state ? (state.result ?? { model: state.config.model ?? null, approved: null, findings: null }) : null,
  }),
  markdown({ config, result }) {
    const model = result?.model ?? config.model;
    const outcome = result ? (result.approved ? "approved" : "refused") : "no result";
    return {
      items: [`Audit${model ? ` by ${span(model)}` : ""}: ${outcome}`],
      sections: { Findings: result?.findings ? block(result.findings) : "" },
      attention: result?.unverified ? [`**Not verified by the reviewer:** ${span(result.unverified)}`] : [],
    };
  },
};
