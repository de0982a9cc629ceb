// Checks run through the session's own bash tool, so its sandbox, remote shell and permission prompts apply.
import { contentText } from "@earendil-works/pi-ai";
import { truncateTail } from "@earendil-works/pi-coding-agent";
import type { Proof } from "../goal/state.ts";
import { REFUSALS } from "../prompts/replies.ts";
import { oneLine, plain } from "../text.ts";
import type { Claim, Gate } from "./gate.ts";

const TIMEOUT_SECONDS = 30 * 60;
const TAIL = { maxLines: 60, maxBytes: 4000 };

async function run(command: string, { ctx, show }: Claim): Promise<{ exitCode: number | null; output: string }> {
  show(`$ ${command}`);
  const { result, isError } = await ctx.executeTool(
    "bash",
    { command, timeout: TIMEOUT_SECONDS },
    { onUpdate: (partial) => show(`$ ${command}\n${truncateTail(contentText(partial.content), TAIL).content}`) },
  );
  const output = contentText(result.content);
  const stated = (result.structuredContent as { exit_code?: unknown } | undefined)?.exit_code;
  if (typeof stated === "number") return { exitCode: isError && stated === 0 ? null : stated, output };
  // An extension that rewrites output drops the exit code. Of pi's own tool, "no error" still means 0;
  // of a tool that never reports one, it proves nothing.
  const reportsCodes = ctx.tools.some((tool) => tool.name === "bash" && tool.outputSchema);
  return { exitCode: !isError && reportsCodes ? 0 : null, output };
}

export const checksPass: Gate = async (claim) => {
  const checks: NonNullable<Proof["checks"]> = [];
  for (const command of claim.goal.gates.checks) {
    const { exitCode, output } = await run(command, claim);
    checks.push({ command, exitCode });
    if (exitCode === 0) continue;
    const result = exitCode === null ? "gave no exit code" : `exited ${exitCode}`;
    const tail = truncateTail(plain(output).trim(), TAIL).content;
    const cause = exitCode === null ? `: ${oneLine(tail.split("\n").at(-1) ?? "")}` : "";
    const refusal = {
      reason: `the check \`${oneLine(command, 100)}\` ${result}${cause}`,
      explanation: REFUSALS.check(command, result, tail),
    };
    return { proof: { checks }, refusal };
  }
  return checks.length ? { proof: { checks } } : {};
};
