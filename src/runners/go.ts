import type { Runner } from './runner.ts';

export const go: Runner = {};
