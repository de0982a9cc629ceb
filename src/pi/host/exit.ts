// Setting the exit code of pi's process, which pi's API has no way to do.
let choose: ((piCode: number) => number) | undefined;

/** pi sets its own code after an errored or aborted response. An `exit` handler has the last word. */
export function exitWith(chooser: (piCode: number) => number): void {
  if (!choose)
    process.on("exit", (piCode) => {
      process.exitCode = choose?.(piCode);
    });
  choose = chooser;
}
