import { cargo } from './cargo.ts';
import { ctest } from './ctest.ts';
import { go } from './go.ts';
import { gradle } from './gradle.ts';
import { jest } from './jest.ts';
import { junit } from './junit.ts';
import { maven } from './maven.ts';
import { minitest } from './minitest.ts';
import { mocha } from './mocha.ts';
import { nodeTest } from './node-test.ts';
import { probeEvents } from './probe-events.ts';
import { pytest } from './pytest.ts';
import { rspec } from './rspec.ts';
import type { Runner } from './runner.ts';
import { unittest } from './unittest.ts';
import { vitest } from './vitest.ts';

export const RUNNERS: Runner[] = [
  probeEvents,
  nodeTest,
  vitest,
  jest,
  mocha,
  pytest,
  unittest,
  rspec,
  minitest,
  go,
  cargo,
  maven,
  gradle,
  ctest,
];

/** Asked only when none of the others was started. */
export const ANY_RUNNER: Runner[] = [junit];
