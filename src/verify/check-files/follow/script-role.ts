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

/** What an executed script is to the check. Undefined for product code that a check script tests. */
export function roleOf(execution: Execution, scope: Scope): Role | undefined {
  const { path, hasArguments, sourced } = execution;
  if (looksLikeCheck(path)) return 'check';
  if (isInProductSource(path)) {
    const isUnderTest = scope.caller === 'check' && (scope.outputIsExamined || hasArguments || sourced);
    // A script that compares or asserts may be the check's helper, even in the product's source.
    const isPlainProduct = isUnderTest && !decidesPassOrFail(execution);
    return isPlainProduct || scope.caller === 'product' ? undefined : 'product';
  }
  const decides = !scope.outputIsExamined && scope.caller !== 'product' && !looksLikeProduct(path);
  if (!decides) return 'product';
  // Outside scripts/ and tools/, `exit 1` is no sign of a check: the stub of an unwritten product has it too.
  const isCheck = isInTooling(path) ? decidesPassOrFail(execution) : runsTests(execution);
  return isCheck ? 'check' : 'deciding';
}

const codeOf = ({ text }: Execution): string => text.replace(/^[ \t]*(#|\/\/).*/gm, '');

const runsTests = (execution: Execution): boolean => RUNS_CHECKS.test(codeOf(execution)) || hasTests(codeOf(execution));

/** Whether the script runs tests, asserts, compares or fails on purpose. */
function decidesPassOrFail(execution: Execution): boolean {
  const code = codeOf(execution);
  return runsTests(execution) || ASSERTS.test(code) || FAILS.test(code) || (execution.isShell && COMPARES.test(code));
}
