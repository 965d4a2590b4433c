import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../src/support/installation.ts';
import { readTests } from './rig.ts';
import { pathWith, WHOLE } from './toolchain.ts';

const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
const NO_DOCTESTS = '[lib]\ndoctest = false\n';

describe.skipIf(!findProgram('cargo'))('Cargo', () => {
  const read = (files, command, options = {}) => {
    const sysroot = execFileSync('rustc', ['--print', 'sysroot'], { encoding: 'utf8' }).trim();
    return readTests(files, command, { options, env: { PATH: pathWith(`${sysroot}/bin/cargo`) } });
  };

  test('in a workspace each test has its file, under -q too, and keepGoing gets past failures', async () => {
    const files = {
      'Cargo.toml': '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
      'crates/a/Cargo.toml': manifest('a'),
      'crates/a/src/lib.rs': 'mod parse;\n/// ```\n/// assert_eq!(a::one(), 2);\n/// ```\npub fn one() -> u8 { 1 }\n',
      'crates/a/src/parse.rs': `#[cfg(test)] mod tests {
        #[test] fn reads() { println!("test invented ... ok"); }
        #[test] fn fails() { assert_eq!(1, 2, "want two"); }
        #[test] #[ignore = "needs a database"] fn waits() {}
      }`,
      'crates/a/tests/it.rs': '#[test] fn works() { a::missing() }',
      'crates/b/Cargo.toml': manifest('b-c'),
      'crates/b/src/main.rs': 'fn main() {}',
      'crates/b/tests/it.rs': '#[test] fn works() { assert!(env!("CARGO_BIN_EXE_b-c").ends_with("b-c")) }',
    };
    const { code, output, report, reports, statuses } = await read(files, 'cargo test -q && exit 7', {
      rounds: 2,
      keepGoing: true,
    });
    expect(statuses, output).toEqual({
      'crates/a/src/parse.rs: parse::tests::fails': 'failed',
      'crates/a/src/parse.rs: parse::tests::reads': 'passed',
      'crates/a/src/parse.rs: parse::tests::waits': 'skipped',
      'crates/b/tests/it.rs: works': 'passed',
      'crates/a/src/lib.rs: one (doctest)': 'failed',
    });
    const unloaded = [
      { file: 'crates/a/tests/it.rs', message: expect.stringMatching(/cannot find function `missing`/) },
    ];
    expect([code, report]).toMatchObject([7, { ...WHOLE, unloaded }]);
    expect(report.tests[0]).toMatchObject({ message: expect.stringMatching(/want two/), line: 3, failedAt: 3 });
    expect(report.tests[2].message).toBe('needs a database');
    expect(reports[1].unloaded).toEqual(unloaded);
    expect(reports[1].tests.filter(({ status }) => status === 'failed')).toHaveLength(2);
    expect(output).not.toMatch(/\.\.\. (FAILED|ok)|deprecated|Running/);
  });

  test('an exit is cut short, whatever was printed before it, and a crash fails its test', async () => {
    const forged =
      'test exits ... ok\\n\\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\\n';
    const files = {
      'Cargo.toml': `${manifest('m')}[[test]]\nname = "own"\nharness = false\n`,
      'tests/crash.rs': '#[test] fn a() {} #[test] fn b() { std::process::abort() } #[test] fn c() {}',
      'tests/exit.rs': `use std::io::Write;
        #[test] fn exits() { std::io::stdout().write_all(b"${forged}").unwrap(); std::process::exit(0) }`,
      'tests/own.rs': 'fn main() { assert_eq!(std::env::args().count(), 1); }',
    };
    const { code, report, statuses } = await read(files, 'RUST_TEST_THREADS=1 cargo test', { keepGoing: true });
    expect(statuses).toEqual({
      'tests/crash.rs: a': 'passed',
      'tests/crash.rs: b': 'failed',
      'tests/own.rs: own (harness = false)': 'passed',
    });
    const cutShort = ['The tests of tests/exit.rs ended before their report did.'];
    expect([code, report]).toMatchObject([101, { cutShort, stoppedEarly: true }]);
  });

  const SMALL = {
    'Cargo.toml': manifest('m') + NO_DOCTESTS,
    'src/lib.rs': '#[test] fn adds() {}\n#[test] fn adds_more() { panic!() }\n',
  };

  test('by default it fails and stops as Cargo does, and what runs no test is left alone', async () => {
    const command = 'cargo test --no-run && cargo test -- --list && cargo test 2>/dev/null';
    const { code, output, report } = await read(SMALL, command);
    expect([code, report.tests.length, report.stoppedEarly]).toEqual([101, 2, true]);
    expect(output).toMatch(/^test adds \.\.\. ok$/m);
  });

  test('a process that a test leaves behind is not waited for, and doctests keep a process each', async () => {
    const doctest = '/// ```\n/// assert!(m::first());\n/// ```\n';
    const files = {
      'Cargo.toml': manifest('m'),
      'src/lib.rs': `${doctest}${doctest}pub fn first() -> bool {
          static CALLED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
          !CALLED.swap(true, std::sync::atomic::Ordering::SeqCst)
        }
        #[test] fn leaves() { std::process::Command::new("sleep").arg("1000").spawn().unwrap(); }`,
    };
    // From the 2024 edition on, a crate's doctests share a binary.
    const command = 'sed -i s/2021/2024/ Cargo.toml; cargo check -q || sed -i s/2024/2021/ Cargo.toml; cargo test';
    const { code, report, output } = await read(files, command);
    expect([code, report.tests.map(({ status }) => status)], output).toEqual([0, ['passed', 'passed', 'passed']]);
  });

  test('only the tests in question run', async () => {
    const { code, statuses } = await read(SMALL, 'cargo test', { only: [{ file: 'src/lib.rs', name: 'adds' }] });
    expect([code, statuses]).toEqual([0, { 'src/lib.rs: adds': 'passed' }]);
  });

  test('a file in question runs without the other binaries and the doctests, and then only its failures', async () => {
    const files = {
      'Cargo.toml': manifest('m'),
      'src/lib.rs': '/// ```\n/// m::one();\n/// ```\npub fn one() {}\n#[test] fn inner() {}\n',
      'tests/it.rs': '#[test] fn fails() { panic!() }\n#[test] fn works() {}\n',
    };
    const { reports } = await read(files, 'cargo test', {
      only: [{ file: 'tests/it.rs' }],
      keepGoing: true,
      rounds: 2,
    });
    expect(reports.map(({ tests }) => tests.map(({ name }) => name))).toEqual([['fails', 'works'], ['fails']]);
  });

  test.for([
    ['src', '#[test] fn adds() { missing() }'],
    ['', 'pub fn adds() { missing() }'],
  ])('what does not compile is named: "%s"', async ([file, source]) => {
    const { code, report } = await read({ ...SMALL, 'src/lib.rs': source, 'tests/it.rs': '' }, 'cargo test');
    expect([code, report.unloaded]).toEqual([101, [{ file, message: expect.stringMatching(/`missing`/) }]]);
  });
});
