import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { htmlReport } from '../../src/view/report/html.ts';
import { complete, part, shellWorkers, taskOf, test } from '../support/world.ts';
import { BUDGET, diffOf, HOSTILE, saying, span, status } from './statuses.ts';
import { installed } from './terminal.ts';

const executablePath = installed('chromium');

describe.skipIf(!executablePath)('the report in Chromium', () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  /** The page, and all that it asked of the network or complained of. */
  async function open(source, options) {
    const page = await browser.newPage({ offline: true, ...options });
    const incidents = [];
    for (const event of ['request', 'console', 'dialog', 'pageerror']) page.on(event, () => incidents.push(event));
    await page.setContent(source);
    return { page, incidents };
  }
  const colours = (page) =>
    page.evaluate(() => [getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color]);
  const brightness = (colour) => Number(/\d+/.exec(colour));

  test('a real run shows each claim beside its diff, in light and in dark', async ({ world }) => {
    await world.init().run(taskOf([part('a')]), shellWorkers({ a: `[ $FAK_ATTEMPT = 1 ] || ${complete('a')}` }));
    const { page, incidents } = await open((await world.ultracode('report')).stdout);

    expect(await page.locator('h1').innerText()).toContain('Verified');
    expect(await page.locator('.rows').innerText()).toMatch(/sh check.sh a.*failed.*passed/s);
    expect(await page.locator('.lane .bad rect').count()).toBe(1);
    const [claim, line] = await Promise.all(
      [page.locator('.sides > *').first(), page.locator('.add')].map((part) => part.boundingBox()),
    );
    expect(await page.locator('.add').innerText()).toBe('+ready');
    expect(line.x).toBeGreaterThan(claim.x + claim.width);

    const [lightPage, lightInk] = (await colours(page)).map(brightness);
    await page.emulateMedia({ colorScheme: 'dark' });
    const [darkPage, darkInk] = (await colours(page)).map(brightness);
    expect(Math.min(lightPage - lightInk, darkInk - darkPage)).toBeGreaterThan(200);
    expect(incidents).toEqual([]);

    await world.ultracode('report', '--out', '../body.md');
    expect(world.read('../body.md')).toMatch(/^## ✓ Verified.*\+ready/s);
  });

  test("agents' text stays text, and nothing is wider than a phone", async () => {
    const text = `${HOSTILE}\n${'wide'.repeat(200)}`;
    const run = { ...saying(text), budget: { ...BUDGET, cost: 12.5 } };
    const source = htmlReport(run, new Map([['a0', diffOf('<b>.js', text.split('\n'))]]));
    const { page, incidents } = await open(source, { viewport: { width: 375, height: 700 } });
    expect(await page.locator('img, script, a, [onerror]').count()).toBe(0);
    expect(await page.locator('main').innerText()).toContain('<img src=x onerror=alert(1)>');
    const overflowing = await page.$$eval(
      'html, .card',
      (all) => all.filter((one) => one.scrollWidth > one.clientWidth).length,
    );
    expect(overflowing).toBe(0);
    expect(incidents).toEqual([]);
  });

  test('its policy would stop a script that got in', async () => {
    const source = htmlReport(status(), new Map()).replace('<main>', '<script>document.title = "ran"</script><main>');
    expect(await (await open(source)).page.title()).toBe('Verified: Finish the modules.');
  });
});

test('a huge diff is cut, with its true size and a way to see the rest', () => {
  const page = htmlReport(status(), new Map([['a', diffOf('big.js', Array(200_000).fill('a line'))]]));
  expect(page.length).toBeLessThan(100_000);
  expect(page).toContain('+200,000');
  expect(page).toMatch(/This diff is cut.*fak diff orch-\w+ --assignment a/);
});

test('a night between a stop and a resume takes no room on the timeline', () => {
  const timeline = [span(), span({ start_ms: 30_000_000, end_ms: 30_001_000 })];
  expect(htmlReport(status({ timeline }), new Map())).toContain('<rect x="50.00%" width="50.00%"');
});
