// Keeps pnpm from stopping at the first package that fails, which would leave out the tests of the others.
module.exports = ({ entry, args }) => {
  if (!/\/pnpm(\.[cm]?js)?$/.test(entry)) return;
  // Up to version 10, pnpm reads npm's variables. This one is set only here, because npm itself would warn of it.
  if (args.some((arg) => /^(-r|-F|(--)?recursive|--filter)(=|$)/.test(arg))) process.env.npm_config_bail = "false";
};
