import { hasTests, isInProductSource, isInTooling, looksLikeCheck, looksLikeProduct } from '../names.ts';
import type { Scope } from './scope.ts';
import type { Role } from './trace.ts';

const COMPARES = /(^|[;&|{!(]|\b(?:then|do))[ \t]*(grep|cmp|diff|test|\[\[?)[ \t]/m;
const RUNS_CHECKS =
  /\b(pytest|unittest|jest|vitest|mocha|rspec|bats)\b|\s--test\b|\b(npm|pnpm|yarn|go|cargo|make|just|mvnw?|gradlew?)['", ]+(run['", ]+)?(test|check|verify)\b|\b(tests?|checks?)(\/\S|\.\w)/;
const ASSERTS = /\bassert(?!ion)|\bexpect\(/;
const FAILS = /\b(exit|abort)[ \t]*\(?[ \t]*[^\s0);]|\bexitCode\b|\bthrow\b|\braise\b/;

export interface Execution {
  path: string;
  text: string;
  isShell: boolean;
  hasArguments: boolean;
  sourced: boolean;
}

/** What an executed script is to the check. Undefined: the product, tried out by a script that stays the judge. */
export function roleOf(execution: Execution, scope: Scope): Role | undefined {
  const { path, hasArguments, sourced } = execution;
  if (looksLikeCheck(path)) return 'check';
  if (isInProductSource(path)) {
    const triedOut = scope.caller === 'check' && (scope.observed || hasArguments || sourced);
    return triedOut || scope.caller === 'product' ? undefined : 'product';
  }
  const decides = !scope.observed && scope.caller !== 'product' && !looksLikeProduct(path);
  return decides && judges(execution) ? 'check' : 'product';
}

/** Whether the script's text passes judgement, as a check does, rather than only doing something. */
function judges({ path, text, isShell, hasArguments }: Execution): boolean {
  const code = text.replace(/^[ \t]*(#|\/\/).*/gm, '');
  if (RUNS_CHECKS.test(code) || hasTests(code)) return true;
  // A program that is handed arguments validates them, so that failing alone says little.
  if (hasArguments && !isInTooling(path)) return isShell && /^[ \t!]*(grep|cmp|diff)[ \t]/m.test(code);
  return ASSERTS.test(code) || FAILS.test(code) || (isShell && COMPARES.test(code));
}
