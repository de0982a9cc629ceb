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

/** The same, for times that differ by less than the machine's noise: the median ratio of each to the first in its round. */
export async function overFirst(rounds: number, ...subjects: (() => Promise<{ ms: number }>)[]): Promise<number[]> {
  const times: number[][] = subjects.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, subject] of subjects.entries()) times[index].push((await subject()).ms);
  const [base, ...others] = times;
  return others.map((own) => ratio(own.map((ms, round) => ms / base[round]).sort((a, b) => a - b)[rounds >> 1], 1));
}
