// `npm run bench [NAME...]` measures, writes witnesses/NAME.json, and exits 1 if a target is missed.
import { join } from 'node:path';
import { machine, PROJECT, write } from './rig.js';

const BENCHMARKS = {
  overhead: './speed/overhead.js',
  commands: './speed/commands.js',
  scale: './speed/scale.js',
  fleet: './speed/fleet.js',
  tokens: './speed/tokens.js',
  pipeline: './speed/pipeline.js',
  memory: './speed/memory.js',
  queue: './speed/queue.js',
  wave: './speed/wave.js',
  faults: './faults.js',
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
const unknown = names.find((name) => !BENCHMARKS[name]);
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(2);
}

for (const name of names) {
  console.log(`${name}...`);
  const witness = {
    command: `npm run bench ${name}`,
    machine: machine(),
    ...(await (await import(BENCHMARKS[name])).measure()),
  };
  write(join(PROJECT, `witnesses/${name}.json`), `${JSON.stringify(witness, null, 2)}\n`);
  for (const { what, measured, target, met } of witness.targets ?? []) {
    console.log(`  ${met ? 'met   ' : 'MISSED'}  ${what}: ${measured} (${target})`);
    if (!met) process.exitCode = 1;
  }
}
