import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { treeData } from '../../../src/jobs/job.ts';
import { CargoPackages } from '../../../src/workspace/builds/cargo-packages.ts';
import { test } from '../../support/world.ts';
import { MODES } from '../rig.ts';
import { commit, launched, needsCargo } from './rig.ts';

const manifest = (name, more = '') => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}`;

/** Cargo is not told that this script reads the header, so by itself it would miss a change there. */
const SCRIPT = `fn main() {
  println!("cargo:rerun-if-changed=build.rs");
  std::fs::copy("value.h", std::env::var("OUT_DIR").unwrap() + "/value.rs").unwrap();
}`;
const main = (word) => `fn main() { println!("${word} {} {}", slow::VALUE, cfg!(flagged)); }\n`;
const PROJECT = {
  '.gitignore': '/target\nCargo.lock\n',
  'Cargo.toml': manifest('app', '[dependencies]\nslow = { path = "slow" }\n[profile.dev]\ndebug = false\n'),
  'src/main.rs': main('first'),
  'slow/Cargo.toml': manifest('slow'),
  'slow/build.rs': SCRIPT,
  'slow/value.h': '1',
  'slow/src/lib.rs': 'pub const VALUE: i32 = include!(concat!(env!("OUT_DIR"), "/value.rs"));\n',
};
const RUN = 'cargo run --bin app';

/** What was compiled, and then what the program printed. */
const summary = (output) => [...output.matchAll(/Compiling (\w+)|^\w+ \d+ (true|false)$/gm)].map((m) => m[1] ?? m[0]);

test('Cargo builds once, and a warm start changes no answer', async ({ world, skip }) => {
  needsCargo(world, skip);
  world.init({ ...PROJECT, 'src/bin/old.rs': 'fn main() {}\n' });
  await launched(world, async (check) => {
    // The result waits for the first build, and was checked out before it.
    const both = await Promise.all([check(`cargo build; ${RUN}`), check(RUN, { 'src/main.rs': main('edited') })]);
    expect(both.map(summary)).toEqual([
      ['slow', 'app', 'first 1 false'],
      ['app', 'edited 1 false'],
    ]);
    expect(summary(await check(RUN))).toEqual(['first 1 false']);
    expect(summary(await check(RUN, { 'slow/value.h': '2' }))).toEqual(['slow', 'app', 'first 2 false']);
    const deleted = await check('cargo -V; find target -name "old*" ! -path "*/incremental/*"', {
      'src/bin/old.rs': null,
    });
    expect(deleted).not.toContain('old');
    expect(await check('ls')).not.toContain('target');
  });

  commit(world, { 'src/main.rs': main('second') });
  await launched(world, async (check) => {
    expect(summary(await check(RUN))).toEqual(['app', 'second 1 false']);
    expect(summary(await check(RUN, { 'src/main.rs': main('first') }))).toEqual(['app', 'first 1 false']);
    // The base's own check may build something other than the base.
    await check(`echo 3 > slow/value.h; touch slow/build.rs; ${RUN}`);
    expect(summary(await check(RUN)).at(-1)).toBe('second 1 false');
    expect(summary(await check(`RUSTFLAGS='--cfg flagged' ${RUN}`)).at(-1)).toBe('second 1 true');
  });
});

test.for(['overlay', 'bubblewrap without overlays'])(
  'a worker starts warm, and nothing that it or a result builds is kept: %s',
  async (mode, { world, skip }) => {
    needsCargo(world, skip);
    MODES[mode](world.init(PROJECT));
    const spoil = 'for file in target/debug/deps/*; do echo spoilt > "$file"; done';
    const work = `if grep -q worker src/main.rs; then ${RUN} 2>&1; ${spoil}; else echo '${main('worker')}' > src/main.rs; ${RUN} 2>&1; fi`;
    const logPath = join(world.root, 'turn.log');
    const withWorker = async (check, executor, history) => {
      await check(RUN);
      const workerTree = { name: 'a', start: treeData(history.base), carried: [], artifacts: [], placeholders: [] };
      const caller = { role: 'worker-1', assignment: 'a', attempt: 1 };
      const turn = async () => {
        writeFileSync(logPath, '');
        await executor.turn({ backend: 'command', caller, access: 'write', prompt: '', logPath, workerTree }, () => {});
        return summary(readFileSync(logPath, 'utf8'));
      };
      expect(await turn()).toEqual(['app', 'worker 1 false']);
      // It goes on in the same tree, as after a stop, when there is a build of the base that is newer than its edit.
      await check(`cargo clean -p app; ${RUN}`);
      expect((await turn()).at(-1)).toBe('worker 1 false');
      expect((await executor.readBack(workerTree)).effect.changes.map(({ path }) => path)).toEqual(['src/main.rs']);
      await executor.discard('a');
      await check(`cargo -V; ${spoil}`, { notes: '' });
      expect(summary(await check(RUN))).toEqual(['first 1 false']);

      // A cleaner of old files takes a part of the saved build.
      world.sh('find ~/.cache/fak/*/builds -name value.rs -delete');
      expect(summary(await check(RUN, { more: '' }))).toEqual(['slow', 'app', 'first 1 false']);
    };
    await launched(world, withWorker, { agent_command: work });
  },
);

test('a setup that builds starts warm too', async ({ world, skip }) => {
  needsCargo(world, skip);
  world.init(PROJECT);
  const onEdit = async (check) => summary(await check(`cat .git/built; ${RUN}`, { 'src/main.rs': main('edited') }));
  expect(await launched(world, onEdit, { setup: 'cargo build 2> .git/built' })).toEqual(['app', 'edited 1 false']);
});

test.for(['overlay', 'no sandbox'])(
  "a download is built once, offline, and apart from the user's own builds: %s",
  async (mode, { world, skip }) => {
    needsCargo(world, skip);
    const printing = (word) => `fn main() { println!("${word} {} false", five::FIVE); }\n`;
    world.write({
      '../five-1.0.0/Cargo.toml': '[package]\nname = "five"\nversion = "1.0.0"\n',
      '../five-1.0.0/src/lib.rs': 'pub const FIVE: i32 = 5;\n',
      '../registry/config.json': JSON.stringify({ dl: `file://${world.root}/five.crate?{crate}` }),
      '../home/.cargo/config.toml': `[build]\ntarget-dir = "${world.home}/target"\n[registries.own]\nindex = "file://${world.root}/registry"\n`,
      'Cargo.toml':
        '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\nfive = { version = "1", registry = "own" }\n',
      '.gitignore': 'target/\n',
      'src/main.rs': printing('first'),
    });
    const cksum = world.sh('cd ..; tar czf five.crate five-1.0.0; sha256sum five.crate').split(' ')[0];
    world.write({
      '../registry/fi/ve/five': JSON.stringify({ name: 'five', vers: '1.0.0', deps: [], features: {}, cksum }),
    });
    world.sh(
      '(cd ../registry; git init -q; git add -A; git commit -qm Index); cargo fetch -q; rm -r ../registry ../five.crate',
    );
    const usersFiles = () => world.sh('find ~/.cargo ~/target -type f -exec cksum {} + 2>&1 | sort');
    const before = usersFiles();
    const chosen = { sandbox: mode === 'overlay' };
    const onBase = await launched(world.init({}), (check) => check(RUN), chosen);
    expect(summary(onBase)).toEqual(['five', 'app', 'first 5 false']);
    const onEdit = await launched(world, (check) => check(RUN, { 'src/main.rs': printing('edited') }), chosen);
    expect(summary(onEdit)).toEqual(['app', 'edited 5 false']);
    expect(usersFiles()).toBe(before);
  },
);

