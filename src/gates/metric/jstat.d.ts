// jStat comes without types. This is the one function that is used.
declare module "jstat" {
  const jStat: { studentt: { cdf(t: number, degreesOfFreedom: number): number } };
  export default jStat;
}
