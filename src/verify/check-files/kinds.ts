import { followCheck } from './follow/check.ts';
import { languageOf } from './follow/scripts.ts';
import type { Trace } from './follow/trace.ts';
import { matcher } from './globs.ts';
import { checkPartComparer } from './mixed-files.ts';
import {
  hasTests,
  isAmongChecks,
  isInProductSource,
  isInTooling,
  isNamedAsTest,
  isSample,
  isScript,
  isTestFile,
  looksLikeCheck,
  looksLikeProduct,
  mayBeTest,
  namesPath,
} from './names.ts';
import { PYTHON_RUNNER_MODULES, RUNNERS } from './runners.ts';
import { childOf, directoryOf, type FileChange, nameOf, type TreeReader } from './tree.ts';

export interface CheckFileChange {
  path: string;
  /**
   * `edit`: a check file changed or deleted, or runner configuration or a check script added.
   * `added_test`: always allowed. A change to the dependencies of tests is one too.
   * `product_script`: an executed script that is not named or placed like a test or a check.
   */
  kind: 'edit' | 'added_test' | 'product_script';
  /** For a file that is only partly a check file: the result's content with the base's check part put back. */
  restored?: string;
  /** The mirror of `restored`: the base's content with the result's check part. Without it, take the result's file. */
  onBase?: string;
  /** It is a check file only because of its directory, so it is the product if the user names it as the file to change. */
  unlessNamed?: true;
}

type Kind = Omit<CheckFileChange, 'path'> | undefined;

const EDIT: Kind = { kind: 'edit' };
const PRODUCT_SCRIPT: Kind = { kind: 'product_script' };
const EDIT_UNLESS_NAMED: Kind = { kind: 'edit', unlessNamed: true };

export async function kindsOfChanges(
  command: string,
  changes: readonly FileChange[],
  base: TreeReader,
  result: TreeReader,
  testsAreRead: boolean,
): Promise<CheckFileChange[]> {
  const trace = await followCheck(command, changes, base, result);
  const kindOf = classifier(command, trace);
  const strictKindOf = strictClassifier(trace, testsAreRead);
  const kinds = await Promise.all(changes.map(kindOf));
  const strictKinds = await Promise.all(changes.map(strictKindOf));
  return changes.flatMap((change, index) => {
    const usual = kinds[index];
    const found = usual && usual.kind !== 'product_script' ? usual : (strictKinds[index] ?? usual);
    return found ? [{ path: change.path, ...found }] : [];
  });
}

/** The files that can bend an exit code, whatever their names. It matters where no test's own result is read. */
function strictClassifier(trace: Trace, onlyCompared: boolean): (change: FileChange) => Promise<Kind> {
  const isCompared = matcher(trace.comparedGlobs);
  const isCopied = matcher(trace.copiedGlobs);
  // What `cat` or `ln` passes on may end up in `eval`, a shell or `diff`.
  const mayUseCopies = trace.runsCode || trace.comparedGlobs.length > 0;
  return async ({ path, status }) => {
    // No test's name speaks for a file that the check itself compares with.
    if (onlyCompared && !isCompared(path)) return undefined;
    const mayBeUsed = mayUseCopies && isCopied(path);
    if (looksLikeProduct(path) && !isCompared(path)) return mayBeUsed && isScript(path) ? PRODUCT_SCRIPT : undefined;
    if (isInProductSource(path)) return undefined;
    const isShellScript = languageOf(path) === 'shell';
    const decides = trace.roles.get(path) === 'deciding' || isCompared(path) || (mayBeUsed && isShellScript);
    // A file that the base lacks may be what the task asks for.
    if (decides) return status === 'added' ? PRODUCT_SCRIPT : EDIT_UNLESS_NAMED;
    const mayBeRun = trace.runsUnknownCode && isShellScript && status !== 'added';
    return mayBeUsed || (mayBeRun && !(await isData(path, trace))) ? PRODUCT_SCRIPT : undefined;
  };
}

