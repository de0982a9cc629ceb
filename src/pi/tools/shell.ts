// A gate's commands run through the session's own bash tool, so its sandbox, remote shell and permission prompts apply.
import { contentText } from "@earendil-works/pi-ai";
import type { ShellOptions, ShellResult } from "../../gates/gate.ts";
import { formatElapsed, logLongRun, tickDuring } from "../../util/elapsed.ts";
import { keepTail } from "../../util/text.ts";
import { type GoalToolCall, show } from "./tool-call.ts";

const TIMEOUT_SECONDS = 30 * 60;
/** What pi's tool adds after the command's own output. */
const TRAILERS = /(\n\n\[Showing [^\n]*\])?(\n\nCommand exited with code \d+)?$/;
const LIVE_OUTPUT = { lines: 60, chars: 4000 };

export const hasOwnBash = ({ pi }: Pick<GoalToolCall, "pi">): boolean =>
  pi.getAllTools().some(({ name, sourceInfo }) => name === "bash" && sourceInfo.source === "builtin");

type ShellCall = Pick<GoalToolCall, "pi" | "ctx" | "onUpdate">;

interface RunOptions extends ShellOptions {
  signal?: AbortSignal | undefined;
  /** Called every second, with how long the command has run. */
  onTick?(elapsedMs: number): void;
}

/** Where there is no screen, a long run is logged now and then. */
export async function runGateCommand(
  call: GoalToolCall,
  command: string,
  options: ShellOptions = {},
): Promise<ShellResult> {
  if (!call.pi.getActiveTools().includes("bash")) return { exitCode: null, output: "The bash tool is not active." };
  const onTick = logLongRun(options.label ?? command, (text) => call.frontend.progress(text));
  return runInShell(call, command, { ...options, onTick });
}

export async function runInShell(call: ShellCall, command: string, options: RunOptions): Promise<ShellResult> {
  const { label = command, timeoutSeconds = TIMEOUT_SECONDS, signal, onTick } = options;
  let elapsed = "";
  let liveOutput = "";
  const showProgress = (): void => show(call, `$ ${label}${elapsed}\n${liveOutput}`.trimEnd());
  showProgress();
  const execute = () =>
    call.ctx.executeTool(
      "bash",
      { command, timeout: Math.ceil(timeoutSeconds) },
      {
        signal,
        onUpdate(partial) {
          liveOutput = keepTail(contentText(partial.content), LIVE_OUTPUT);
          showProgress();
        },
      },
    );
  const { result, isError } = await tickDuring(execute, (elapsedMs) => {
    elapsed = ` (${formatElapsed(elapsedMs)})`;
    showProgress();
    onTick?.(elapsedMs);
  });
  const output = contentText(result.content).replace(TRAILERS, "");
  const stated = (result.structuredContent as { exit_code?: unknown } | undefined)?.exit_code;
  if (typeof stated === "number") return { exitCode: isError && stated === 0 ? null : stated, output };
  // An extension that rewrites output drops the exit code. Of pi's own tool, "no error" still means 0. Of any other it
  // proves nothing: some return while the command is still running.
  return { exitCode: !isError && hasOwnBash(call) ? 0 : null, output };
}
