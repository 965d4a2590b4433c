import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { BY_GATEWAY, openAuditLog, verifyAuditLog } from '../../src/gateway/audit.ts';
import { scratch } from '../support/scratch.ts';

const ENTRY = { kind: 'DECIDE', tool: 'Bäsh', verdict: 'ALLOW', by: BY_GATEWAY, witness: 'cost 10' };
const newPath = () => join(scratch(), 'audit.jsonl');

function appendRows(path, rows, entry = ENTRY) {
  const log = openAuditLog(path);
  for (let row = 0; row < rows; row++) log.append(entry);
  const head = log.head();
  log.close();
  return head;
}

function changeLines(path, change) {
  const lines = readFileSync(path, 'utf8').split('\n');
  writeFileSync(path, change(lines).join('\n'));
}

test("a row in upstream's format verifies to the last digit of its time", () => {
  const [path, time] = [newPath(), '1751234567890123457'];
  const hash = createHash('sha256')
    .update(`\x1f1\x1f${time}\x1fDENY\x1fBash${'\x1f'.repeat(7)}`)
    .digest('hex');
  writeFileSync(path, `{"seq":1,"ts_unix_nano":${time},"kind":"DENY","tool":"Bash","prev_hash":"","hash":"${hash}"}\n`);
  expect(verifyAuditLog(path)).toEqual({ intact: true, rows: 1, hash });
  const head = appendRows(path, 1);
  expect(verifyAuditLog(path)).toEqual({ intact: true, ...head });
  expect(readFileSync(path, 'utf8')).toMatch(/\n\{"seq":2,"ts_unix_nano":\d{19},/);
});

test.each([
  ['removed', (lines) => lines.toSpliced(1, 1)],
  ['repeated', (lines) => lines.toSpliced(1, 0, lines[0])],
  ['edited', (lines) => lines.with(1, lines[1].replace('ALLOW', 'DENY'))],
  ['given another witness', (lines) => lines.with(1, lines[1].replace('cost 10', 'cost 1'))],
  ['garbled', (lines) => lines.with(1, 'null')],
  ['torn', (lines) => [lines[0], lines[1].slice(0, 30)]],
])('a row that was %s is named', (_name, change) => {
  const path = newPath();
  appendRows(path, 3);
  changeLines(path, change);
  expect(verifyAuditLog(path)).toMatchObject({ intact: false, row: 2 });
});

test('a pinned head allows later rows, and shows a cut, rewritten or missing log', () => {
  const path = newPath();
  const pinned = appendRows(path, 3);
  appendRows(path, 1);
  appendFileSync(path, '{"seq":5');
  expect(verifyAuditLog(path, pinned)).toMatchObject({ intact: true, rows: 4 });
  changeLines(path, (lines) => [...lines.slice(0, 2), '']);
  expect([verifyAuditLog(path), verifyAuditLog(path, pinned)]).toMatchObject([
    { intact: true },
    { intact: false, row: 3 },
  ]);
  appendRows(path, 2, { kind: 'DENY' });
  expect(verifyAuditLog(path, pinned)).toMatchObject({ intact: false, row: 3 });
  expect(verifyAuditLog(newPath(), pinned)).toMatchObject({ intact: false, row: 1 });
});

test('a log that was cut at any byte goes on from its last whole row', () => {
  const path = newPath();
  appendRows(path, 2);
  const whole = readFileSync(path);
  for (let length = 0; length <= whole.length; length++) {
    writeFileSync(path, whole.subarray(0, length));
    const log = openAuditLog(path);
    log.append(ENTRY);
    log.close();
    const rows = whole.toString('latin1', 0, length).split('\n').length;
    expect(verifyAuditLog(path)).toMatchObject({ intact: true, rows });
  }
});

test('a long log and two writers that take turns keep one chain', () => {
  const path = newPath();
  appendRows(path, 4000);
  const logs = [openAuditLog(path), openAuditLog(path)];
  for (const log of [...logs, ...logs]) log.append(ENTRY);
  for (const log of logs) log.close();
  expect(verifyAuditLog(path)).toMatchObject({ intact: true, rows: 4004 });
});

test('a file that is something else is left alone', () => {
  const path = newPath();
  writeFileSync(path, 'my notes');
  expect(() => openAuditLog(path)).toThrow('is not an audit log');
  expect(readFileSync(path, 'utf8')).toBe('my notes');
});

test('fak audit verify exits 0 for an intact log, and else 1 with the cause', async () => {
  const verify = (...args) => execa(process.execPath, ['bin/fak.js', 'audit', 'verify', ...args], { reject: false });
  const path = newPath();
  expect(await verify(path)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(path) });
  const head = appendRows(path, 3);
  expect(await verify(path, '--json')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(head.hash) });
  changeLines(path, (lines) => lines.toSpliced(1, 1));
  expect(await verify(path)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('row 2') });
});
