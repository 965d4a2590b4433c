import type { Runner } from './runner.ts';

export const junit: Runner = {};
