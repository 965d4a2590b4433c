// The supervisor's peak memory while an agent prints 1 GB. It runs the built fak, so `npm run build` comes first.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FAK = fileURLToPath(new URL('../bin/fak.js', import.meta.url));
const BYTES = 2 ** 30;
const LIMIT_MB = 200;
const REPORT_PEAK = `data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))`;

const FLOODS = {
  nothing: 'true',
  lines: `yes 'An agent that has a great deal to say, and says it line by line.' | head -c ${BYTES}`,
  json_lines: `yes '{"type":"item.updated","item":{"type":"agent_message","text":"And so on."}}' | head -c ${BYTES}`,
  one_line: `head -c ${BYTES} /dev/zero | tr '\\0' x`,
  one_line_on_stderr: `head -c ${BYTES} /dev/zero | tr '\\0' x >&2`,
  lines_of_7_mb: `head -c ${BYTES} /dev/zero | tr '\\0' x | fold -b -w 7000000`,
};

const root = mkdtempSync(join(tmpdir(), 'fak-bench-'));
const options = { cwd: join(root, 'project'), env: { PATH: process.env.PATH, HOME: root }, encoding: 'utf8' };
mkdirSync(options.cwd);
writeFileSync(join(options.cwd, 'answer'), '\n');
execFileSync('sh', ['-c', 'git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm Start'], options);

function measure(flood) {
  const work = ['--agent-command', `${flood}; echo 42 > answer`, '--check', 'grep -q 42 answer'];
  const args = ['--import', REPORT_PEAK, FAK, 'ultracode', 'run', 'Answer.', ...work, '--json'];
  const { stdout, stderr } = spawnSync(process.execPath, args, options);
  const { outcome, workers, elapsed_ms } = JSON.parse(stdout);
  return {
    verdict: outcome.verdict,
    peak_mb: Math.round(Number(/^peak (\d+)$/m.exec(stderr)[1]) / 1024),
    log_mb: Math.round(statSync(workers[0].log_path).size / 2 ** 20),
    seconds: Math.round(elapsed_ms / 100) / 10,
  };
}

const floods = Object.fromEntries(Object.entries(FLOODS).map(([name, flood]) => [name, measure(flood)]));
rmSync(root, { recursive: true, force: true, maxRetries: 5 });
const command = 'npm run build && node bench/output-flood.js > witnesses/output-flood.json';
const machine = `${process.platform}, ${availableParallelism()} cores, Node ${process.versions.node}`;
console.log(JSON.stringify({ command, machine, printed_bytes: BYTES, limit_mb: LIMIT_MB, floods }, null, 2));
process.exitCode = Object.values(floods).every(({ verdict, peak_mb }) => verdict === 'verified' && peak_mb < LIMIT_MB)
  ? 0
  : 1;
