// pnpm stops at the first package that fails, and the tests of the others would be left out.
module.exports = ({ entry, args }) => {
  if (!/\/pnpm(\.[cm]?js)?$/.test(entry)) return;
  // Up to version 10 it reads npm's variables, of which npm itself would warn.
  if (args.some((arg) => /^(-r|-F|(--)?recursive|--filter)(=|$)/.test(arg))) process.env.npm_config_bail = "false";
};
