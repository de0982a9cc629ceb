// One run of the metric's command. The shell tool joins the two streams and cuts long output, and it may run on another
// machine. So the shell itself keeps the streams apart, and prints only the parts of each that can hold a value.
import { plain, shellQuote } from "../../util/text.ts";
import type { GateContext } from "../gate.ts";

export interface Stream {
  /** The lines that mention METRIC, wherever they were. */
  marked: string[];
  /** The last lines that are not blank. */
  end: string[];
}

export interface CommandOutput {
  exitCode: number | null;
  stdout: Stream;
  stderr: Stream;
}

const DIVIDER = "--goalpost-metric--";
const DIVIDER_LINE = new RegExp(`^${DIVIDER}$`, "m");

/** Files and not pipes, so that a server which the command leaves running holds nothing up. */
function script(command: string, name: string): string {
  const divide = `echo; echo ${DIVIDER}`;
  const files = '"$goalpost_dir/out" "$goalpost_dir/err"';
  return [
    `(goalpost_run() { eval ${shellQuote(command)}; }`,
    "goalpost_dir=$(mktemp -d 2>/dev/null) || goalpost_dir=",
    'if [ -z "$goalpost_dir" ]; then goalpost_run; exit; fi',
    // A `set -e` of the user's holds for their command, and not for the lines after it.
    "case $- in *e*) goalpost_e=-e;; *) goalpost_e=+e;; esac; set +ex",
    '(set $goalpost_e; goalpost_run) >>"$goalpost_dir/out" 2>>"$goalpost_dir/err"; code=$?',
    `for file in ${files}; do ${divide}; if grep -aq METRIC "$file"; then grep -a METRIC "$file" | tail -c 6000`,
    ...(name ? [`grep -a METRIC "$file" | grep -aFw -e ${shellQuote(name)} | tail -n 20`] : []),
    `fi; ${divide}; [ -s "$file" ] && tail -n 100 "$file" | tail -c 3000; done`,
    `rm -f ${files}; rmdir "$goalpost_dir"; ${divide}; echo "exit $code"; exit $code)`,
  ].join("; ");
}

function streamOf(marked = "", end = ""): Stream {
  const linesOf = (text: string): string[] =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  return { marked: linesOf(marked), end: linesOf(end) };
}

/** `name` is that of a METRIC line which must be found among any number of others. */
export async function runCommand(
  shell: GateContext["shell"],
  command: string,
  name = "",
  isFirst = false,
): Promise<CommandOutput> {
  const { exitCode, output } = await shell(script(command, name), { isTimed: true, isFirst });
  const text = plain(output);
  const [, outMarked, outEnd, errMarked, errEnd, last = ""] = text.split(DIVIDER_LINE);
  const [, code] = /^\s*exit (\d+)/.exec(last) ?? [];
  // The command was blocked or timed out, or its shell can write no temporary file.
  if (!code) return { exitCode, stdout: streamOf(text, text), stderr: streamOf() };
  return { exitCode: Number(code), stdout: streamOf(outMarked, outEnd), stderr: streamOf(errMarked, errEnd) };
}
