import { readFileSync } from 'node:fs';
import { packageFile } from '../support/installation.ts';
import { STYLE } from '../view/report/style.ts';

export interface Asset {
  type: string;
  body: string;
}

const PAGE = `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>fak</title><link rel="icon" href="icon.svg"><link rel="stylesheet" href="page.css"><script defer src="page.js"></script>
</head><body><noscript>This page needs JavaScript.</noscript></body></html>
`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#17713a"/>
<path d="M9 17l5 5 9-11" fill="none" stroke="#fff" stroke-width="3.5" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

/** The files of the page, by their paths. Its style adds to the report's. */
export function readAssets(): Map<string, Asset> {
  const built = (name: string): string => readFileSync(packageFile('dist', name), 'utf8');
  return new Map([
    ['/', { type: 'text/html', body: PAGE }],
    ['/icon.svg', { type: 'image/svg+xml', body: ICON }],
    ['/page.css', { type: 'text/css', body: STYLE + built('page.css') }],
    ['/page.js', { type: 'text/javascript', body: built('page.js') }],
  ]);
}
