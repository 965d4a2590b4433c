import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { done } from '../support/model.ts';
import { complete, PARTS, test } from '../support/world.ts';
import { HOSTILE } from '../view/statuses.ts';
import { installed } from '../view/terminal.ts';
import { startUi } from './rig.ts';

const executablePath = installed('chromium');
const MARKUP = '<img src=x onerror=alert(1)>';
const greetingTest = (word) =>
  `require('node:test')('greeting', () => require('assert').equal(require('fs').readFileSync('greeting', 'utf8'), '${word}'));`;

describe.skipIf(!executablePath)('fak ui in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  /** The page, and all that it did which no page of ours should. */
  async function open(address) {
    const page = await browser.newPage({ reducedMotion: 'reduce' });
    page.setDefaultTimeout(0);
    const incidents = [];
    for (const event of ['dialog', 'pageerror', 'popup']) page.on(event, (what) => incidents.push(`${event} ${what}`));
    page.on('console', (line) => line.text().startsWith('Failed to load') || incidents.push(line.text()));
    page.on(
      'request',
      (sent) => (sent.url().startsWith(address) && !sent.headers().referer) || incidents.push(sent.url()),
    );
    await page.goto(address);
    const shows = (text, where = 'main') => page.locator(where).getByText(text).first().waitFor();
    const button = (name) => page.getByRole('button', { name, exact: true });
    return { page, incidents, shows, button };
  }

  test('a run goes from the form to its landing, through a question, the cap and a waiver', async ({ world }) => {
    world.init({ ...PARTS, greeting: 'hello', 'greeting.test.js': greetingTest('hello') });
    let letItAsk;
    const mayAsk = new Promise((resolve) => (letItAsk = resolve));
    const work = `${complete('a')}; printf howdy > greeting; sed -i s/hello/howdy/ greeting.test.js; echo '${MARKUP}' > '<b>.txt'`;
    const model = await world.model({
      anyone: [
        { run: `echo '${MARKUP}'` },
        () => mayAsk.then(() => done({ status: 'blocked', summary: `Which greeting? ${HOSTILE}` })),
        { run: work, usage: { input: 100_000 } },
        done({ summary: HOSTILE }),
      ],
    });
    const ui = await startUi(world, ['--no-open', '--no-review', '--max-repairs', '0', ...model.flags]);
    const { page, incidents, shows, button } = await open(ui.address);

    await shows('No runs yet', 'aside');
    await page.getByLabel('Task').fill(`Complete a ${MARKUP}`);
    await page.getByLabel('Checks').fill('sh check.sh a\nnode greeting.test.js');
    await page.getByLabel('Model').fill('gpt-6-sol');
    await page.getByLabel('xhigh').check();
    await page.getByLabel('Who works').selectOption('solo');
    await page.getByLabel('Token cap').fill('100k');
    await page.keyboard.press('Control+Enter');

    await shows('of 100,000');
    await page.keyboard.press('t');
    await shows(MARKUP, '.is-output');
    expect(model.requests[0].body).toMatchObject({ model: 'gpt-6-sol', reasoning: { effort: 'xhigh' } });

    // What is being typed outlasts updates and a lost connection, and the page catches up with what it missed.
    await page.getByRole('textbox', { name: 'Tell the workers' }).focus();
    await page.keyboard.type('Half a ');
    const clock = await page.locator('.clock').innerText();
    await page.locator('.clock', { hasNotText: clock }).waitFor();
    await page.context().setOffline(true);
    await shows('fak does not answer', '.connection');
    await page.keyboard.type('thought');
    expect(await page.locator(':focus').inputValue()).toBe('Half a thought');
    letItAsk();
    await world.ultracode('wait');
    await page.context().setOffline(false);
    await shows('status: blocked', '.transcript');
    await shows('has a question', '[aria-label="Needs you"]');
    expect(await page.locator('.connection').innerText()).toBe('');
    expect(await page.locator('.transcript .is-command').count()).toBe(1);

    await page.getByLabel('Your answer').fill('Say howdy');
    await button('Answer').click();
    await page.getByLabel('New total of tokens').fill('plenty');
    await button('Resume').click();
    await shows('is not a number of tokens');
    await page.getByLabel('New total of tokens').fill('1M');
    await page.keyboard.press('Enter');

    await shows('checks_edited', '.decision');
    expect(JSON.stringify(model.requests.at(-1).body)).toContain('Say howdy');
    await button('Accept').click();
    await button('Land on main').click();
    await shows(/^\w{10} on main$/);
    expect([world.read('parts/a'), world.read('greeting')]).toEqual(['ready\n', 'howdy']);
    expect(await world.status()).toMatchObject({ waivers: [{ reason: 'checks_edited' }], budget: { max_tokens: 1e6 } });

    await page.getByRole('link', { name: 'Evidence' }).click();
    await shows('greeting', '.tests');
    await shows(`+${MARKUP}`, '.diff');
    await shows('<script>alert(1)</script>', '.sides > :first-child');
    expect(await page.locator('body :is(img, script, [onerror])').count()).toBe(0);
    await page.setViewportSize({ width: 360, height: 700 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
    expect(await page.context().cookies()).toEqual([]);
    expect(incidents).toEqual([]);

    const injected = page.evaluate((markup) => (document.body.innerHTML = markup), MARKUP);
    await expect(injected).rejects.toThrow('TrustedHTML');
    await page.close();
  });

  test('rivals stand side by side, a long diff is whole, and the effort bar fits the model', async ({ world }) => {
    const agent = `${complete('a')}; if [ $FAK_RIVAL = 2 ]; then seq 20000 > numbers; fi`;
    await world
      .init()
      .ultracode('run', 'Complete a', '--check', 'sh check.sh a', '--best-of', '2', '--agent-command', agent);
    const { page, incidents, shows } = await open((await startUi(world)).address);

    await shows('Chosen');
    const [first, second] = await Promise.all([0, 1].map((at) => page.locator('.rivals > *').nth(at).boundingBox()));
    expect([second.y, second.x > first.x]).toEqual([first.y, true]);
    await page.locator('summary', { hasText: 'numbers' }).press('Enter');
    await page.locator('.diff .block').first().waitFor();
    expect(await page.evaluate(() => document.querySelectorAll('.rivals > :last-child .add').length)).toBe(20_000);
    await page.getByRole('link', { name: 'Rival 2' }).click();
    await shows('One of several rivals');

    await page.keyboard.press('n');
    const levels = () => page.locator('.effort label').allInnerTexts();
    await page.getByLabel('max').waitFor();
    expect(await levels()).not.toContain('ultracode');
    await page.getByLabel(/^Agent/).selectOption('claude');
    await page.getByLabel('ultracode').check();
    await page.getByLabel('Model').fill('claude-sonnet-4-6');
    await page.getByLabel('ultracode').waitFor({ state: 'detached' });
    expect(await levels()).toEqual(['default', 'low', 'medium', 'high', 'max']);
    expect(await page.getByLabel('default', { exact: true }).isChecked()).toBe(true);
    expect(incidents).toEqual([]);
    await page.close();
  });
});
