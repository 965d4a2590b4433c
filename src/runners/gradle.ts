import type { Runner } from './runner.ts';

export const gradle: Runner = {};
