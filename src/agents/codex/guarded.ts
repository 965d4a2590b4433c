import { overrides } from './config.ts';
export function profileIn(_args: string[]): string | undefined {
  return undefined;
}
export function guardedArguments(args: string[], route: Record<string, unknown>): string[] {
  return [...overrides(route), ...args];
}
