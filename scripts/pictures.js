// Makes the pictures in docs/pictures from a run of the demo. Needs tmux, Chromium and `npm run build`.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { chromium } from 'playwright-core';
import { loadSource } from '../bench/load-source.js';

const { installed, Terminal } = await loadSource('../test/view/terminal.ts');
const PICTURES = 'docs/pictures';
const COLOURS = { 31: '#ff8b84', 32: '#62d189', 33: '#edc055', 36: '#6fd0e8' };

/** A screen as HTML. Each character gets a cell of its own, since some signs come from fonts of other widths. */
function screenPage(screen) {
  let [colour, weight] = [];
  const cells = screen.split('\u001b[').flatMap((piece, index) => {
    const codesEnd = index === 0 ? -1 : piece.indexOf('m');
    for (const code of index === 0 ? [] : piece.slice(0, codesEnd).split(';').map(Number)) {
      if (code === 0 || code === 39 || code in COLOURS) colour = COLOURS[code];
      if ([0, 1, 2, 22].includes(code)) weight = { 1: 'font-weight:bold', 2: 'opacity:.6' }[code];
    }
    const style = `color:${colour ?? 'inherit'};${weight ?? ''}`;
    return Array.from(piece.slice(codesEnd + 1), (sign) =>
      sign === '\n' ? sign : `<i style="${style}">&#${sign.codePointAt(0)};</i>`,
    );
  });
  return `<style>i{display:inline-block;width:1ch;font-style:normal}
pre{width:80ch;padding:22px 24px;border-radius:10px;background:#16181c;color:#e7e9ec;font:15px/1.45 "DejaVu Sans Mono",Menlo,monospace}
</style><pre>${cells.join('')}</pre>`;
}

/** The live view while the worker that lied is repairing its work, and the finished run's report. */
async function runDemo(root) {
  const env = { PATH: process.env.PATH, HOME: root, TMPDIR: root, LANG: 'C.UTF-8' };
  const terminal = new Terminal({ root, repo: root, env }, 80, 60);
  try {
    await terminal.type('fak demo');
    const screen = await terminal.shows(/try 2 .*\$ node.*sent back.*tokens/s, '-e');
    await terminal.shows(/^verified {2}.*\nNext\n.*\n\$$/ms);
    const demo = readdirSync(root).find((name) => name.startsWith('fak-demo-'));
    const where = { cwd: join(root, demo, 'text-utils'), env, encoding: 'utf8' };
    const report = execFileSync(process.execPath, [resolve('bin/fak.js'), 'report'], where);
    return { screen: screen.slice(screen.indexOf('\n') + 1), report };
  } finally {
    terminal.close();
  }
}

/** The page of `fak ui`, once the demo's run is ready to land. */
async function shootPage(root, page) {
  const env = { PATH: process.env.PATH, HOME: root, TMPDIR: root };
  const command = [resolve('bin/fak.js'), 'demo', '--web', '--no-open'];
  const demo = spawn(process.execPath, command, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  try {
    await page.goto(String(await once(demo.stdout, 'data')).trim());
    await page.getByRole('region', { name: 'Ready to land' }).waitFor({ timeout: 120_000 });
    await page.getByRole('button', { name: 'Land on main' }).waitFor();
    await page.screenshot({ path: join(PICTURES, 'ui.png') });
  } finally {
    demo.kill();
    await once(demo, 'exit');
  }
}

const root = mkdtempSync(join(tmpdir(), 'fak-pictures-'));
const browser = await chromium.launch({ executablePath: installed('chromium') });
try {
  const { screen, report } = await runDemo(root);
  mkdirSync(PICTURES, { recursive: true });

  const live = await browser.newPage({ deviceScaleFactor: 1.5 });
  await live.setContent(screenPage(screen));
  await live.locator('pre').screenshot({ path: join(PICTURES, 'live.png'), omitBackground: true });

  const page = await browser.newPage({ viewport: { width: 1000, height: 800 } });
  await page.setContent(report);
  const first = await page.locator('.work').first().boundingBox();
  const clip = { x: 0, y: 0, width: 1000, height: first.y + first.height + 10 };
  await page.screenshot({ path: join(PICTURES, 'report.png'), fullPage: true, clip });

  await shootPage(root, await browser.newPage({ viewport: { width: 1280, height: 830 } }));
} finally {
  await browser.close();
  rmSync(root, { recursive: true, force: true });
}
