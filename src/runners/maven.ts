import type { Runner } from './runner.ts';

export const maven: Runner = {};
