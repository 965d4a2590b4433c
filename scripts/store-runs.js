// Writes a finished and a stopped run of the built fak to fixtures/stored/NAME, for later releases to open.
// Usage: npm run build && node scripts/store-runs.js NAME
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadSource } from '../bench/load-source.js';

const { JournalWriter, startScriptedModel } = await loadSource('journal/file.ts', 'demo/scripted-model.ts');
const own = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const [name] = process.argv.slice(2);
const target = own(`fixtures/stored/${name}`);
if (!name || existsSync(target)) throw new Error('Give a new name. What a release has stored is never written again.');

const home = realpathSync(mkdtempSync(join(tmpdir(), 'fak-stored-')));
const repository = join(home, 'project');
const env = { PATH: `${own('node_modules/.bin')}:${process.env.PATH}`, HOME: home, CODEX_API_KEY: 'scripted' };
const output = (file, ...args) =>
  new Promise((resolve) => execFile(file, args, { cwd: repository, env }, (_, stdout) => resolve(stdout)));
const run = async (...args) =>
  JSON.parse(await output(process.execPath, own('bin/fak.js'), 'ultracode', 'run', '--json', ...args));
const part = (id, after = []) => ({ id, text: `Finish ${id}.`, write: [id], checks: [`grep -q ready ${id}`], after });

mkdirSync(repository);
writeFileSync(join(home, '.gitconfig'), '[user]\nname = Tester\nemail = tester@example.invalid\n');
await output('sh', '-c', 'git init -q -b main; echo empty | tee a > b; git add .; git commit -q -m Start');

const model = await startScriptedModel({
  lead: [{ reply: { assignments: [part('a')] } }],
  a: [{ run: 'echo ready > a' }, { reply: { status: 'done', summary: 'Finished.' } }],
  reviewer: [{ reply: { accept: true, reason: 'It does what the task asks.' } }],
});
const finished = await run('Finish a.', '--check', 'grep -q ready a', '--backend', 'codex', '--upstream', model.url);
model.close();

const task = { schema: 'fak-orchestration-task/1', id: 'halves', assignments: [part('a'), part('b', ['a'])] };
writeFileSync(join(home, 'task.json'), JSON.stringify(task));
const worker =
  'if [ $FAK_ASSIGNMENT = b ] && ! grep -q half b; then echo half > b; sleep 600; fi; echo ready >> $FAK_ASSIGNMENT';
const stopped = await run('--task', '../task.json', '--agent-command', worker, '--max-wall', '10s');
if (finished.outcome.verdict !== 'verified' || !stopped.assignments[1].ref) throw new Error('A run went wrong.');

/** Copies a run without its logs. The journal is sealed again, with this machine's path and boot id taken out. */
function store({ run_id, journal_path, guard }) {
  const directory = join(target, 'fak-orchestration-runs', run_id);
  mkdirSync(directory, { recursive: true });
  const writer = new JournalWriter(join(directory, basename(journal_path)));
  const text = readFileSync(journal_path, 'utf8')
    .replaceAll(home, '/stored')
    .replace(/(?<="started":")[^"]+/g, 'stored');
  for (const { hash: _hash, ...entry } of text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line)))
    writer.append(entry);
  writer.close();
  if (guard.audit_path) cpSync(guard.audit_path, join(directory, basename(guard.audit_path)));
}

store(finished);
store(stopped);
writeFileSync(join(target, 'refs.fast-import'), await output('git', 'fast-export', '--all'));
rmSync(dirname(repository), { recursive: true, force: true, maxRetries: 5 });
