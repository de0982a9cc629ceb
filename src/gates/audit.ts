// --audit: an independent reviewer agrees. An error or a missing verdict never approves.
import { Type } from "typebox";
import type { Goal } from "../goal/state.ts";
import { isNone } from "../options/amounts.ts";
import type { OptionValues } from "../options/spec.ts";
import { fence } from "../util/fence.ts";
import { block, span } from "../util/markdown.ts";
import { oneLine, plain, truncate } from "../util/text.ts";
import type { ConfigureContext, Configured, Gate, GateContext, GateOutcome, GateState, GateView } from "./gate.ts";

interface AuditConfig {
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

type AuditState = GateState<AuditConfig, Opinion>;

const MAX_FINDINGS_CHARS = 4000;
const MAX_REFUSALS = 5;

async function configure(
  options: OptionValues,
  { current, requireReviewer }: ConfigureContext<AuditConfig>,
): Promise<Configured<AuditConfig>> {
  const isOn = options.isOn("audit");
  const model = options.one("audit-model")?.trim();
  if (model === undefined || isNone(model)) return { config: (isOn ?? current) ? {} : null };
  if (isOn === false) throw new Error(`${options.label("audit-model")} needs the audit, which is turned off.`);
  return { config: { model: await requireReviewer(model) } };
}

const findLastFindings = ({ history }: AuditState): string | undefined =>
  history.findLast(({ result }) => !result.approved && result.findings)?.result.findings;

function refuse(goal: Goal, result: Opinion, refusal: string, explanation: string): GateOutcome<Opinion> {
  const earlier = goal.runs.slice(goal.runsBefore.resume).filter((run) => run.proof.audit !== undefined);
  const count = earlier.filter(({ results }) => !results.audit?.passed).length + 1;
  const reason = `the reviewer refused ${MAX_REFUSALS} claims, the last because ${refusal}`;
  const stop = count >= MAX_REFUSALS ? ({ status: "blocked", reason } as const) : undefined;
  return { result, refusal, explanation, stop, summary: "audit refused" };
}

async function run(
  state: AuditState,
  { goal, review, hasBudget }: GateContext<Opinion>,
): Promise<GateOutcome<Opinion>> {
  const answer = await review(state.config.model, findLastFindings(state));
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
  if (!verdict) return refuse(goal, result, "the reviewer gave no verdict", "The reviewer gave no verdict.");
  if (verdict.approved) return { result, summary: "audit approved", explanation: "The reviewer agreed." };
  const explanation = `The reviewer did not agree:\n${fence("findings", findings || "No reasons were options.")}`;
  return refuse(goal, result, `the reviewer disagreed${findings && `: ${oneLine(findings, 400)}`}`, explanation);
}

function describe(state: AuditState): GateView {
  const { config, result } = state;
  const findings = findLastFindings(state);
  const earlier = findings ? ` Its last findings:\n${fence("findings", findings)}` : "";
  const reservation = result?.unverified ? `, but could not verify: ${oneLine(result.unverified, 500)}` : "";
  const model = result?.model ?? config.model;
  const answer = result?.approved ? "approved" : "refused";
  return {
    brief: [`An independent reviewer inspects the workspace and agrees.${earlier}`],
    status: [`audit: by ${plain(config.model ?? "the session's model")}`],
    card: result ? [`${oneLine(result.model)} approved${reservation}`] : [],
    receipt: { audit: result ?? { model: config.model ?? null, approved: null, findings: null } },
    markdown: {
      items: [`Audit${model ? ` by ${span(model)}` : ""}: ${result ? answer : "no result"}`],
      sections: { Findings: result?.findings ? block(result.findings) : "" },
      attention: result?.unverified ? [`**Not verified by the reviewer:** ${span(result.unverified)}`] : [],
    },
  };
}

export const audit: Gate<AuditConfig, Opinion> = {
  id: "audit",
  kind: "review",
  options: {
    audit: { help: "An independent reviewer must agree" },
    "audit-model": { value: "ID", help: "The reviewer's model, as provider/id" },
  },
  schema: {
    config: Type.Object({ model: Type.Optional(Type.String()) }),
    result: Type.Object({
      model: Type.String(),
      approved: Type.Boolean(),
      findings: Type.String(),
      unverified: Type.Optional(Type.String()),
    }),
  },
  configure,
  merge: (own, added) => (own.model ? own : added),
  run,
  describe,
};
