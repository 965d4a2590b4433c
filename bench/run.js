// `npm run bench [NAME...]` measures, writes witnesses/NAME.json, and exits 1 if a target is missed.
// `NAME:CASE,CASE` measures only those cases of a benchmark that has several, and writes no witness.
import { join } from 'node:path';
import { machine, PROJECT, write } from './rig.js';

const BENCHMARKS = {
  overhead: './speed/overhead.js',
  commands: './speed/commands.js',
  around: './speed/around.js',
  scale: './speed/scale.js',
  fleet: './speed/fleet.js',
  tokens: './speed/tokens.js',
  pipeline: './speed/pipeline.js',
  memory: './speed/memory.js',
  queue: './speed/queue.js',
  wave: './speed/wave.js',
  warm: './speed/warm.js',
  faults: './faults.js',
};

const asked = (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS)).map((word) =>
  word.split(':'),
);
const unknown = asked.map(([name]) => name).find((name) => !BENCHMARKS[name]);
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}

for (const [name, cases] of asked) {
  console.log(`${name}...`);
  const witness = {
    command: `npm run bench ${name}`,
    machine: machine(),
    ...(await (await import(BENCHMARKS[name])).measure(cases?.split(','))),
  };
  if (!cases) write(join(PROJECT, `witnesses/${name}.json`), `${JSON.stringify(witness, null, 2)}\n`);
  for (const { what, measured, target, met } of witness.targets ?? []) {
    console.log(`  ${met ? 'met   ' : 'MISSED'}  ${what}: ${measured} (${target})`);
    if (!met) process.exitCode = 1;
  }
}
