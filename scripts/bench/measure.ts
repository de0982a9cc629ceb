export const ratio = (amount: number, base: number): number => Number((amount / base).toFixed(2));

/** Take turns, so that a busy moment hits every subject alike, and keep the fastest run of each. */
export async function interleaved<Sample extends { ms: number }>(
  runs: number,
  ...subjects: (() => Promise<Sample>)[]
): Promise<Sample[]> {
  const best: Sample[] = [];
  for (let run = 0; run < runs; run++)
    for (const [index, subject] of subjects.entries()) {
      const sample = await subject();
      if (!(best[index]?.ms <= sample.ms)) best[index] = sample;
    }
  return best;
}
