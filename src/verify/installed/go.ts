import { oneLine, shellWord } from '../../support/text.ts';
import { childOf, type TreeReader, upwardsFrom } from '../check-files/tree.ts';
import { complaint, type Inquiry, type Manager, onBothTrees, type Project } from './manager.ts';

const OUT_OF_DATE = /missing go\.sum entry|updates to go\.(mod|sum) needed|inconsistent vendoring|checksum mismatch/;
/** Offline, Go looks for a module only among the downloads. */
const NOT_DOWNLOADED = /(\S+@v[^\s:]+): reading file:/;
const ERRORS = `-e -f '{{with .Error}}{{.Err}}{{end}}'`;

const isVendored = async ({ directory }: Project, tree: TreeReader): Promise<boolean> =>
  (await tree.list(childOf(directory, 'vendor'))).includes('modules.txt');

/** The modules whose lines differ in go.mod or go.sum, and those of them that go.mod now names. */
async function changedModules(inquiry: Inquiry): Promise<{ all: string[]; required: string[] }> {
  const linesOf = async (tree: TreeReader, name: string): Promise<string[]> => {
    const text = (await tree.read(childOf(inquiry.directory, name))) ?? '';
    return text.match(/[\w.~-]+\.[\w./~-]+ +(v\d\S*( h1:\S+)?( +=>.*)?|=>.*)/g) ?? [];
  };
  const onlyIn = (lines: string[], others: string[]): string[] => {
    const known = new Set(others);
    return lines.filter((line) => !known.has(line)).map((line) => line.replace(/ .*/, ''));
  };
  const [modBefore, modAfter] = await onBothTrees(inquiry, (tree) => linesOf(tree, 'go.mod'));
  const [sumBefore, sumAfter] = await onBothTrees(inquiry, (tree) => linesOf(tree, 'go.sum'));
  const required = onlyIn(modAfter, modBefore);
  const others = [...onlyIn(modBefore, modAfter), ...onlyIn(sumAfter, sumBefore), ...onlyIn(sumBefore, sumAfter)];
  return { all: [...new Set([...required, ...others])], required };
}

/** What Go has against the changed modules, when it loads them and the packages that are built from them. */
async function errors(inquiry: Inquiry): Promise<string[]> {
  const { all, required } = await changedModules(inquiry);
  const vendored = await isVendored(inquiry, inquiry.result);
  const list = `go list -mod=${vendored ? 'vendor' : 'readonly'} ${ERRORS}`;
  const modules = required.length > 0 && !vendored ? ` && ${list} -m -- ${required.map(shellWord).join(' ')}` : '';
  const answer = await inquiry.ask(`${list} -deps -test ./...${modules}`);
  if (answer.code !== 0) return [complaint('Go', { ...answer, output: answer.output.replace(/\s+/g, ' ') })];
  return answer.stdout
    .split(/\n(?!\t)/)
    .filter((error) => all.some((name) => error.includes(name)) && !error.includes('not a known dependency'))
    .map((error) => `Go says: ${oneLine(error, 160)}`);
}

async function install(project: Project, tree: TreeReader): Promise<string> {
  if (await isVendored(project, tree)) return '';
  const listings = await Promise.all(upwardsFrom(project.directory).map((directory) => tree.list(directory)));
  // Downloading alone leaves out of go.sum what a build needs. A workspace does not allow `-mod=mod`.
  const fillSums = listings.flat().includes('go.work') ? '' : ' && go list -mod=mod -e -deps -test ./... >/dev/null';
  return `go mod download${fillSums}`;
}

export const go: Manager = {
  ecosystem: 'go',
  markers: ['go.mod'],
  lockNames: ['go.sum'],
  install,
  updateLock: install,
  lockFaults: async (inquiry) => (await errors(inquiry)).filter((error) => OUT_OF_DATE.test(error)),
  missing: async (inquiry) =>
    (await errors(inquiry))
      .filter((error) => !OUT_OF_DATE.test(error))
      .map((error) => NOT_DOWNLOADED.exec(error)?.[1] ?? error),
};
