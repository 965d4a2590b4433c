import { join } from 'node:path';
import type { Runner } from './runner.ts';

/** node:test, Vitest, Jest and Mocha. One preload finds whichever of them starts; each has a file in `probes/node/`. */
export const node: Runner = {
  variables({ probes, env }) {
    const preload = `--require "${join(probes, 'node/preload.cjs').replace(/["\\]/g, '\\$&')}"`;
    return { FAK_NODE_PRELOAD: preload, NODE_OPTIONS: env.NODE_OPTIONS ? `${preload} ${env.NODE_OPTIONS}` : preload };
  },
};
