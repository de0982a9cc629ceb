// pnpm stops at the first package that fails, and the tests of the others would be left out.
module.exports = ({ entry, args }) => {
  const isRecursive =
    /\/pnpm(\.[cm]?js)?$/.test(entry) && args.some((arg) => /^(-r|-F|--recursive|--filter)(=|$)/.test(arg));
  if (isRecursive && args.some((arg) => /^test\b/.test(arg))) process.argv.splice(2, 0, "--no-bail");
};
