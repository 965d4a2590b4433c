import { cargo } from './cargo.ts';
import { ctest } from './ctest.ts';
import { go } from './go.ts';
import { gradle } from './gradle.ts';
import { junit } from './junit.ts';
import { maven } from './maven.ts';
import { node } from './node.ts';
import { probeEvents } from './probe-events.ts';
import { python } from './python.ts';
import { ruby } from './ruby.ts';
import type { Runner } from './runner.ts';

export const RUNNERS: Runner[] = [probeEvents, node, python, ruby, go, cargo, maven, gradle, ctest];

/** Asked only when none of the others was started. */
export const ANY_RUNNER: Runner[] = [junit];
