// Timing, and ways to compare times on a noisy machine.

/** Something to measure. It does its work once, and says how long that took. */
export type Subject<Sample = { ms: number }> = () => Promise<Sample>;

export const ratio = (amount: number, base: number): number => Number((amount / base).toFixed(2));

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** A figure beside the limit that the project sets for it. */
export const withLimit = (value: number, limit: number): string =>
  `${value} (${value <= limit ? "within" : "OVER"} the limit of ${limit})`;

export async function time(action: () => unknown): Promise<{ ms: number }> {
  const startedAt = performance.now();
  await action();
  return { ms: performance.now() - startedAt };
}

/** The subjects take turns, so that a busy moment hits them alike. Returns the samples of each subject. */
async function takeTurns<Sample>(rounds: number, subjects: Subject<Sample>[]): Promise<Sample[][]> {
  const samples: Sample[][] = subjects.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, subject] of subjects.entries()) samples[index].push(await subject());
  return samples;
}

/** The fastest sample of each subject. */
export async function keepFastest<Sample extends { ms: number }>(
  rounds: number,
  ...subjects: Subject<Sample>[]
): Promise<Sample[]> {
  const samples = await takeTurns(rounds, subjects);
  return samples.map((own) => own.toSorted((a, b) => a.ms - b.ms)[0]);
}

/** For times that differ by less than the noise: compare each subject with the base in the same round, and take the median. */
export async function compareWithBase(rounds: number, base: Subject, ...others: Subject[]) {
  const [baseSamples, ...samples] = await takeTurns(rounds, [base, ...others]);
  return samples.map((own) => {
    const ratios = own.map(({ ms }, round) => ratio(ms, baseSamples[round].ms));
    const differences = own.map(({ ms }, round) => ms - baseSamples[round].ms);
    return { ratio: median(ratios), addedSeconds: ratio(median(differences), 1000) };
  });
}