/** A file such as `VERSION`: it has no ending, and no first line that names an interpreter. */
async function isData(path: string, { base }: Trace): Promise<boolean> {
  return !nameOf(path).includes('.') && !(await base.read(path))?.startsWith('#!');
}

function classifier(command: string, trace: Trace): (change: FileChange) => Promise<Kind> {
  const runners = trace.activeRunners();
  const configs = runners.flatMap(({ config = [], entry = [] }) =>
    trace.runsUnknownCode ? [...config, ...entry] : config,
  );
  const isConfig = matcher(configs.map((glob) => `**/${glob}`));
  const isSearched = matcher(trace.testGlobs);
  const isRead = matcher(trace.readGlobs);
  const checkPartChangeOf = checkPartComparer(trace);

  return async (change) => {
    const { path, status } = change;
    const role = trace.roles.get(path);
    const asTest: Kind = status === 'added' ? { kind: 'added_test' } : EDIT;
    const onlyRead = !trace.runsCode && !role && status === 'modified' && isRead(path);
    if (onlyRead && isTestFile(path) && !isConfig(path))
      return isNamedAsTest(path) && !isSample(path) ? undefined : EDIT_UNLESS_NAMED;
    if (isSample(path) && isTestFile(path) && role !== 'config') return asTest;
    if (isConfig(path) || (status === 'added' && (await shadowsModule(path, trace)))) return EDIT;
    if (isTestFile(path) && role !== 'config') {
      // A new tests/pyproject.toml or tests/tox.ini can configure the runner.
      const configures =
        status === 'added' && /\.(toml|ini|cfg|json)$/.test(path) && (await checkPartChangeOf(change))?.kind === 'edit';
      return configures ? EDIT : asTest;
    }
    if (role === 'check' && status === 'modified' && isInTooling(path) && !looksLikeCheck(path))
      return EDIT_UNLESS_NAMED;
    // A new script that the command itself asks for is a new test. One without an ending could shadow another.
    if (role === 'check') return nameOf(path).includes('.') && namesPath(command, path) ? asTest : EDIT;
    if (role === 'collected') return asTest;
    const share = checkPartChangeOf(change);
    if (role === 'config') return share && !isScript(path) && !path.endsWith('.txt') ? share : EDIT;
    const [difference, holdsTests] = await Promise.all([
      share,
      (mayBeTest(path) || (isSearched(path) && isScript(path))) && declaresTests(change, trace),
    ]);
    if (holdsTests) return asTest;
    if (trace.runsUnknownCode && mayBeRunAsCheck(path)) return asTest;
    // Taking the whole script back also takes back the tests that were added inside it.
    if (role && difference?.kind !== 'edit') return PRODUCT_SCRIPT;
    return difference;
  };
}

/** An unknown program may run any script that looks like a check. */
function mayBeRunAsCheck(path: string): boolean {
  const standsAlone = isAmongChecks(path) || (languageOf(path) === 'shell' && !isInProductSource(path));
  return standsAlone && isScript(path) && looksLikeCheck(path);
}

/** A file that was the product on the base stays so, whatever tests it gains. */
async function declaresTests(change: FileChange, trace: Trace): Promise<boolean> {
  const side = change.status === 'added' ? trace.result : trace.base;
  return hasTests((await side.read(change.path)) ?? '');
}

/** A new file that a runner loads by itself in place of a module: a root `pytest.py`, or a mock of a package. */
async function shadowsModule(path: string, trace: Trace): Promise<boolean> {
  const mocked = /^(.*?)\/?__mocks__\//.exec(path)?.[1];
  if (mocked !== undefined && (trace.runsUnknownCode || trace.runners.has(RUNNERS.jest))) {
    return mocked === '' || trace.exists(childOf(mocked, 'package.json'));
  }
  const module = /^(.*?)(\/__(init|main)__)?\.(py|pyc|so)$/.exec(path)?.[1];
  if (module === undefined || !PYTHON_RUNNER_MODULES.includes(nameOf(module))) return false;
  const directory = directoryOf(module);
  return trace.modulePath.has(directory) || (trace.runsUnknownCode && directory === '');
}