test('what a package is built from follows its code, and what it depends on', async ({ world }) => {
  const packages = {
    plain: { 'src/lib.rs': '#![doc = include_str!("../README.md")]\n// See "../../docs".\nenv!("CARGO_PKG_NAME");' },
    includes: { 'src/lib.rs': 'include_str!("../../README.md");' },
    header: { 'c/x.c': '#include "../../include/x.h"' },
    climbs: { 'build.rs': 'dir.parent();' },
    declares: { 'build.rs': 'println!("cargo:rerun-if-env-changed=MODE");\nvar("MODE");' },
    hides: { 'build.rs': 'var("MODE");' },
    stamps: { 'src/lib.rs': 'option_env!("REVISION");' },
    uses: {},
    outer: {},
  };
  const dependencies = { uses: ['plain', 'download 1.0.0'], outer: ['beside'] };
  const files = Object.entries(packages).flatMap(([name, own]) =>
    Object.entries({ ...own, 'Cargo.toml': manifest(name) }).map(([path, text]) => [`${name}/${path}`, `${text}\n`]),
  );
  const names = [...Object.keys(packages), 'beside', 'download'];
  const locked = (name) =>
    `[[package]]\nname = "${name}"\ndependencies = ${JSON.stringify(dependencies[name] ?? [])}\n`;
  const lock = `${names.map(locked).join('')}source = "registry"\n`;
  const read = await launched(world.init(Object.fromEntries(files)), (_, __, history) =>
    CargoPackages.read(history, [lock]),
  );
  expect(Object.fromEntries(names.map((name) => [name, read.sourcesOf(name) ?? 'never kept']))).toEqual({
    plain: ['plain'],
    includes: [''],
    header: [''],
    climbs: [''],
    declares: ['declares'],
    hides: 'never kept',
    stamps: 'never kept',
    uses: ['plain', 'uses'],
    outer: 'never kept',
    beside: 'never kept',
    download: [],
  });
});

