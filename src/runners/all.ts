import { cargo } from './cargo.ts';
import { ctest } from './ctest.ts';
import { go } from './go.ts';
import { gradle } from './gradle.ts';
import { junit } from './junit.ts';
import { maven } from './maven.ts';
import { minitest } from './minitest.ts';
import { node } from './node.ts';
import { probeEvents } from './probe-events.ts';
import { pytest } from './pytest.ts';
import { rspec } from './rspec.ts';
import type { Runner } from './runner.ts';
import { unittest } from './unittest.ts';

export const RUNNERS: Runner[] = [
  probeEvents,
  node,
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
