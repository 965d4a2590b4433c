// `wave:landing` runs only the 30 items. The 300 take ten minutes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FAK, rounded, SCRATCH, sh, start, target, write } from '../rig.js';

const SLOTS = 6;
const AGENT_SECONDS = 10;
const CHECK_SECONDS = 1;

/** One process runs all the tests, so the check takes its second however many have landed. */
const TESTS = `const { readdirSync } = require('node:fs');
for (const name of readdirSync(__dirname + '/test')) require('./test/' + name);
`;

/** Each item writes a file of its own, and a test that fails without that file. */
const AGENT = `sleep ${AGENT_SECONDS}
echo ready > src/part$FAK_ITEM.txt
echo "require('node:test')('part $FAK_ITEM', () => require('assert').match(require('fs').readFileSync('src/part$FAK_ITEM.txt', 'utf8'), /ready/));" > test/part$FAK_ITEM.test.js`;

function makeProject(count) {
  const root = join(SCRATCH, `wave-${count}`);
  write(join(root, 'all.test.js'), TESTS);
  write(join(root, 'src/notes.txt'), 'mine\n');
  write(join(root, 'test/start.test.js'), "require('node:test')('start', () => {});\n");
  sh(root, 'git init -q -b main; git add -A; git commit -qm Start');
  const items = Array.from({ length: count }, (_, at) => `- [ ] Complete part ${at + 1}\n`);
  return { root, backlog: write(join(SCRATCH, `backlog-${count}.md`), items.join('')) };
}

/** A field of /proc/PID/status or /proc/stat. Undefined once the process is gone. */
function procField(path, name) {
  try {
    return Number(new RegExp(`^${name}:?\\s+(\\d+)`, 'm').exec(readFileSync(path, 'utf8'))[1]);
  } catch {
    return undefined;
  }
}

/** The whole machine's, since a sandbox's processes are not counted as anyone's children. The kernel counts hundredths. */
function busyCpuSeconds() {
  const [user, nice, system] = readFileSync('/proc/stat', 'utf8').split(/\s+/, 4).slice(1).map(Number);
  return (user + nice + system) / 100;
}

async function landAll(count) {
  const { root, backlog } = makeProject(count);
  const flags = ['--land', '--json', '--max-workers', String(SLOTS + 1)];
  const check = `sleep ${CHECK_SECONDS}; node all.test.js`;
  const [cpuBefore, forksBefore] = [busyCpuSeconds(), procField('/proc/stat', 'processes')];
  const wave = start([...FAK, 'wave', backlog, ...flags, '--check', check, '--agent-command', AGENT], root);
  let peakKb = 0;
  const timer = setInterval(() => (peakKb = procField(`/proc/${wave.child.pid}/status`, 'VmHWM') ?? peakKb), 200);
  const { code, stdout, stderr, ms } = await wave;
  clearInterval(timer);
  const landed = Number(sh(root, 'git ls-tree --name-only main src/ | grep -c part || true'));
  if (code !== 0 || landed !== count)
    throw new Error(`${landed} of ${count} landed\n${stdout.slice(0, 3000)}${stderr}`);
  return {
    items: count,
    seconds: rounded(ms / 1000),
    peak_mb: rounded(peakKb / 1024),
    cpu_seconds_per_item: rounded((busyCpuSeconds() - cpuBefore) / count, 2),
    // Threads count too.
    forks_per_item: Math.round((procField('/proc/stat', 'processes') - forksBefore) / count),
  };
}

export async function measure(cases = ['landing', 'scale']) {
  const thirty = await landAll(30);
  const threeHundred = cases.includes('scale') ? await landAll(300) : undefined;
  const floorSeconds = (30 / SLOTS) * AGENT_SECONDS;
  return {
    agents: `scripted: ${AGENT_SECONDS} s for each item, on ${SLOTS} slots, with a check of ${CHECK_SECONDS} s`,
    targets: [
      target('30 items landed, over the floor of 50 s', rounded(thirty.seconds / floorSeconds, 2), { most: 1.3 }),
      ...(threeHundred
        ? [
            target('300 items, over 30', rounded(threeHundred.seconds / thirty.seconds, 2), { most: 11 }),
            target("the supervisor's peak memory with 300 items, in MB", threeHundred.peak_mb, { most: 250 }),
          ]
        : []),
    ],
    waves: [thirty, threeHundred].filter(Boolean),
  };
}
