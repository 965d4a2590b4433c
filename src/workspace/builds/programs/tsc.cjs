// node tsc.cjs TSC ARGUMENT...: runs the compiler with a record of the files that it has checked before, which it holds
// against their content. The record always comes from a run that wrote no output, so every output file is written anew.
'use strict';
const { spawnSync } = require('child_process');
const { createHash, randomBytes } = require('crypto');
const fs = require('fs');
const path = require('path');

const SWITCHES = /^--(noEmit|pretty|strict|skipLibCheck|declaration|emitDeclarationOnly|sourceMap)$/;
const WITH_VALUE = /^(-p|--project|--outDir|--module|--target)$/;
/** With these, the compiler would miss a change, or would not write all files again. */
const UNSAFE_OPTIONS = ['assumeChangesOnlyAffectDirectDependencies', 'outFile', 'noCheck', 'generateTrace'];

const [tsc, ...args] = process.argv.slice(2);
const { FAK_TYPES: records, FAK_TREE: tree, FAK_BASE: trustedBase } = process.env;

const run = (more, stdio) => spawnSync(process.execPath, [tsc, ...args, ...more], { stdio, maxBuffer: 2 ** 28 });
const withRecord = (record) => ['--incremental', '--tsBuildInfoFile', record];
const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
const textOf = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const digest = (text) => createHash('sha256').update(text).digest('hex');

/** Where this command's record is kept, and whether it writes output. Undefined if it has to run as it is. */
function plan() {
  const isKnown = (word, at) => SWITCHES.test(word) || WITH_VALUE.test(word) || WITH_VALUE.test(args[at - 1]);
  if (!records || !args.every(isKnown)) return undefined;
  const { name, version } = readJson(path.join(fs.realpathSync(tsc), '../../package.json'));
  const [major, minor] = version.split('.').map(Number);
  // Before 5.6, a record could not pass between a run with output and one without.
  if (name !== 'typescript' || major < 5 || (major === 5 && minor < 6)) return undefined;
  const { compilerOptions, references } = JSON.parse(run(['--showConfig'], 'pipe').stdout);
  if (UNSAFE_OPTIONS.some((option) => compilerOptions[option])) return undefined;
  const identity = JSON.stringify([version, path.relative(tree, process.cwd()), args, compilerOptions, references]);
  const record = path.join(records, digest(identity));
  fs.mkdirSync(records, { recursive: true });
  fs.accessSync(records, fs.constants.W_OK);
  return { record, emits: !compilerOptions.noEmit && !args.includes('--noEmit') };
}

/** The files that a record was made from. Those of the compiler itself may be named without a directory. */
function filesOf(info) {
  const { fileNames, fileInfos } = JSON.parse(info);
  return fileNames
    .map((name, at) => ({ name, isGlobal: Boolean(fileInfos[at] && fileInfos[at].affectsGlobalScope) }))
    .filter(({ name }) => name.includes('/'));
}

/** The compiler does not always check other files again when one stops declaring something for all of them. */
function declarationsForAll(info) {
  return filesOf(info).flatMap(({ name, isGlobal }) => {
    const text = textOf(path.resolve(records, name));
    return isGlobal || /\bdeclare\s+(global|module)\b/.test(text) ? [[name, digest(text)]] : [];
  });
}

/** The compiler's part of a record, unless such a declaration has changed. */
function usableInfo(record) {
  try {
    const { info, declarations } = readJson(record);
    const isSame = ([name, known]) => digest(textOf(path.resolve(records, name))) === known;
    return declarations.every(isSame) ? info : undefined;
  } catch {
    return undefined;
  }
}

function save(record, copy) {
  try {
    const info = textOf(copy);
    fs.writeFileSync(copy, JSON.stringify({ info, declarations: declarationsForAll(info) }));
    fs.renameSync(copy, record);
  } catch {
    // The next run only has more to check.
  }
}

/** Each run works on a copy, since others may be reading the record. */
function runOnCopy(record, more, stdio, keep) {
  const copy = `${record}.${randomBytes(8).toString('hex')}`;
  const info = usableInfo(record);
  if (info) fs.writeFileSync(copy, info);
  const ended = run([...withRecord(copy), ...more], stdio);
  if (keep && !ended.signal) save(record, copy);
  fs.rmSync(copy, { force: true });
  return ended;
}

function compile() {
  let planned;
  try {
    planned = plan();
  } catch {
    // The compiler itself says what is wrong.
  }
  if (!planned) return run([], 'inherit');
  const { record, emits } = planned;
  if (!emits) return runOnCopy(record, [], 'inherit', true);
  if (trustedBase && textOf(`${record}.base`) !== trustedBase) {
    runOnCopy(record, ['--noEmit'], 'ignore', true);
    fs.writeFileSync(`${record}.base`, trustedBase);
  }
  return runOnCopy(record, [], 'inherit', false);
}

const { status, signal } = compile();
if (signal) process.kill(process.pid, signal);
process.exitCode = status === null ? 1 : status;
