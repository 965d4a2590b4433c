import { describe, expect } from 'vitest';
import { attempts, says } from '../support/judged.ts';
import { done } from '../support/model.ts';
import { stall } from '../support/stops.ts';
import { complete, part, shellWorkers, taskOf, test as testInWorld } from '../support/world.ts';
import { installed, Terminal } from './terminal.ts';

const test = testInWorld.extend({
  terminal: async ({ world }, use) => {
    const terminal = new Terminal(world.init(), 80, 40);
    await use(terminal);
    terminal.close();
  },
});

const count = (screen, text) => screen.split(text).length - 1;
const NEW_TOTAL = /New total.*:$/;

describe.skipIf(!installed('tmux')).concurrent('in a real terminal', () => {
  test('the live view survives resizes, and Ctrl-C leaves a clean screen', async ({ world, terminal }) => {
    const task = world.taskFile(taskOf(Array.from({ length: 30 }, (_, index) => part(`p${index}`))));
    await terminal.type(
      `seq 100; echo KEEP; fak ultracode run --task ${task} --agent-command 'echo 漢字を書く; sleep 600'`,
    );
    await terminal.shows(/p2 +working +漢字を書く.*more: \d+ queued.*failed on the base/s);
    expect(terminal.screen('-e')).toContain('\u001b[36m');

    terminal.resize(80, 60);
    await terminal.shows(/p19 +queued/);
    for (const columns of [50, 80]) {
      terminal.resize(columns, 60);
      await terminal.shows(new RegExp(`^. Working +orch.* \\d:\\d\\d(?<=^.{${columns - 1}})$`, 'm'));
      const all = terminal.screen('-S', '-');
      expect([count(all, 'Working'), count(all, ' p0  ')]).toEqual([1, 1]);
      expect(all).toMatch(/^KEEP\n. Working/m);
    }

    terminal.press('C-c');
    await terminal.shows(/fak ultracode resume.*\n+\$$/);
    expect(terminal.screen('-S', '-')).toMatch(/^KEEP\nunverified {2}/m);
    expect(terminal.tmux('display', '-p', '#{cursor_flag} #{wrap_flag}')).toBe('1 1\n');
  });

  test('verify shows that it is at work, and Ctrl-C erases that', async ({ world, terminal }) => {
    world.write({ 'new.txt': 'A change\n' });
    await terminal.type("fak verify --check 'sleep 600'");
    await terminal.shows(/^. \d:\d\d Running sleep 600 on main and on the change$/m);
    terminal.press('C-c');
    expect(await terminal.shows(/Cancelled.*\n\$$/s, '-S', '-')).not.toContain('Running');
  });

  test('after Ctrl-Z, bg and fg, the live view goes on below what the shell wrote', async ({ world, terminal }) => {
    await terminal.type(`fak run --task ${world.taskFile(taskOf([part('a')]))} --agent-command 'sleep 600'`);
    await terminal.shows(/a +working/);
    terminal.press('C-z');
    await terminal.type('bg; sleep 1; echo KEEP; fg');
    const screen = await terminal.shows(/^KEEP\n.*a +working/ms);
    expect(count(screen, 'Working')).toBe(2);
    terminal.press('C-c');
    expect(await terminal.shows(/\(cancelled\).*\n\$$/s, '-S', '-')).toMatch(/Stopped.*^KEEP\n.*^unverified {2}/ms);
  });

  test('the cap is raised and a question is answered on the spot', async ({ world, terminal }) => {
    const spendsWhileEnterIsPressed = () => {
      terminal.press('Enter');
      return { run: 'true', usage: { input: 40_000 } };
    };
    const asks = done({ status: 'blocked', summary: 'Which colour?' });
    const model = await world.model({ a: [spendsWhileEnterIsPressed, asks, { run: complete('a') }, done()] });
    const task = world.taskFile(taskOf([part('a')]));
    await terminal.type(
      `NO_COLOR=1 fak ultracode run --task ${task} --max-tokens 50k --no-review ${model.flags.join(' ')}`,
    );

    await terminal.type('lots', /40,010 of 50,000 tokens.*New total.*:$/s);
    await terminal.type('500k', /Give a total above 50,000.*\nNew total.*:$/);
    await terminal.type('Teal, please.', /a has a question:\n {2}│ Which colour\?\nYour answer.*:$/);
    await terminal.shows(/^verified {2}.*of 500,000.*\n\$$/ms);
    expect(JSON.stringify(model.asked('a').at(-1).body)).toContain('Teal, please.');
    expect(terminal.screen('-e')).not.toContain('\u001b');
  });

  test('questions are answered in the live view, and a half-typed answer outlasts it', async ({ world, terminal }) => {
    const hang = stall();
    const asks = (id, answer) =>
      attempts(says({ status: 'blocked', summary: `What for ${id}?` }), `grep -z '${answer}' && ${complete(id)}`);
    const workers = { a: asks('a', 'Teal, please'), b: asks('b', 'One.Two'), c: `${hang.command}; ${complete('c')}` };
    world.write({ '../agent': shellWorkers(workers)[1] });
    const task = world.taskFile(taskOf());
    await terminal.type(`fak run --task ${task} --agent-command "$(cat ../agent)"; echo "gave $?"`);
    const prompt = (id) => new RegExp(`\\? ${id} asks.*\n {2}│ What for ${id}\\?\n {2}Your answer: █$`);

    const first = await terminal.shows(/a +asking.*b +asking.*c +working.* of 2.*Your answer: █$/s);
    if (prompt('a').test(first)) terminal.press('Enter');
    await terminal.shows(prompt('b'));
    terminal.tmux('send-keys', '-l', 'One\rTwo');
    await terminal.shows(/Your answer: One↵Two█$/);
    terminal.press('Enter');
    expect(await terminal.shows(/b +handed in/)).not.toContain('sent back');
    await terminal.shows(prompt('a'));

    terminal.tmux('send-keys', '-l', 'Teal,');
    await terminal.shows(/Your answer: Teal,█$/);
    await hang.reached();
    hang.release();
    await terminal.type(' please', /a has a question:.*\nYour answer: Teal,$/s);
    await terminal.shows(/gave 0/);
  });

  test('Enter, Ctrl-C and Ctrl-D each leave the run stopped at its cap', async ({ world, terminal }) => {
    const { flags } = await world.model({});
    const launch = `run --task ${world.taskFile(taskOf([part('a')]))} --max-tokens 100 ${flags.join(' ')}`;
    for (const [index, key] of ['Enter', 'C-c', 'C-d'].entries()) {
      await terminal.type(`clear; fak ultracode ${index === 0 ? launch : 'resume'}; echo "${key} gave $?"`);
      await terminal.shows(NEW_TOTAL);
      terminal.press(key);
      expect(await terminal.shows(new RegExp(`${key} gave \\d+\n\\$$`))).toMatch(/\(token_cap\).*gave 6/s);
    }
  });
});
