// Added lines that may keep tests from running, although no line was lost.
import type { FileDiff } from "./lost-lines.ts";

/**
 * Words with which an added line can keep other tests from running, first in any test file and then in an old one. A
 * false match only costs more runs.
 */
const MAY_STOP_ANY_TEST = /\bonly\b\s*[(:.]|\bf(it|describe)\(|\bTestMain\b|\b_?exit\(/i;
const MAY_STOP_OLD_TEST =
  /skip|xfail|expectedfailure|\btodo\b|#\[(ignore|should_panic)|disabled|go:build|#!?\[cfg|__test__|^\s*(\/\*(?!.*\*\/)|("""|''')\s*$|return;?\s*$|if\W+(false|0)\b|del\s)/i;

export function mayStopTests({ changes }: FileDiff, isOldFile: boolean): boolean {
  const lines = changes.flatMap(({ added }) => added);
  return lines.some(({ text }) => MAY_STOP_ANY_TEST.test(text) || (isOldFile && MAY_STOP_OLD_TEST.test(text)));
}
