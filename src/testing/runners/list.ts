import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { jest } from "./jest.ts";
import { mocha } from "./mocha.ts";
import { nodeTest } from "./node-test.ts";
import { pytest } from "./pytest.ts";
import type { Runner } from "./runner.ts";
import { tape } from "./tape.ts";
import { vitest } from "./vitest.ts";

export const RUNNERS: Runner[] = [nodeTest, vitest, jest, mocha, tape, pytest, go, cargo];

/** The files that mark the root of a package. A runner's plugin may be in any folder. */
export const MANIFESTS = [
  ...new Set(RUNNERS.flatMap(({ manifests, plugins }) => manifests.filter((name) => !plugins?.test(name)))),
];
