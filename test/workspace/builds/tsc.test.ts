import { expect } from 'vitest';
import { packageFile } from '../../../src/support/installation.ts';
import { test } from '../../support/world.ts';
import { launched } from './rig.ts';

const settings = (more) =>
  JSON.stringify({
    compilerOptions: { outDir: 'out', rootDir: 'src', lib: ['es5'], types: [], strict: false, ...more },
  });
const PROJECT = {
  '.gitignore': 'node_modules\nout\n',
  'tsconfig.json': settings(),
  'src/kind.ts': 'export type Kind = number;\n',
  'src/relay.ts': "export type { Kind } from './kind';\n",
  'src/uses.ts': "import type { Kind } from './relay';\nexport const one: Kind = ONE;\nexport const f = (a) => a;\n",
  'src/global.d.ts': 'declare const ONE: 1;\n',
  'src/alone.ts': 'export const alone = 1;\n',
};
const BUILD = 'node_modules/.bin/tsc && echo exit 0 || echo exit $?; ls out';
/** Puts an error into the record. The compiler repeats it only if it does not check that file again. */
const PLANT = `node -e '
  const [fs, directory] = [require("fs"), process.env.FAK_TYPES];
  const file = directory + "/" + fs.readdirSync(directory).find((name) => !name.includes("."));
  const kept = JSON.parse(fs.readFileSync(file));
  const record = JSON.parse(kept.info);
  const id = record.fileNames.findIndex((name) => name.endsWith("alone.ts")) + 1;
  record.semanticDiagnosticsPerFile = [[id, [{ start: 0, length: 1, pos: 0, end: 1, code: 1002, category: 1, messageText: "", messageKey: "Unterminated_string_literal_1002" }]]];
  fs.writeFileSync(file, JSON.stringify({ ...kept, info: JSON.stringify(record) }))'`;

const summary = (output) => output.match(/TS\d+|exit \d|\w+(?=\.js$)/gm).join(' ');

test.for([true, false])(
  'tsc checks only what differs, and writes every file: sandbox %s',
  async (sandbox, { world }) => {
    const modules = packageFile('node_modules');
    world.init(PROJECT).sh(`mkdir -p node_modules/.bin; ln -s '${modules}/typescript/bin/tsc' node_modules/.bin`);
    const work = async (check) => {
      expect(summary(await check(BUILD))).toBe('exit 0 alone kind relay uses');
      const planted = await check(`${PLANT}; ${BUILD}`, { 'src/kind.ts': 'export type Kind = string;\n' });
      expect(summary(planted)).toBe('TS1002 TS2322 exit 2 alone kind relay uses');
      if (!sandbox) return;
      const deleted = await check(BUILD, { 'src/alone.ts': null });
      expect(summary(deleted)).toBe('exit 0 kind relay uses');
      // With this change the record is not used at all.
      const global = await check(`${PLANT}; ${BUILD}`, { 'src/global.d.ts': 'export {};\n' });
      expect(summary(global)).toBe('TS2552 exit 2 alone kind relay uses');
      expect(summary(await check(BUILD, { 'tsconfig.json': settings({ strict: true }) }))).toMatch(/^TS7006 exit 2/);
    };
    await launched(world, work, { sandbox, allow_read: [modules] });
  },
);
