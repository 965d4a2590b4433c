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
    // One that passes judgement itself may be the check's helper, wherever it lies.
    const isPlainProduct = triedOut && !judges(execution);
    return isPlainProduct || scope.caller === 'product' ? undefined : 'product';
  }
  const decides = !scope.observed && scope.caller !== 'product' && !looksLikeProduct(path);
  // Outside the tooling, failing on purpose says little: so does a product that is not written yet.
  return decides && (isInTooling(path) ? judges(execution) : runsTests(execution)) ? 'check' : 'product';
}

const codeOf = ({ text }: Execution): string => text.replace(/^[ \t]*(#|\/\/).*/gm, '');

const runsTests = (execution: Execution): boolean => RUNS_CHECKS.test(codeOf(execution)) || hasTests(codeOf(execution));

/** Whether the script's text passes judgement, as a check does, rather than only doing something. */
function judges(execution: Execution): boolean {
  const code = codeOf(execution);
  return runsTests(execution) || ASSERTS.test(code) || FAILS.test(code) || (execution.isShell && COMPARES.test(code));
}
