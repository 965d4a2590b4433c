import type { Runner } from './runner.ts';

export const cargo: Runner = {};
