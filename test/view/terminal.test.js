import { describe, expect, test } from 'vitest';
import { done, startModel } from '../support/model.js';
import { Desk, installed } from './desk.js';

const piece = (id) => ({ id, text: `Write ${id}.`, write: [id], checks: [`test -e ${id}`] });
const count = (screen, text) => screen.split(text).length - 1;

async function openDesk(onTestFinished, rows = 40) {
  const desk = new Desk();
  onTestFinished(() => desk.close());
  await desk.openTerminal(80, rows);
  return desk;
}

describe.skipIf(!(await installed('tmux'))).concurrent('in a real terminal', () => {
  test('the live view survives resizes, and Ctrl-C leaves a clean screen', async ({ onTestFinished }) => {
    const desk = await openDesk(onTestFinished, 24);
    const task = desk.task(Array.from({ length: 30 }, (_, index) => piece(`part-${index}`))).join(' ');
    desk.write({
      '../run': `fak ultracode run ${task} --backend command --agent-command 'echo 漢字を書く; sleep 600'`,
    });
    desk.type('seq 100; echo KEEP; sh ../run');
    await desk.shows(/part-2 +working +漢字を書く/, /failed on the base/, /more: \d+ queued/);
    expect(desk.screen('-e')).toContain('\u001b[36m');

    desk.resize(80, 60);
    await desk.shows(/part-19 +queued/);
    for (const columns of [50, 100]) {
      desk.resize(columns, 60);
      await desk.shows(new RegExp(`^(?=. Working).{${Math.min(columns - 1, 79)}}$`, 'm'));
      const all = desk.screen('-S', '-');
      expect([count(all, 'Working'), count(all, 'part-0  ')]).toEqual([1, 1]);
      expect(all).toMatch(/^KEEP\n. Working/m);
    }

    desk.tmux('send-keys', 'C-c');
    await desk.shows(/fak ultracode resume.*\n\$$/);
    expect(desk.screen('-S', '-')).toMatch(/^KEEP\nOrchestration/m);
    expect(desk.tmux('display', '-p', '#{cursor_flag}').trim()).toBe('1');
  });

  test('the cap is raised and a question is answered on the spot', async ({ onTestFinished }) => {
    const desk = await openDesk(onTestFinished);
    const pressEnter = () => {
      desk.tmux('send-keys', 'Enter');
      return { run: 'true', usage: { input: 40_000 } };
    };
    const asks = done({ status: 'blocked', summary: 'Which colour?' });
    const model = await startModel('codex', { a: [pressEnter, asks, { run: 'touch a' }, done()] });
    onTestFinished(() => model.close());
    desk.type(
      `NO_COLOR=1 fak ultracode run ${desk.task([piece('a')]).join(' ')} --max-tokens 50k --no-review --upstream ${model.url}`,
    );

    await desk.shows(/40,010 of 50,000 tokens/, /New total.*:$/);
    desk.type('lots');
    await desk.shows(/Give a total above 50,000.*\nNew total.*:$/);
    desk.type('500k');
    await desk.shows(/a has a question:\n {2}│ Which colour\?\nYour answer.*:$/);
    desk.type('Teal, please.');
    await desk.shows(/Outcome verified/, /of 500,000/, /\n\$$/);
    expect(JSON.stringify(model.asked('a').at(-1).body)).toContain('Teal, please.');
    expect(desk.screen('-e')).not.toContain('\u001b');
  });

  test('Enter, Ctrl-C and Ctrl-D each leave the run stopped at its cap', async ({ onTestFinished }) => {
    const desk = await openDesk(onTestFinished);
    const model = await startModel('codex');
    onTestFinished(() => model.close());
    const launch = `run ${desk.task([piece('a')]).join(' ')} --max-tokens 100 --upstream ${model.url}`;
    for (const [index, key] of ['Enter', 'C-c', 'C-d'].entries()) {
      desk.type(`clear; fak ultracode ${index === 0 ? launch : 'resume'}; echo "${key} gave $?"`);
      await desk.shows(/New total.*:$/);
      desk.tmux('send-keys', key);
      expect(await desk.shows(new RegExp(`${key} gave \\d+\n\\$$`))).toMatch(/\(token_cap\).*gave 6/s);
    }
  });
});