test('two checks that build at once both leave their part', async ({ world, skip }) => {
  needsCargo(world, skip);
  const libraries = ['one', 'two', 'three'];
  const filesOf = (name) => [
    [`${name}/Cargo.toml`, manifest(name)],
    [`${name}/src/lib.rs`, ''],
  ];
  const workspace = `[workspace]\nresolver = "2"\nmembers = ${JSON.stringify(libraries)}\n`;
  world.init({ '.gitignore': 'target\n', 'Cargo.toml': workspace, ...Object.fromEntries(libraries.flatMap(filesOf)) });
  await launched(world, async (check) => {
    await check('cargo check -p one');
    await Promise.all([check('cargo check -p two'), check('cargo check -p three')]);
    const edited = { 'one/src/lib.rs': '\n' };
    const checked = async () => (await check('cargo check', edited)).match(/(?<=Checking )\w+/g);
    expect(await checked()).toEqual(['one']);
  });
});

test('what a build reads or writes outside its package counts too', async ({ world, skip }) => {
  needsCargo(world, skip);
  const script = (watched, more) => `fn main() { println!("cargo:rerun-if-changed={}", ${watched}); ${more} }`;
  const above = (name) => `format!("{0}{0}/${name}", '.')`;
  world.init({
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[workspace]\nresolver = "2"\nmembers = ["moved", "watches", "writes"]\n',
    'moved/Cargo.toml': manifest('moved', '[lib]\npath = "../shared/lib.rs"\n'),
    'shared/lib.rs': '',
    'watches/Cargo.toml': manifest('watches'),
    'watches/build.rs': script(above('schema'), ''),
    'watches/src/lib.rs': '',
    schema: '1',
    'writes/Cargo.toml': manifest('writes'),
    'writes/build.rs': script('"build.rs"', `std::fs::write(${above('target/api.h')}, "").unwrap();`),
    'writes/src/lib.rs': '',
  });
  await launched(world, async (check) => {
    const build = 'cargo check && ls target/api.h';
    const built = async (edits) =>
      (await check(build, edits)).match(/(?<=(Checking|Compiling) )\w+|^target.*/gm).sort();
    // These results are checked out before the base is built, so their files are older than that build.
    const [, moved, watched] = await Promise.all([built(), built({ 'shared/lib.rs': '\n' }), built({ schema: '2' })]);
    // The script of `watches` runs again too if it happened to be running when the header was written.
    expect(moved.filter((name) => name !== 'watches')).toEqual(['moved', 'target/api.h', 'writes']);
    expect(watched).toEqual(['target/api.h', 'watches', 'writes']);
  });
});

test('a package is not kept if a setup wrote one of its files', async ({ world, skip }) => {
  needsCargo(world, skip);
  const { 'slow/value.h': schema, ...others } = PROJECT;
  world.init({ ...others, schema, '.gitignore': '/target\nCargo.lock\nvalue.h\n' });
  const work = async (check) => {
    await check(RUN);
    return summary(await check(RUN, { schema: '2' }));
  };
  expect(await launched(world, work, { setup: 'cp schema slow/value.h' })).toEqual(['slow', 'app', 'first 2 false']);
});
