// Runs each `console` block of the manual, and compares what it prints. UPDATE_MANUAL=1 rewrites the blocks that differ.
import { writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { packageFile } from '../../src/support/installation.ts';
import { test } from '../support/world.ts';
import { screenAfter, shows } from './output.ts';
import { blocksOf, commandsOf, MANUAL, textOf } from './pages.ts';
import { SCENES } from './scenes.ts';
import { openShop } from './shop.ts';

const pages = MANUAL.filter((page) => blocksOf(page).some(({ language }) => language === 'console'));

test.concurrent.for(pages)('%s shows what its commands print', async (page, { world, skip }) => {
  const shop = await openShop(world);
  let status = 0;
  const differences = [];
  for (const { language, name, text } of blocksOf(page)) {
    if (language !== 'console') {
      // Any other block with a name is a file that the reader writes.
      if (name) world.write({ [name.replace('~', world.home)]: `${text}\n` });
      continue;
    }
    if (name) await SCENES[name]({ world, skip, ...shop });
    let session = '';
    for (const { command, shown } of commandsOf(text)) {
      const ended = await world.start('bash', ['-c', `(exit ${status}); ${command}`]);
      status = ended.code;
      const printed = screenAfter(ended, world);
      session += `$ ${command}\n${shows(shown, printed) ? shown : printed}`;
    }
    if (session.trimEnd() !== text) differences.push({ shown: text, printed: session.trimEnd() });
  }
  for (const { shown, printed } of differences) {
    if (!process.env.UPDATE_MANUAL) expect(printed).toBe(shown);
    writeFileSync(
      packageFile(page),
      textOf(page).replace(`${shown}\n\`\`\``, () => `${printed}\n\`\`\``),
    );
  }
});
