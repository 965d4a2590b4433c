import { randomBytes } from 'node:crypto';
import { crc32, deflateSync } from 'node:zlib';
import { describe } from 'vitest';
import { CAN_RUN_CLAUDE } from '../support/confined.ts';
import { done } from '../support/model.ts';
import { launchStalled } from '../support/stops.ts';
import { complete, expectOutcome, PARTS, part, shellWorkers, taskOf, test } from '../support/world.ts';

const ONE = taskOf([part('a')]);
const attach = (...paths) => paths.flatMap((path) => ['--attach', path]);

/** A square of noise, which does not compress. */
function png(side) {
  const word = (number) => Buffer.from(number.toString(16).padStart(8, '0'), 'hex');
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return [word(data.length), body, word(crc32(body))];
  };
  const rows = Array.from({ length: side }, () => [Buffer.of(0), randomBytes(3 * side)]).flat();
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    ...chunk('IHDR', Buffer.concat([word(side), word(side), Buffer.of(8, 2, 0, 0, 0)])),
    ...chunk('IDAT', deflateSync(Buffer.concat(rows))),
    ...chunk('IEND', Buffer.alloc(0)),
  ]);
}

describe.concurrent('--attach', () => {
  for (const backend of ['codex', 'claude']) {
    const testIfItRuns = test.skipIf(backend === 'claude' && !CAN_RUN_CLAUDE);
    testIfItRuns(
      `${backend} gets a large image once in each thread, within the preset cap`,
      async ({ world, expect }) => {
        const [shot, log] = [`${world.home}/a shot, 1.png`, `${world.home}/logs/long.log`];
        world.init().write({ [shot]: png(600), [log]: `${'line\n'.repeat(5000)}ready\n`, '../spec.md': 'Use cents.' });
        const reads = backend === 'claude' ? { tool: 'Read', input: { file_path: log, offset: 5001 } } : done();
        const model = await world.model({ a: [reads, done(), { run: `tail -1 ${log} > parts/a` }, done()] }, backend);
        const status = expectOutcome(
          await world.run(ONE, model.flags, attach(shot, log, '../spec.md'), '--max-repairs', '2'),
          'verified',
        );
        expect(status.assignments[0].changed).toEqual(['parts/a']);
        expect(model.asked('reviewer')).toHaveLength(1);
        for (const { body } of model.requests) {
          const sent = JSON.stringify(body);
          expect(sent.match(/data:image\/|"media_type":"image\//g)).toHaveLength(1);
          expect(sent.match(/Use cents\.|line\\nline/g)).toEqual(['Use cents.']);
        }
        if (backend === 'claude') expect(JSON.stringify(model.asked('a')[1].body)).toMatch(/5001\\tready/);
      },
    );
  }

  test('a command agent reads each as it was at the launch, and none enters the result', async ({ world, expect }) => {
    world.init({ ...PARTS, '.gitignore': 'logs\n' });
    const paths = [`${world.home}/in home`, `${world.root}/beside`, 'logs/deep/x.log', '.env'];
    for (const [at, path] of paths.entries()) world.write({ [path]: `text${at}\n` });
    const { hang } = await launchStalled(world, attach(...paths));
    await world.ultracode('cancel');
    hang.release();
    world.sh('rm -r ~/in* logs .env; echo changed > ../beside');
    const reads = `{ echo ready; grep -o 'text[0-9]'; cat ${paths.map((path) => `'${path}'`).join(' ')}; } > parts/b`;
    const { result } = expectOutcome(await world.ultracode('resume', '--json', shellWorkers({ b: reads })), 'verified');
    expect(world.git('show', `${result.commit}:parts/b`)).toBe(
      'ready text0 text1 text2 text0 text1 text2 text3'.replaceAll(' ', '\n'),
    );
    expect(world.git('diff', '--name-only', 'main', result.commit)).toBe('parts/a\nparts/b');
  });

  test('one that cannot be attached is refused, and no run is left', async ({ world, expect }) => {
    world.init().write({ '../huge.png': png(1) });
    world.sh('mkfifo ../pipe; truncate -s 51M ../huge; truncate -s 11M ../huge.png');
    const causes = {
      gone: 'no such file',
      home: 'directory',
      pipe: 'regular file',
      huge: '50 MB',
      'huge.png': '10 MB',
    };
    for (const [name, cause] of Object.entries(causes)) {
      const { code, stderr } = await world.ultracode('run', 'Complete a.', shellWorkers(), attach(`../${name}`));
      expect([code, stderr]).toEqual([2, expect.stringMatching(`--attach ${world.root}/${name}: .*${cause}`)]);
    }
    expect(world.git('for-each-ref', 'refs/fak')).toBe('');
  });

  test('a launch warns of the files that the task names and that agents cannot see', async ({ world, expect }) => {
    world.init({ ...PARTS, '.gitignore': '*.log\nnode_modules\n' });
    const inHome = ['Screen Shot 1.2.png', 'plan.md', 'given.md', 'open/x.md'].map((name) => `${world.home}/${name}`);
    for (const path of [...inHome, 'crash.log', '.env', 'node_modules/x/y.js']) world.write({ [path]: 'x' });
    const text = `See ${inHome[0]} and (~/plan.md), ~/given.md, ~/open/x.md, ~/, /tmp, /etc/passwd and/or ~/gone.md.`;
    const own = part('a', { text: 'Mend crash.log:12 with `.env`, notes/readme and node_modules/x/y.js.' });
    const flags = [shellWorkers({ a: complete('a') }), attach(inHome[2]), '--allow-read', `${world.home}/open`];
    const { warnings } = expectOutcome(await world.run(taskOf([own], { text }), ...flags), 'verified');
    expect(warnings.filter(({ code }) => code === 'unseen_file').map(({ message }) => message)).toEqual([
      `The task names ~/plan.md, ${inHome[0]}, which agents cannot see. Give a file with --attach, or a directory with --allow-read.`,
      expect.stringMatching(/^The task names crash.log, .env, which .* --attach/),
    ]);
  });
});
