name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          # The oldest Node that the goalpost command supports. npm installs a newer one for pi.
          node-version: 20
          cache: npm
      # npm run lint, npm test and npm run test:all
      - run: bash .ci/run
