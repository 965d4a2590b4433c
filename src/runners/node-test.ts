import type { Runner } from './runner.ts';

export const nodeTest: Runner = {};
